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
    Segment read(const Recording& row) const;
};

}  // namespace graphrun::audio
