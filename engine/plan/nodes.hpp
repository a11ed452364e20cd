#pragma once

#include <deque>
#include <unordered_map>

#include "cache/file_hashes.hpp"
#include "plan/checked_graph.hpp"

namespace graphrun::plan {

struct Node;

struct Wire {
    const Port* port = nullptr;
    const Node* from = nullptr;
};

/// A node ready to run. Arms that declare the same node on the same inputs share one.
struct Node {
    std::size_t index = 0;
    std::string name;
    std::string title;
    /// The first arm to declare it, if another arm has a different node of this name.
    std::string arm;
    spec::Position position;
    const loader::KnownType* type = nullptr;
    std::shared_ptr<void> object;
    std::uint64_t seed = 0;
    std::vector<Wire> wires;  ///< To values and models.
    std::vector<Wire> table_wires;
    std::vector<std::string> notes;

    /// All that shapes the node's values, but for its inputs' content; and the hash of it.
    std::map<std::string, std::string> ingredients;
    cache::Key recipe;
    /// The recipes of this node and all before it.
    cache::Key lineage;

    /// Items are numbered across the whole run. These are the node's, in id order.
    std::vector<int> items;
    bool is_per_item = false;
    /// The table node whose folds this node's values belong to, if any.
    const Node* folds = nullptr;
    /// Per-item work with no model or gathered value behind it.
    bool is_extraction = false;

    std::shared_ptr<const Table> table;  ///< The result of a table node.
    std::vector<int> row_of_item;

    std::string label() const { return arm.empty() ? name : name + " [" + arm + "]"; }
    const Item& table_item(int item) const { return table->items[row_of_item[item]]; }
    bool gathers() const { return type->shape == Shape::gather || type->shape == Shape::writer; }
    const Fold& fold(int number) const { return folds->table->folds[number]; }
    Role role(int item, int fold_number) const;
    int fold_count() const;

    /// An item with only the fields that this node declared. Pass -1 for no fold.
    Item visible_item(int item, int fold_number) const;
    /// The class names, if this node reads labels.
    std::vector<std::string> visible_classes() const;
    /// The nearest table behind this node, with every field.
    const Node& nearest_table() const;
};

struct Arm {
    const CheckedArm* checked = nullptr;
    std::map<std::string, const Node*> nodes;  ///< Those needed, by this arm's names.
};

/// What `predict` puts in the place of labels, splits and training.
struct StoredRun {
    std::map<std::string, Table> tables;  ///< By node: only their classes and folds.
    std::function<std::filesystem::path(const std::string& node, const Fold&)> model_file;
};

struct NodeOptions {
    /// Unreadable recordings fail one by one when read, and not here.
    bool tolerate_missing_files = false;
    const StoredRun* stored = nullptr;
};

/// Creates every needed node of every arm and runs the table nodes, so that items and folds are
/// known before any work. Throws InvalidInput.
class Nodes {
public:
    Nodes(const CheckedGraph& graph, cache::FileHashes& hashes, const NodeOptions& options);

    const std::deque<Node>& all() const { return nodes_; }  ///< Each after its inputs.
    const std::vector<Arm>& arms() const { return arms_; }
    const std::string& item_id(int item) const { return item_ids_[item]; }
    std::size_t item_count() const { return item_ids_.size(); }
    const StoredRun* stored() const { return options_.stored; }
    /// The nodes' notes, and why any arm was left out.
    const std::vector<std::string>& notes() const { return notes_; }

private:
    const Node* share_or_create(const CheckedNode& checked, const Arm& arm);
    void list_ingredients(Node& node, const CheckedNode& checked);
    void start(Node& node, const CheckedNode& checked);
    void tabulate(Node& node, const Context& context);
    void hash_recordings(Table& table);
    void note(const std::string& text);

    cache::FileHashes& hashes_;
    NodeOptions options_;
    std::deque<Node> nodes_;
    std::vector<Arm> arms_;
    std::map<cache::Key, const Node*> by_identity_;
    std::map<cache::Key, std::exception_ptr> refused_;
    std::map<std::filesystem::path, std::string> file_hashes_;
    std::vector<std::string> item_ids_;
    std::unordered_map<std::string, int> item_numbers_;
    std::vector<std::string> notes_;
};

}  // namespace graphrun::plan
