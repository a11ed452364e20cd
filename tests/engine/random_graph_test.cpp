#include <algorithm>
#include <format>
#include <ranges>

#include "engine/toys.hpp"

namespace graphrun::tests {
namespace {

constexpr int items = 7;
constexpr int folds = 3;

/// A toy value as plain numbers, by segment. It is skipped if it has none.
struct Plain {
    std::map<int, double> segments;
    bool has_failed = false;
};

struct ToyNode {
    std::vector<int> inputs;  ///< Earlier nodes; node 0 is the source.
    bool is_trained = false;
    bool has_folds = false;
    int add = 0;
    std::vector<double> fail_at{};
    std::vector<double> skip_at{};
};

/// The engine's meaning, with no keys, cache, threads or laziness.
class SerialEvaluation {
public:
    explicit SerialEvaluation(const std::vector<ToyNode>& nodes) : nodes_(nodes) {}

    Plain value(int number, int item, int fold) const {
        if (number == 0) {
            return {{{0, item}, {1, item + 100}}};
        }
        const ToyNode& node = nodes_[number];
        Plain result = sum_of(node, item, fold);
        if (node.is_trained) {
            const double centre = fit(node, fold, result.has_failed);
            for (double& x : result.segments | std::views::values) {
                x -= centre;
            }
            return result;
        }
        for (double& x : result.segments | std::views::values) {
            result.has_failed = result.has_failed || std::ranges::contains(node.fail_at, x);
            x = std::ranges::contains(node.skip_at, x) ? NAN : x + node.add;
        }
        std::erase_if(result.segments,
                      [](const auto& segment) { return std::isnan(segment.second); });
        return result;
    }

    Plain sum_of(const ToyNode& node, int item, int fold) const {
        Plain sum{{{0, 0}, {1, 0}}};
        for (const int input : node.inputs) {
            const Plain term = value(input, item, fold);
            sum.has_failed = sum.has_failed || term.has_failed;
            std::erase_if(sum.segments, [&](const auto& segment) {
                return !term.segments.contains(segment.first);
            });
            for (auto& [segment, x] : sum.segments) {
                x += term.segments.at(segment);
            }
        }
        return sum;
    }

private:
    double fit(const ToyNode& node, int fold, bool& has_failed) const {
        double centre = 0;
        for (int item = 0; item < items; ++item) {
            const Plain example = item % folds == fold ? Plain() : sum_of(node, item, fold);
            has_failed = has_failed || example.has_failed;
            centre += example.segments.empty() ? 0 : example.segments.begin()->second;
        }
        return centre;
    }

    const std::vector<ToyNode>& nodes_;
};

/// Each node takes the one before it, so that all are needed.
std::string add_random_node(std::vector<ToyNode>& nodes, Random& random) {
    const auto name = [](int number) {
        return number == 0 ? "source" : std::format("n{}", number);
    };
    const int number = static_cast<int>(nodes.size());
    ToyNode node{{number - 1},
                 random.chance(0.2) && std::ranges::count(nodes, true, &ToyNode::is_trained) < 2};
    if (!node.is_trained && random.chance(0.5)) {
        node.inputs.push_back(random.below(number));
    }
    node.has_folds = node.is_trained || nodes.back().has_folds;
    if (node.is_trained) {
        nodes.push_back(node);
        return std::format("  {}: {{type: toy_centre, in: {{data: {}, split: split}}}}\n",
                           name(number), name(number - 1));
    }
    // Faults are set on numbers that do arrive.
    const Plain arriving =
        SerialEvaluation(nodes).sum_of(node, random.below(items), random.below(folds));
    for (const double x : arriving.segments | std::views::values) {
        if (random.chance(0.25)) {
            (random.chance(0.15) ? node.fail_at : node.skip_at).push_back(x);
        }
    }
    node.add = random.below(10);
    nodes.push_back(node);
    const bool may_be_lazy =
        node.fail_at.empty();  // A lazy node never sees a segment that another input lacks.
    return std::format("  {}: {{type: {}, in: [{}], add: {}, fail_at: {}, skip_at: {}}}\n",
                       name(number),
                       may_be_lazy && random.chance(0.5) ? "toy_cheap_sum" : "toy_sum",
                       join({std::from_range, node.inputs | std::views::transform(name)}), node.add,
                       node.fail_at, node.skip_at);
}

/// Nothing if any value fails.
std::optional<std::vector<std::string>> expected_lines(const std::vector<ToyNode>& nodes) {
    std::vector<std::string> lines;
    const bool has_folds = nodes.back().has_folds;
    for (int fold = 0; fold < (has_folds ? folds : 1); ++fold) {
        for (int item = 0; item < items; ++item) {
            const Plain value =
                SerialEvaluation(nodes).value(static_cast<int>(nodes.size()) - 1, item, fold);
            if (value.has_failed) {
                return std::nullopt;
            }
            std::string line = std::format("out {} i{} {}:", fold, item,
                                           has_folds && item % folds == fold ? "test" : "train");
            for (const double x : value.segments | std::views::values) {
                line += std::format(" {:.0f}", x);
            }
            if (!value.segments.empty()) {
                lines.push_back(line);
            }
        }
    }
    return lines;
}

TEST_CASE_FIXTURE(ToyLab, "random graphs with random faults give what a serial evaluation gives") {
    int failing = 0;
    constexpr int trials = 80;
    for (int seed = 0; seed < trials; ++seed) {
        Random random(seed);
        std::vector<ToyNode> nodes(1);
        std::string graph = "nodes:\n";
        for (int left = 1 + random.below(7); left > 0; --left) {
            graph += add_random_node(nodes, random);
        }
        graph += std::format("  out: {{type: toy_collect, in: n{}}}\n", nodes.size() - 1);
        INFO(graph);
        const auto expected = expected_lines(nodes);
        failing += expected ? 0 : 1;
        // All trials share one cache, part of which is lost before each run.
        for (const int threads : {1 + random.below(4), 16}) {
            Options asked = options(
                graph, {std::format("count={}", items), std::format("split.folds={}", folds)});
            asked.threads = threads;
            asked.memory_bytes = random.chance(0.3) ? 1 : 0;
            const Outcome outcome = run_graph(asked);
            CHECK(outcome.failures.empty() == expected.has_value());
            CHECK(lines_of(outcome) == expected.value_or(std::vector<std::string>()));
            for (const fs::path& file : files_below(path() / "cache", ".h5")) {
                if (random.chance(0.3)) {
                    fs::remove(file);
                }
            }
        }
    }
    CHECK(failing > 5);
    CHECK(failing < trials / 2);
}

}  // namespace
}  // namespace graphrun::tests
