#include "corpus/sheet.hpp"

#include <freexl.h>

#include <algorithm>
#include <format>
#include <functional>
#include <graphrun/errors.hpp>
#include <graphrun/text.hpp>

namespace graphrun::corpus {
namespace {

namespace fs = std::filesystem;
using common::CellRow;
using RowSource = std::function<std::optional<CellRow>()>;

constexpr std::size_t max_bytes = 64 << 20;
constexpr std::size_t max_rows = 500'000;
constexpr std::size_t max_columns = 1000;
constexpr int rows_searched_for_header = 50;

/// Keeps the widest row seen, for the message when there is no header.
std::optional<CellRow> find_header(const RowSource& next, const std::string& key_column,
                                   std::vector<std::string>& widest) {
    for (int searched = 0; searched < rows_searched_for_header; ++searched) {
        std::optional<CellRow> row = next();
        if (!row) {
            break;
        }
        std::ranges::transform(row->cells, row->cells.begin(), lower);
        if (std::ranges::contains(row->cells, key_column)) {
            return row;
        }
        widest = row->cells.size() > widest.size() ? row->cells : widest;
    }
    return std::nullopt;
}

Sheet read_rows(CellRow header, const RowSource& next, char separator) {
    if (header.cells.size() > max_columns) {
        throw std::runtime_error(std::format("it has more than {} columns", max_columns));
    }
    Sheet sheet{.header = std::move(header), .separator = separator};
    while (std::optional<CellRow> row = next()) {
        if (sheet.rows.size() == max_rows) {
            throw std::runtime_error(std::format("it has more than {} rows", max_rows));
        }
        sheet.rows.push_back(std::move(*row));
    }
    return sheet;
}

[[noreturn]] void refuse_without_header(const std::string& key_column,
                                        const std::vector<std::string>& widest) {
    throw std::runtime_error(
        widest.empty() ? "it is empty"
                       : std::format("it has no header with a column '{}', among cells parted by "
                                     "commas, semicolons or tabs; its first full row is: {:.200}",
                                     key_column, join(widest)));
}

Sheet read_delimited(std::string_view text, const std::string& key_column) {
    std::vector<std::string> widest;
    std::optional<std::pair<CellRow, common::CellReader>> best;
    char separator = '\0';
    std::exception_ptr unreadable;
    for (const char candidate : {',', ';', '\t'}) {
        common::CellReader reader(text, candidate);
        try {
            const auto header = find_header([&] { return reader.next(); }, key_column, widest);
            if (header && (!best || header->cells.size() > best->first.cells.size())) {
                best = {*header, reader};
                separator = candidate;
            }
        } catch (const std::runtime_error&) {
            unreadable = std::current_exception();
        }
    }
    if (!best && unreadable) {
        std::rethrow_exception(unreadable);
    }
    if (!best) {
        refuse_without_header(key_column, widest);
    }
    return read_rows(best->first, [&] { return best->second.next(); }, separator);
}

std::string workbook_cell(const void* book, unsigned row, unsigned short column) {
    FreeXL_CellValue cell{};
    if (freexl_get_cell_value(book, row, column, &cell) != FREEXL_OK ||
        cell.type == FREEXL_CELL_NULL) {
        return "";
    }
    if (cell.type == FREEXL_CELL_INT) {
        return std::to_string(cell.value.int_value);
    }
    if (cell.type == FREEXL_CELL_DOUBLE) {
        return std::format("{}", cell.value.double_value);
    }
    return std::string(trim(cell.value.text_value != nullptr ? cell.value.text_value : ""));
}

Sheet read_workbook(const fs::path& file, const std::string& key_column) {
    if (fs::file_size(file) > max_bytes) {
        throw std::runtime_error(std::format("it is larger than {} MB", max_bytes >> 20));
    }
    const void* book = nullptr;
    const int status = freexl_open_xlsx(file.c_str(), &book);
    const std::unique_ptr<const void, decltype(&freexl_close)> closer(book, freexl_close);
    unsigned sheets = 0;
    if (status != FREEXL_OK || freexl_get_worksheets_count(book, &sheets) != FREEXL_OK) {
        throw std::runtime_error("it is not a readable .xlsx workbook; save it again, or as CSV");
    }
    std::vector<std::string> widest;
    for (unsigned number = 0; number < sheets; ++number) {
        unsigned rows = 0;
        unsigned short columns = 0;
        freexl_select_active_worksheet(book, static_cast<unsigned short>(number));
        freexl_worksheet_dimensions(book, &rows, &columns);
        const RowSource next = [&, at = 0U]() mutable -> std::optional<CellRow> {
            while (at < rows) {
                CellRow row{static_cast<int>(++at)};
                for (unsigned short column = 0; column < columns; ++column) {
                    if (std::string cell = workbook_cell(book, at - 1, column); !cell.empty()) {
                        row.cells.resize(column);
                        row.cells.push_back(std::move(cell));
                    }
                }
                if (!row.cells.empty()) {
                    return row;
                }
            }
            return std::nullopt;
        };
        if (const std::optional<CellRow> header = find_header(next, key_column, widest)) {
            return read_rows(*header, next, '\0');
        }
    }
    refuse_without_header(key_column, widest);
}

}  // namespace

Sheet read_sheet(const fs::path& file, const std::string& key_column) {
    const std::string extension = lower(file.extension().string());
    try {
        if (extension == ".xls" || extension == ".ods") {
            throw std::runtime_error("this kind of workbook is not read; save it as .xlsx or CSV");
        }
        return extension == ".xlsx" ? read_workbook(file, key_column)
                                    : read_delimited(read_text(file, max_bytes), key_column);
    } catch (const std::runtime_error& error) {
        const std::string_view message = error.what();
        throw InvalidInput(message.contains(file.string())
                               ? std::string(message)
                               : std::format("{}: {}", file.string(), message));
    }
}

}  // namespace graphrun::corpus
