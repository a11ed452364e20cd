#pragma once

#include <graphrun/table.hpp>

namespace graphrun::corpus {

/// The rows of the built-in corpus that `table.file` names; also sets the table's columns. Each
/// row's source describes a recording, which the reader synthesises.
std::vector<Recording> synthetic_rows(Table& table);

}  // namespace graphrun::corpus
