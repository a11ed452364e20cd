#pragma once

#include <graphrun/node.hpp>

namespace graphrun::evaluation {

/// Only gathers predictions. The figures come in the run's last step, which sees all arms.
struct Metrics {
    static void describe(Description<Metrics>& node);
    Value gather(const ForEachItem& for_each, const Context& context) const;
};

}  // namespace graphrun::evaluation
