#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graphrun::common {

struct CellRow {
    int line = 0;
    std::vector<std::string> cells;  ///< Trimmed, and without empty ones at the end.
};

/// Reads delimited text with RFC 4180 quoting, row by row, passing over empty rows. A space as the
/// separator stands for any run of spaces.
class CellReader {
public:
    CellReader(std::string_view text, char separator) : text_(text), separator_(separator) {}

    /// Throws if a quote is never closed.
    std::optional<CellRow> next();

private:
    std::string read_cell();
    bool take_line_end();

    std::string_view text_;
    char separator_;
    int line_ = 1;
};

/// Empty, or how R, pandas or Excel write a missing value.
bool is_blank(std::string_view cell);

/// A number with a decimal point or a decimal comma.
std::optional<double> parse_decimal(std::string cell);

}  // namespace graphrun::common
