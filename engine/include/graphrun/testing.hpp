#pragma once

#include <graphrun/node.hpp>

namespace graphrun::testing {

/// Runs one node without a graph. Its parameters are read, and its results checked, as in a run;
/// what the node throws passes through.
class Harness {
public:
    /// `settings` is YAML, such as "{peak: 0.5}". Throws InvalidInput if they are not valid.
    Harness(NodeType type, const std::string& settings);

    Segment operator()(const Segment& segment) const { return transform({&segment, 1}); }
    Segment transform(std::span<const Segment> parts) const;
    Value compute(const Inputs& inputs) const;
    Value fit(Examples train, Examples validation = {}) const;
    Value apply(const Value& model, const Value& item) const;
    Value gather(Examples items) const;
    Table tabulate(Table table = {}) const;

    Context context;

private:
    Value checked(Value value) const;

    NodeType type_;
    std::shared_ptr<void> node_;
};

template <class Node>
Harness harness(const std::string& settings = "{}") {
    return {declare<Node>(), settings};
}

/// One item's inputs, with `value` on the named port.
inline Inputs inputs(Value value, Item item = {}, std::string port = "data") {
    return {.item = std::move(item),
            .wired = {{std::move(port), std::make_shared<const Value>(std::move(value))}}};
}

}  // namespace graphrun::testing
