#include "audio/feature_files.hpp"

#include <algorithm>
#include <cstring>
#include <format>
#include <graphrun/text.hpp>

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

bool is_header(const std::vector<std::string>& cells) {
    // pandas names unnamed columns 0, 1, 2, ..., and leaves the name of its index empty.
    return cells.front().empty() ||
           (cells.size() > 1 && cells == common::numbered("", 0, std::ssize(cells))) ||
           std::ranges::none_of(cells, [](const std::string& cell) {
               return common::is_blank(cell) || common::parse_decimal(cell);
           });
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

Segment parse_feature_table(std::string_view text) {
    common::CellReader reader(text, separator_of(text));
    Segment segment;
    std::optional<common::CellRow> row = reader.next();
    for (;
         row && is_header(row->cells) && (segment.channels.empty() || !row->cells.front().empty());
         row = reader.next()) {
        segment.channels = row->cells;
    }
    if (!row) {
        throw std::runtime_error("it has no row of numbers");
    }
    const std::size_t width =
        segment.channels.empty() ? row->cells.size() : segment.channels.size();
    const bool has_index = !segment.channels.empty() && segment.channels.front().empty();
    std::vector<float> numbers;
    for (; row; row = reader.next()) {
        if (row->cells.size() != width) {
            throw std::runtime_error(std::format("line {} has {}, not {}", row->line,
                                                 counted(row->cells.size(), "cell"), width));
        }
        for (std::size_t i = has_index ? 1 : 0; i < width; ++i) {
            const std::optional<double> number = common::parse_decimal(row->cells[i]);
            if (!number) {
                throw std::runtime_error(std::format("line {}, column {}: '{}' is not a number",
                                                     row->line, i + 1, row->cells[i]));
            }
            numbers.push_back(static_cast<float>(*number));
        }
    }
    if (has_index) {
        segment.channels.erase(segment.channels.begin());
    }
    const auto channels = static_cast<Index>(has_index ? width - 1 : width);
    segment.frames = MatrixView(numbers.data(), std::ssize(numbers) / channels, channels);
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
