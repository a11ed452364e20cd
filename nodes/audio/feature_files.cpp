#include "audio/feature_files.hpp"

#include <algorithm>
#include <cstring>
#include <format>
#include <graphrun/text.hpp>
#include <set>

#include "common/audio_input.hpp"
#include "common/cells.hpp"

namespace graphrun::audio {
namespace {

/// The last line is data whatever stands above it. Commas may be decimal, so they count last.
char separator_of(std::string_view text) {
    text = trim(text);
    const std::string_view last = text.substr(text.find_last_of("\r\n") + 1);
    for (const char separator : {'\t', ';', ','}) {
        if (last.contains(separator)) {
            return separator;
        }
    }
    return ' ';
}

bool is_text(const std::vector<std::string>& cells) {
    return std::ranges::none_of(cells, [](const std::string& cell) {
        return common::is_blank(cell) || common::parse_decimal(cell);
    });
}

/// Reads past titles and the header, which it returns, leaving `row` at the first numbers.
std::vector<std::string> read_header(common::CellReader& reader,
                                     std::optional<common::CellRow>& row) {
    std::vector<std::string> header;
    for (; row && is_text(row->cells); row = reader.next()) {
        header = row->cells;
    }
    // pandas leaves the name of its index empty, and names unnamed columns 0, 1, 2, ...
    const bool is_numbered = row && row->cells == common::numbered("", 0, std::ssize(row->cells));
    if (header.empty() && is_numbered && row->cells.size() <= 2) {
        throw std::runtime_error(
            std::format("line {} could be a header or a frame; give the columns names", row->line));
    }
    if (row &&
        ((header.empty() && is_numbered) || (row->cells.front().empty() && header.size() < 2))) {
        header = std::exchange(row, reader.next())->cells;
    }
    return header;
}

std::vector<std::size_t> columns_to_read(const std::vector<std::string>& header, std::size_t width,
                                         const std::vector<std::string>& wanted) {
    static const std::set<std::string> not_features{"time",  "times",      "frametime", "timestamp",
                                                    "frame", "frameindex", "name"};
    std::vector<std::size_t> columns;
    if (!wanted.empty() && !header.empty() && !common::parse_decimal(header.back())) {
        for (const std::string& name : wanted) {
            columns.push_back(std::ranges::find(header, name) - header.begin());
            if (columns.back() == width) {
                throw std::runtime_error(
                    std::format("it has no column '{}'; {}", name, hint(name, header)));
            }
        }
        return columns;
    }
    for (std::size_t column = 0; column < width; ++column) {
        if (!header.empty() && not_features.contains(lower(header[column]))) {
            throw std::runtime_error(
                std::format("its column '{}' is no feature; list the ones to read in `channels`, "
                            "and check `rate`",
                            header[column]));
        }
        if (header.empty() || !header[column].empty()) {
            columns.push_back(column);
        }
    }
    return columns;
}

/// What follows `'key':` in a .npy header, up to the first of `stops`.
std::string_view header_field(std::string_view header, std::string_view key,
                              std::string_view stops) {
    const std::size_t at = header.find(std::format("'{}':", key));
    if (at == std::string_view::npos) {
        throw std::runtime_error(std::format("its .npy header has no '{}'", key));
    }
    header.remove_prefix(at + key.size() + 3);
    return trim(header.substr(0, header.find_first_of(stops)));
}

std::array<Index, 2> npy_shape(std::string_view header) {
    std::string_view text = header_field(header, "shape", ")");
    text.remove_prefix(text.starts_with('(') ? 1 : 0);
    text.remove_suffix(text.ends_with(',') ? 1 : 0);
    const std::vector<std::string> sizes = split(text, ',');
    std::array<double, 2> shape{0, 1};
    for (std::size_t i = 0; i < sizes.size() && sizes.size() <= 2; ++i) {
        shape[i] = parse_number(trim(sizes[i])).value_or(0);
    }
    if (shape[0] < 1 || shape[1] < 1 || shape[0] * shape[1] > max_feature_numbers) {
        throw std::runtime_error(
            std::format("its shape, ({:.60}), is not frames x channels with 1 to {} numbers", text,
                        max_feature_numbers));
    }
    return {static_cast<Index>(shape[0]), static_cast<Index>(shape[1])};
}

template <class Number>
Matrix read_numbers(std::string_view data, Index rows, Index cols) {
    if (std::ssize(data) != rows * cols * static_cast<Index>(sizeof(Number))) {
        throw std::runtime_error("it is truncated, or its size does not match its header");
    }
    Eigen::Matrix<Number, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> numbers(rows, cols);
    std::memcpy(numbers.data(), data.data(), data.size());
    return numbers.template cast<float>();
}

}  // namespace

Segment parse_feature_table(std::string_view text, const std::vector<std::string>& wanted) {
    common::CellReader reader(text, separator_of(text));
    std::optional<common::CellRow> row = reader.next();
    const std::vector<std::string> header = read_header(reader, row);
    if (!row) {
        throw std::runtime_error("it has no row of numbers");
    }
    const std::size_t width = header.empty() ? row->cells.size() : header.size();
    const std::vector<std::size_t> columns = columns_to_read(header, width, wanted);
    std::vector<float> numbers;
    for (; row; row = reader.next()) {
        if (row->cells.size() != width) {
            throw std::runtime_error(std::format("line {} has {}, not {}", row->line,
                                                 counted(row->cells.size(), "cell"), width));
        }
        for (const std::size_t column : columns) {
            const std::optional<double> number = common::parse_decimal(row->cells[column]);
            if (!number) {
                throw std::runtime_error(std::format("line {}, column {}: '{}' is not a number",
                                                     row->line, column + 1, row->cells[column]));
            }
            numbers.push_back(static_cast<float>(*number));
        }
    }
    if (header.empty() && width == 2 && text.find_first_of(".;\t \"") == std::string_view::npos) {
        throw std::runtime_error(
            "its commas may part two columns, or be the decimal commas of one; add a header");
    }
    Segment segment{
        MatrixView(numbers.data(), std::ssize(numbers) / std::ssize(columns), std::ssize(columns))};
    for (const std::size_t column : header.empty() ? std::vector<std::size_t>() : columns) {
        segment.channels.push_back(header[column]);
    }
    return segment;
}

Matrix parse_npy(std::string_view bytes) {
    constexpr std::string_view magic = "\x93NUMPY";
    constexpr std::size_t length_offset = 8;
    std::uint32_t header_bytes = 0;
    if (!bytes.starts_with(magic) || bytes.size() < length_offset + sizeof(header_bytes)) {
        throw std::runtime_error("it is not a .npy file");
    }
    const std::size_t length_bytes = bytes[magic.size()] == 1 ? 2 : 4;
    std::memcpy(&header_bytes, &bytes[length_offset], length_bytes);
    const std::string_view header = bytes.substr(length_offset + length_bytes, header_bytes);
    const std::string_view data = bytes.substr(length_offset + length_bytes + header.size());

    static const std::map<std::string_view, Matrix (*)(std::string_view, Index, Index)> readers{
        {"'<f4'", read_numbers<float>},
        {"'<f8'", read_numbers<double>},
        {"'<i2'", read_numbers<std::int16_t>},
        {"'<i4'", read_numbers<std::int32_t>},
        {"'<i8'", read_numbers<std::int64_t>}};
    const std::string_view type = header_field(header, "descr", ",}");
    if (!readers.contains(type)) {
        throw std::runtime_error(
            std::format("its type, {:.60}, is not read; save it as float32 or float64", type));
    }
    const auto [frames, channels] = npy_shape(header);
    if (header_field(header, "fortran_order", ",}") == "True") {
        return readers.at(type)(data, channels, frames).transpose();
    }
    return readers.at(type)(data, frames, channels);
}

}  // namespace graphrun::audio
