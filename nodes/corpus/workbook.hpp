#pragma once

#include <filesystem>

#include "common/cells.hpp"

namespace graphrun::corpus {

/// The rows of each worksheet of an .xlsx file, with cells as text. Throws if it is not one, or if
/// a part of it unpacks to more than `max_bytes`.
std::vector<std::vector<common::CellRow>> read_workbook(const std::filesystem::path& file,
                                                        std::size_t max_bytes,
                                                        std::size_t max_columns);

}  // namespace graphrun::corpus
