#include "audio/feature_reader.hpp"

#include <format>
#include <graphrun/hdf5.hpp>
#include <graphrun/text.hpp>

#include "audio/feature_files.hpp"
#include "common/audio_input.hpp"

namespace graphrun::audio {
namespace {

constexpr std::size_t max_bytes = std::size_t{2} << 30;
/// More columns than this is most likely channels x frames.
constexpr Index max_channels = 4096;

Segment parse(const std::filesystem::path& file, const std::string& dataset,
              const std::vector<std::string>& wanted) {
    const std::string extension = lower(file.extension().string());
    if (extension == ".npy") {
        return {parse_npy(read_file(file, max_bytes))};
    }
    if (extension == ".h5" || extension == ".hdf5") {
        return {read_hdf5_dataset(file, dataset, max_feature_numbers)};
    }
    return parse_feature_table(read_text(file, max_bytes), wanted);
}

}  // namespace

void FeatureReader::describe(Description<FeatureReader>& node) {
    node.type("feature_reader").output({types::signal}).cheap();
    node.help(
        "Reads your own features in place of audio. Each file is frames x channels, as .npy, HDF5 "
        "(.h5, .hdf5) or delimited text with an optional header of names.");
    node.input("corpus", types::corpus);
    node.param("rate", &FeatureReader::rate).range(0.001, 1e6).unit("Hz").help("Frames a second.");
    node.param("channels", &FeatureReader::channels)
        .help(
            "The columns to read, by their names in the header. With no such header, names for all "
            "columns in place of x0, x1, ...");
    node.param("dataset", &FeatureReader::dataset)
        .help("Which dataset to read, if an HDF5 file has several.");
}

Segment FeatureReader::read_whole(const std::filesystem::path& file) const {
    Segment segment = parse(file, dataset, channels);
    const MatrixView frames = segment.frames.view();
    if (frames.cols() > max_channels ||
        (!channels.empty() && frames.cols() != std::ssize(channels))) {
        throw std::runtime_error(std::format(
            "it is {} x {}, but should be frames x {} channels", frames.rows(), frames.cols(),
            channels.empty() ? std::format("at most {}", max_channels)
                             : std::to_string(channels.size())));
    }
    for (Index t = 0; t < frames.rows(); ++t) {
        if (!frames.row(t).allFinite()) {
            throw std::runtime_error(std::format("frame {} holds NaN or an infinity", t));
        }
    }
    const std::vector<std::string>& names = channels.empty() ? segment.channels : channels;
    return {segment.frames, rate, 0,
            names.empty() ? common::numbered("x", 0, frames.cols()) : names};
}

Segment FeatureReader::read(const Recording& row, std::map<std::string, Segment>& files) const {
    try {
        const Segment& whole = files.contains(row.source)
                                   ? files[row.source]
                                   : files[row.source] = read_whole(row.source);
        const Array& frames = whole.frames;
        const auto frame_at = [&](double seconds) {
            return std::lround(std::min(seconds * rate, static_cast<double>(frames.rows())));
        };
        const Index first = frame_at(row.start.value_or(0));
        const Index end = frame_at(row.end.value_or(HUGE_VAL));
        if (first >= end || row.end.value_or(0) > static_cast<double>(frames.rows()) / rate + 0.5) {
            throw std::runtime_error(
                std::format("it has {} frames, too few for the manifest's span", frames.rows()));
        }
        return whole.with_frames(frames.middle_rows(first, end - first));
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(row.path + ": " + error.what());
    }
}

Value FeatureReader::compute(const Inputs& inputs) const {
    std::map<std::string, Segment> files;
    std::vector<Segment> parts;
    Index frames = 0;
    for (const Recording& row : inputs.item.recordings) {
        frames += parts.emplace_back(read(row, files)).frames.rows();
        if (parts.back().channels != parts.front().channels) {
            throw std::runtime_error(
                row.path + ": its channels differ from those of the session's first file");
        }
    }
    Matrix joined(frames, parts.front().frames.cols());
    for (Index first = 0; const Segment& part : parts) {
        joined.middleRows(std::exchange(first, first + part.frames.rows()), part.frames.rows()) =
            part.frames.view();
    }
    return {.segments = {parts.front().with_frames(std::move(joined))},
            .seconds = static_cast<double>(frames) / rate};
}

std::string FeatureReader::survey(const Table& table, Problems& problems) const {
    double seconds = 0;
    for (const Item& item : table.items) {
        std::map<std::string, Segment> files;
        for (const Recording& row : item.recordings) {
            try {
                seconds += read(row, files).seconds();
            } catch (const std::runtime_error& error) {
                problems.add(table.where(row) + ": " + error.what());
            }
        }
    }
    return std::format("{:.2f} hours of features\n", seconds / 3600);
}

}  // namespace graphrun::audio
