#include "plan/checked_graph.hpp"

#include <algorithm>
#include <format>
#include <graphrun/text.hpp>

#include "plan/settings.hpp"
#include "plan/wiring.hpp"
#include "spec/graph_file.hpp"

namespace graphrun::plan {
namespace {

using spec::Yaml;

constexpr std::size_t max_nodes = 500;
constexpr std::size_t max_name_length = 64;

/// Absolute paths by where their relative forms were written.
using Paths = std::map<spec::Position, std::string>;

template <class Named>
std::vector<std::string> names_of(const std::deque<Named>& all) {
    std::vector<std::string> names(all.size());
    std::ranges::transform(all, names.begin(), &Named::name);
    return names;
}

/// Names become file names and `--set` keys.
bool is_valid_name(const std::string& name) {
    return name.size() <= max_name_length && std::ranges::all_of(name, [](unsigned char letter) {
               return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
           });
}

/// Reads one arm's nodes, each by itself.
class NodeReader {
public:
    NodeReader(const loader::Registry& registry, const Yaml& params, Problems& problems,
               Paths& paths)
        : registry_(registry), params_(params), problems_(problems), paths_(paths) {}

    /// A node of unknown type has none, and is passed over by later checks.
    CheckedNode read(const spec::Entry& entry) {
        CheckedNode node{.name = entry.key, .position = entry.position};
        attempt([&] { node.type = read_type(entry); });
        if (node.type == nullptr) {
            return node;
        }
        for (const spec::Entry& given : entry.value.entries) {
            const std::vector<std::string> known = names_of(node.type->params);
            if (given.key != "type" && given.key != "in" &&
                !std::ranges::contains(known, given.key)) {
                problems_.add(given.position.explain(
                    std::format("{} has no parameter '{}'", node.title(), given.key),
                    hint(given.key, known)));
            }
        }
        for (const Param& param : node.type->params) {
            node.settings.push_back(param.fallback);
            attempt([&] { node.settings.back() = read_param(node, param, entry.value); });
        }
        attempt([&] { read_wires(node, entry.value.find("in")); });
        return node;
    }

private:
    template <class Step>
    void attempt(Step step) {
        try {
            step();
        } catch (const InvalidInput& problem) {
            problems_.add(problem.what());
        }
    }

    const loader::KnownType* read_type(const spec::Entry& entry) {
        if (!is_valid_name(entry.key)) {
            throw InvalidInput(entry.position.explain(std::format(
                "a node's name is up to {} letters, digits, '_' and '-'", max_name_length)));
        }
        const Yaml* given = entry.value.find("type");
        if (given == nullptr) {
            throw InvalidInput(
                entry.position.explain(std::format("node '{}' has no type", entry.key),
                                       "`graphrun nodes` lists the types"));
        }
        const Yaml name = substitute(*given, params_);
        const loader::KnownType* type = registry_.find(name.text);
        if (type == nullptr) {
            throw InvalidInput(name.position.explain(
                std::format("node '{}' has the unknown type '{}'", entry.key, name.text),
                hint(name.text, registry_.names())));
        }
        return type;
    }

    Setting read_param(const CheckedNode& node, const Param& param, const Yaml& entries) {
        const Yaml* given = entries.find(param.name);
        const Yaml value = given != nullptr ? substitute(*given, params_) : Yaml();
        if (!value.is_null()) {
            Setting setting = read_setting(param, value, node.title());
            if (const auto* file = std::get_if<File>(&setting)) {
                paths_[value.position] = file->name;
            }
            return setting;
        }
        if (param.is_required) {
            throw InvalidInput(node.position.explain(
                std::format("{} needs '{}'", node.title(), param.name), param.description));
        }
        const auto* file = std::get_if<File>(&param.fallback);
        return file != nullptr && !file->name.empty() ? locate_file(Yaml::scalar(file->name))
                                                      : param.fallback;
    }

