#pragma once

#include <graphrun/inputs.hpp>
#include <graphrun/random.hpp>

namespace graphrun::common {

struct Member {
    std::string speaker;
    int label = 0;
};

/// The part of each member. A speaker's members stay together, and each part gets about its share
/// of every class. The result does not depend on the members' order.
std::vector<int> stratify(const std::vector<Member>& members, const std::vector<double>& shares,
                          Random random);

std::vector<Member> members_of(Examples examples);

/// n / (classes x n_c). Throws if a class has no example.
std::vector<double> balanced_weights(const std::vector<int>& labels,
                                     const std::vector<std::string>& classes);

}  // namespace graphrun::common
