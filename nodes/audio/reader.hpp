#pragma once

#include <graphrun/node.hpp>

namespace graphrun::audio {

struct Reader {
    int rate = 8000;
    double max_duration = 0;

    static void describe(Description<Reader>& node);
    Value compute(const Inputs& inputs, const Context& context) const;
    std::string survey(const Table& table, Problems& problems) const;
};

}  // namespace graphrun::audio
