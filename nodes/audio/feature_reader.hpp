#pragma once

#include <graphrun/node.hpp>

namespace graphrun::audio {

struct FeatureReader {
    double rate = 100;
    std::vector<std::string> channels;
    std::string dataset;

    static void describe(Description<FeatureReader>& node);
    Value compute(const Inputs& inputs) const;
    std::string survey(const Table& table, Problems& problems) const;

private:
    Segment read_whole(const std::filesystem::path& file) const;
    /// `files` keeps what has been read, since many rows may be spans of one file.
    Segment read(const Recording& row, std::map<std::string, Segment>& files) const;
};

}  // namespace graphrun::audio
