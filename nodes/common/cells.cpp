#include "common/cells.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <graphrun/text.hpp>

namespace graphrun::common {

std::optional<CellRow> CellReader::next() {
    while (!text_.empty()) {
        CellRow row{line_};
        row.cells.push_back(read_cell());
        while (!take_line_end()) {
            text_.remove_prefix(1);
            row.cells.push_back(read_cell());
        }
        while (!row.cells.empty() && row.cells.back().empty()) {
            row.cells.pop_back();
        }
        if (!row.cells.empty()) {
            return row;
        }
    }
    return std::nullopt;
}

std::string CellReader::read_cell() {
    text_.remove_prefix(std::min(text_.find_first_not_of(' '), text_.size()));
    std::string cell;
    const int first_line = line_;
    // A doubled quote reads as one quoted stretch ending and the next beginning.
    for (bool is_first = true; text_.starts_with('"'); is_first = false) {
        const std::size_t close = text_.find('"', 1);
        if (close == std::string_view::npos) {
            throw std::runtime_error(
                std::format("the quote on line {} is never closed", first_line));
        }
        cell += text_.substr(is_first ? 1 : 0, is_first ? close - 1 : close);
        line_ += static_cast<int>(std::ranges::count(text_.substr(0, close), '\n'));
        text_.remove_prefix(close + 1);
    }
    const auto* const end = std::ranges::find_if(text_, [&](char letter) {
        return letter == separator_ || letter == '\r' || letter == '\n';
    });
    cell.append(text_.begin(), end);
    text_ = {end, text_.end()};
    return std::string(trim(cell));
}

bool CellReader::take_line_end() {
    if (text_.starts_with(separator_)) {
        return false;
    }
    text_.remove_prefix(text_.starts_with("\r\n") ? 2 : std::min<std::size_t>(text_.size(), 1));
    ++line_;
    return true;
}

bool is_blank(std::string_view cell) {
    constexpr std::array<std::string_view, 7> blanks{"",    "na",   "n/a", "#n/a",
                                                     "nan", "<na>", "null"};
    return std::ranges::contains(blanks, lower(cell));
}

std::optional<double> parse_decimal(std::string cell) {
    std::ranges::replace(cell, ',', '.');
    return parse_number(cell);
}

}  // namespace graphrun::common