    void read_wires(CheckedNode& node, const Yaml* wiring) {
        const auto& ports = node.type->ports;
        std::map<std::string, Yaml> by_port;
        for (const spec::Entry& entry : wiring != nullptr ? wiring->entries : Yaml().entries) {
            const bool is_first = entry.key == spec::first_port && !ports.empty();
            if (!is_first && !std::ranges::contains(ports, entry.key, &Port::name)) {
                throw InvalidInput(entry.position.explain(
                    ports.empty() ? node.title() + " takes no input"
                                  : std::format("{} has no port '{}'", node.title(), entry.key),
                    ports.empty() ? "" : hint(entry.key, names_of(ports))));
            }
            by_port[is_first ? ports.front().name : entry.key] = substitute(entry.value, params_);
        }
        for (const Port& port : ports) {
            const bool is_given = by_port.contains(port.name);
            const std::vector<Yaml> sources = by_port[port.name].as_list();
            if (sources.empty() && !port.is_optional) {
                throw InvalidInput(node.position.explain(
                    std::format("{} needs an input on its port '{}'", node.title(), port.name),
                    std::format("add in: {{{}: <a node that gives {}>}}", port.name, port.type)));
            }
            if (sources.size() > 1 && !port.is_many) {
                throw InvalidInput(sources[1].position.explain(
                    std::format("port '{}' of {} takes one node", port.name, node.title())));
            }
            for (const Yaml& source : sources) {
                node.wires.push_back({&port, source.text, source.position});
            }
            if (!is_given && !port.baselines.empty()) {
                node.open_baseline_ports.push_back(&port);
            }
        }
    }

