#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace graphrun {

/// Thrown by a node to leave a segment, an item or (from a table node) a sweep arm out, with the
/// reason that users will read. Unlike any other exception it does not fail the run.
struct Skip : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The command, graph or manifest is wrong. Each problem says where.
struct InvalidInput : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Collects problems, so that users see all of them at once.
class Problems {
public:
    void add(std::string problem);

    /// Runs a step, and keeps its InvalidInput, if any, for later.
    template <class Step>
    void attempt(Step step) {
        try {
            step();
        } catch (const InvalidInput& problem) {
            add(problem.what());
        }
    }

    bool empty() const { return problems_.empty(); }
    void throw_if_any() const;

private:
    static constexpr std::size_t most_shown = 100;
    std::vector<std::string> problems_;
    std::size_t not_shown_ = 0;
};

/// The user interrupted the run.
struct Stopped : std::runtime_error {
    Stopped() : std::runtime_error("interrupted") {}
};

}  // namespace graphrun
