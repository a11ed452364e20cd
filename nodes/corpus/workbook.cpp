#include "corpus/workbook.hpp"

#include <zip.h>

#include <format>
#include <graphrun/text.hpp>
#include <pugixml.hpp>

// FreeXL would do this, but it reads no inline strings, and pandas writes nothing else.
namespace graphrun::corpus {
namespace {

constexpr auto unreadable = "it is not a readable .xlsx workbook; save it again, or as CSV";

class Archive {
public:
    Archive(const std::filesystem::path& file, std::size_t max_bytes)
        : zip_(zip_open(file.c_str(), ZIP_RDONLY, nullptr), zip_discard), bytes_left_(max_bytes) {
        if (!zip_) {
            throw std::runtime_error(unreadable);
        }
    }

    /// Empty if there is no such part.
    pugi::xml_document part(const std::string& name) {
        pugi::xml_document document;
        zip_stat_t status{};
        if (zip_stat(zip_.get(), name.c_str(), ZIP_FL_NOCASE, &status) != 0) {
            return document;
        }
        spend(status.size);
        std::string xml(status.size, '\0');
        const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
            zip_fopen_index(zip_.get(), status.index, 0), zip_fclose);
        if (!file || zip_fread(file.get(), xml.data(), xml.size()) != std::ssize(xml) ||
            !document.load_buffer(xml.data(), xml.size(),
                                  pugi::parse_default | pugi::parse_ws_pcdata_single)) {
            throw std::runtime_error(unreadable);
        }
        return document;
    }

    void spend(std::size_t bytes) {
        if (bytes > bytes_left_) {
            throw std::runtime_error(
                "it unpacks to more than the limit; save the one sheet as CSV");
        }
        bytes_left_ -= bytes;
    }

private:
    std::unique_ptr<zip_t, decltype(&zip_discard)> zip_;
    std::size_t bytes_left_;
};

/// A string is one <t>, or runs of them where its formatting changes.
std::string text_of(const pugi::xml_node& string) {
    std::string text = string.child_value("t");
    for (const pugi::xml_node& run : string.children("r")) {
        text += run.child_value("t");
    }
    return text;
}

std::string text_of_cell(const pugi::xml_node& cell, const std::vector<std::string>& shared) {
    const std::string_view type = cell.attribute("t").as_string("n");
    const pugi::xml_text value = cell.child("v").text();
    if (type == "s") {
        return value.as_ullong() < shared.size() ? shared[value.as_ullong()]
                                                 : throw std::runtime_error(unreadable);
    }
    if (type == "b") {
        return value.as_bool() ? "TRUE" : "FALSE";
    }
    // Excel keeps 15 digits, and stores 0.1 as 0.10000000000000001.
    if (const std::optional<double> number = parse_number(value.get()); number && type == "n") {
        return std::format("{:.15g}", *number);
    }
    return type == "inlineStr" ? text_of(cell.child("is")) : value.get();
}

/// From 1: "AB12" is in column 28.
std::size_t column_of(std::string_view reference) {
    std::size_t column = 0;
    for (const char letter : reference.substr(0, reference.find_first_of("0123456789"))) {
        column = 26 * column + static_cast<std::size_t>(letter - 'A' + 1);
    }
    return column;
}

std::vector<common::CellRow> rows_of(const pugi::xml_document& sheet,
                                     const std::vector<std::string>& shared,
                                     std::size_t max_columns, Archive& archive) {
    std::vector<common::CellRow> rows;
    int line = 0;
    for (const pugi::xml_node& row : sheet.document_element().child("sheetData").children("row")) {
        common::CellRow cells{line = row.attribute("r").as_int(line + 1)};
        std::size_t column = 0;
        for (const pugi::xml_node& cell : row.children("c")) {
            column = std::max(column + 1, column_of(cell.attribute("r").value()));
            if (std::string text(trim(text_of_cell(cell, shared)));
                !text.empty() && column <= max_columns + 1) {
                archive.spend(text.size() + (column - cells.cells.size()) * sizeof(std::string));
                cells.cells.resize(column - 1);
                cells.cells.push_back(std::move(text));
            }
        }
        if (!cells.cells.empty()) {
            rows.push_back(std::move(cells));
        }
    }
    return rows;
}

}  // namespace

std::vector<std::vector<common::CellRow>> read_workbook(const std::filesystem::path& file,
                                                        std::size_t max_bytes,
                                                        std::size_t max_columns) {
    Archive archive(file, max_bytes);
    std::vector<std::string> shared;
    const pugi::xml_document strings = archive.part("xl/sharedStrings.xml");
    for (const pugi::xml_node& string : strings.document_element().children("si")) {
        shared.push_back(text_of(string));
    }
    const pugi::xml_document book = archive.part("xl/workbook.xml");
    const pugi::xml_document links = archive.part("xl/_rels/workbook.xml.rels");
    std::vector<std::vector<common::CellRow>> sheets;
    for (const pugi::xml_node& sheet : book.document_element().child("sheets").children("sheet")) {
        const std::string target =
            links.document_element()
                .find_child_by_attribute("Id", sheet.attribute("r:id").value())
                .attribute("Target")
                .value();
        if (std::string_view(sheet.attribute("state").as_string("visible")) == "visible") {
            sheets.push_back(
                rows_of(archive.part(target.starts_with('/') ? target.substr(1) : "xl/" + target),
                        shared, max_columns, archive));
        }
    }
    return sheets.empty() ? throw std::runtime_error(unreadable) : sheets;
}

}  // namespace graphrun::corpus