    const loader::Registry& registry_;
    const Yaml& params_;
    Problems& problems_;
    Paths& paths_;
};

/// Gives each baseline the data and split of the first model behind the node's first input.
void add_baselines(CheckedArm& arm, NodeReader& reader) {
    for (std::size_t i = 0; i < arm.nodes.size(); ++i) {
        for (const Port* port : std::vector(arm.nodes[i].open_baseline_ports)) {
            const std::vector<std::string> models = arm.models_behind(arm.nodes[i].wires[0].from);
            for (const Baseline& baseline :
                 models.empty() ? std::vector<Baseline>() : port->baselines) {
                const spec::Position position = arm.nodes[i].position;
                spec::Entry entry{baseline.name, position};
                while (std::ranges::contains(arm.nodes, entry.key, &CheckedNode::name)) {
                    entry.key += '_';
                }
                entry.value.slot("type") = Yaml::scalar(baseline.type, position);
                for (const auto& [name, text] : baseline.settings) {
                    entry.value.slot(name) = Yaml::scalar(text, position);
                }
                const std::vector<CheckedWire>& wires = arm.node(models.back()).wires;
                const auto split = std::ranges::find(
                    wires, types::split, [](const CheckedWire& wire) { return wire.port->type; });
                const auto& data_types = arm.node(wires[0].from).type->output_types;
                if (split == wires.end() || !std::ranges::contains(data_types, types::segments)) {
                    break;
                }
                entry.value.slot("in").slot(spec::first_port) = Yaml::scalar(wires[0].from);
                entry.value.slot("in").slot("split") = Yaml::scalar(split->from);
                arm.nodes[i].wires.push_back({port, entry.key, position});
                arm.nodes.push_back(reader.read(entry));
                arm.nodes.back().is_baseline = true;
            }
        }
    }
}

CheckedArm check_arm(const spec::Arm& spec, const Yaml& document, const loader::Registry& registry,
                     bool with_baselines, Paths& paths) {
    Problems problems;
    Yaml graph = Yaml::map();
    graph.slot("nodes") = *document.find("nodes");
    graph.slot("params") = *document.find("params");
    for (const spec::Entry& setting : spec.settings) {
        spec::apply_setting(graph, setting, problems);
    }
    const Yaml& params = *graph.find("params");
    const std::vector<spec::Entry>& entries = graph.find("nodes")->entries;
    if (entries.size() > max_nodes) {
        throw InvalidInput(entries[max_nodes].position.explain(
            std::format("a graph may have at most {} nodes", max_nodes)));
    }
    const Param seed{.name = "seed", .fallback = std::int64_t{0}, .lowest = 0};
    CheckedArm arm{spec.name, spec.axis_values};
    arm.seed = static_cast<std::uint64_t>(
        std::get<std::int64_t>(read_setting(seed, *params.find("seed"), "the graph")));
    NodeReader reader(registry, params, problems, paths);
    for (const spec::Entry& entry : entries) {
        arm.nodes.push_back(reader.read(entry));
    }
    check_wires(arm, problems);
    problems.throw_if_any();
    order_nodes(arm);
    if (with_baselines) {
        add_baselines(arm, reader);
        problems.throw_if_any();
        order_nodes(arm);
    }
    return arm;
}

void make_paths_absolute(Yaml& value, const Paths& paths) {
    if (const auto path = paths.find(value.position); value.is_scalar() && path != paths.end()) {
        value.text = path->second;
    }
    for (Yaml& item : value.items) {
        make_paths_absolute(item, paths);
    }
    for (spec::Entry& entry : value.entries) {
        make_paths_absolute(entry.value, paths);
    }
}

void check_chosen_model(const CheckedArm& arm, const spec::Sweep& sweep) {
    std::vector<std::string> models;
    for (const CheckedNode& node : arm.nodes) {
        if (node.is_needed && !arm.models_behind(node.name).empty() && !node.type->is_output) {
            models.push_back(node.name);
        }
    }
    if (sweep.choice && !std::ranges::contains(models, sweep.choice->model)) {
        throw InvalidInput(sweep.choice_position.explain(
            std::format("'choose' names '{}', which is no model that is scored",
                        sweep.choice->model),
            hint(sweep.choice->model, models)));
    }
}

}  // namespace

std::string CheckedNode::title() const { return std::format("node '{}' ({})", name, type->name); }

const CheckedNode& CheckedArm::node(const std::string& node_name) const {
    return *std::ranges::find(nodes, node_name, &CheckedNode::name);
}

std::vector<std::string> CheckedArm::models_behind(const std::string& node_name) const {
    std::vector<std::string> models;
    for (const CheckedNode* at = &node(node_name); !at->wires.empty();
         at = &node(at->wires[0].from)) {
        if (at->type->shape == Shape::trainable) {
            models.push_back(at->name);
        }
    }
    return models;
}

CheckedGraph check_graph(const Yaml& document, const loader::Registry& registry,
                         const CheckOptions& options) {
    const spec::Sweep sweep = spec::expand_sweep(document);
    CheckedGraph graph{.document = document, .axes = sweep.axes, .choice = sweep.choice};
    Problems problems;
    Paths paths;
    std::vector<std::string> names;
    for (const spec::Arm& arm : sweep.arms) {
        names.push_back(arm.name);
        try {
            CheckedArm checked = check_arm(arm, document, registry, options.with_baselines, paths);
            check_chosen_model(checked, sweep);
            if (spec::arm_matches(arm.name, options.arm_pattern)) {
                graph.arms.push_back(std::move(checked));
            }
        } catch (const InvalidInput& problem) {
            problems.add(problem.what());
        }
    }
    problems.throw_if_any();
    if (graph.arms.empty()) {
        throw InvalidInput(std::format(
            "--arm {}: no such arm; {}", options.arm_pattern,
            sweep.axes.empty() ? "the graph has no sweep" : hint(options.arm_pattern, names)));
    }
    make_paths_absolute(graph.document, paths);
    if (Yaml* plugins = graph.document.find("plugins")) {
        for (Yaml& plugin : plugins->items) {
            plugin.text = locate_file(plugin).path;
        }
    }
    return graph;
}

Yaml flat_document(const CheckedArm& arm, const Yaml& document) {
    Yaml flat = Yaml::map();
    if (const Yaml* plugins = document.find("plugins")) {
        flat.slot("plugins") = *plugins;
    }
    flat.slot("params").slot("seed") = Yaml::scalar(std::to_string(arm.seed));
    for (const CheckedNode& node : arm.nodes) {
        if (node.is_baseline) {
            continue;
        }
        Yaml& entries = flat.slot("nodes").slot(node.name);
        entries.slot("type") = Yaml::scalar(node.type->name);
        for (const Port& port : node.type->ports) {
            Yaml sources{.kind = Yaml::Kind::list};
            for (const CheckedWire& wire : node.wires) {
                if (wire.port == &port) {
                    sources.items.push_back(Yaml::scalar(wire.from));
                }
            }
            const bool is_wired = !sources.items.empty() || !port.baselines.empty();
            if (is_wired && !std::ranges::contains(node.open_baseline_ports, &port)) {
                entries.slot("in").slot(port.name) = port.is_many ? sources : sources.items[0];
            }
        }
        for (std::size_t i = 0; i < node.settings.size(); ++i) {
            const auto* file = std::get_if<File>(&node.settings[i]);
            if (file == nullptr || !file->name.empty()) {
                entries.slot(node.type->params[i].name) = to_yaml(node.settings[i]);
            }
        }
    }
    return flat;
}

}  // namespace graphrun::plan
