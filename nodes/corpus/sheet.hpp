#pragma once

#include <filesystem>

#include "common/cells.hpp"

namespace graphrun::corpus {

/// A table as people save one, from its header on.
struct Sheet {
    common::CellRow header;  ///< In lower case.
    std::vector<common::CellRow> rows;
    char separator = '\0';  ///< None for a workbook.
};

/// Reads delimited text or an .xlsx workbook. The header is the first row that has `key_column`
/// as a cell, whatever stands above it. Throws InvalidInput.
Sheet read_sheet(const std::filesystem::path& file, const std::string& key_column);

}  // namespace graphrun::corpus
