#include "run/evaluator.hpp"

#include <oneapi/tbb/task_arena.h>

#include <format>
#include <graphrun/parallel.hpp>
#include <graphrun/text.hpp>
#include <numeric>

#include "run/value_check.hpp"

namespace graphrun::run {

using cache::Entry;
using cache::Omission;
using plan::Node;
using plan::Task;
using plan::TaskId;

namespace {

/// A node's Skip, with the value it came from.
struct Skipped : std::exception {
    explicit Skipped(Omission what_and_why) : omission(std::move(what_and_why)) {}
    Omission omission;
};

/// The disk or the cache failed under a node's call; no item is to blame.
struct Fatal : std::runtime_error {
    using std::runtime_error::runtime_error;
};

void add_omissions(Entry& entry, const std::vector<Omission>& omissions) {
    for (const Omission& omission : omissions) {
        if (!std::ranges::contains(entry.omissions, omission)) {
            entry.omissions.push_back(omission);
        }
    }
}

/// What a value takes over from each input, whatever its node does.
void inherit(Entry& entry, const Entry& input) {
    add_omissions(entry, input.omissions);
    entry.skipped = entry.skipped || input.skipped;
    entry.value.seconds = entry.value.seconds > 0 ? entry.value.seconds : input.value.seconds;
    if (entry.signal_channels.empty()) {
        entry.signal_channels = input.signal_channels;
    }
    if (entry.segment_numbers.empty()) {
        entry.segment_numbers = input.segment_numbers;
    }
}

/// A long list is cut, and ends in its hash.
void note_signal_channels(Entry& entry) {
    constexpr std::size_t longest = 200;
    if (!entry.value.segments.empty() && entry.value.segments.front().rate > 0) {
        const std::string names = join(entry.value.segments.front().channels);
        entry.signal_channels =
            names.size() <= longest
                ? names
                : std::format("{:.150}... ({})", names, cache::hash_bytes(names).hex());
    }
}

/// Models go by position, so the same names in another order would be misread without a sign.
void require_same_channels(const Entry& model, const Entry& data) {
    if (!model.signal_channels.empty() && model.signal_channels != data.signal_channels) {
        throw std::runtime_error(
            std::format("one session has the channels [{}], where the model's first had [{}]; "
                        "`select` them by name",
                        data.signal_channels, model.signal_channels));
    }
}

std::shared_ptr<const Value> value_of(const EntryPtr& entry) { return {entry, &entry->value}; }

std::string ingredients_text(const Node& node) {
    std::string text;
    for (const auto& [name, value] : node.ingredients) {
        text += std::format("{}: {}\n", name, value);
    }
    return text;
}

}  // namespace

/// Segments made on demand. A chain of cheap segment-wise nodes never holds a whole session.
struct Evaluator::SegmentStream {
    Entry notes;  ///< Without segments.
    std::function<Segment(int number)> at;
};

struct Evaluator::Loaded {
    Inputs inputs;
    Entry notes;  ///< What the result inherits.
};

Evaluator::Evaluator(const plan::Nodes& nodes, const plan::Tasks& tasks, cache::Store& store,
                     Ledger& ledger, const Options& options)
    : nodes_(nodes), tasks_(tasks), store_(store), ledger_(ledger), options_(options) {}

/// The boundary between a node and the engine.
template <class Call>
auto Evaluator::call_node(const Task& task, Call call) const {
    const auto fail = [&](const std::string& message) {
        ledger_.add_failure(task, message);
        return TaskFailed();
    };
    try {
        const Clock::time_point start = Clock::now();
        auto result = call();
        ledger_.add_time(*task.node, Clock::now() - start);
        return result;
    } catch (const Skip& skip) {
        if (task.kind != Task::Kind::value || task.place.item < 0) {
            throw fail(skip.what());
        }
        throw Skipped({task.key.hex(), skip.what()});
    } catch (const TaskFailed&) {
        throw;
    } catch (const Stopped&) {
        throw;
    } catch (const Fatal&) {
        throw;
    } catch (const std::bad_alloc&) {
        throw Fatal(task.node->title + " ran out of memory; lower -j or --memory");
    } catch (const std::exception& error) {
        throw fail(error.what());
    } catch (...) {
        throw fail("it threw something that is not a std::exception");
    }
}

Context Evaluator::context_for(const Node& node) const {
    return {.seed = node.seed,
            .classes = node.visible_classes(),
            .predicting = nodes_.stored() != nullptr,
            .stop = options_.stop};
}

std::string Evaluator::describe_place(const Task& task) const {
    if (task.place.item >= 0) {
        return std::format("session '{}'", nodes_.item_id(task.place.item));
    }
    if (task.place.fold < 0 || task.node->fold_count() == 1) {
        return "";
    }
    const Fold& fold = task.node->fold(task.place.fold);
    return std::format("fold {}", fold.index) +
           (fold.repeat > 0 ? std::format(" of repeat {}", fold.repeat) : "");
}

EntryPtr Evaluator::get(TaskId id) const {
    JobMemory job;
    ItemMemory memory{job};
    return get(id, memory);
}

EntryPtr Evaluator::get(TaskId id, ItemMemory& memory) const {
    if (tasks_[id].place.item < 0) {
        return get_shared(id, memory.job).entry;
    }
    if (const auto held = memory.held.find(id); held != memory.held.end()) {
        return held->second;
    }
    return memory.held[id] = load_or_compute(id, memory);
}

const JobMemory::Held& Evaluator::get_shared(TaskId id, JobMemory& job) const {
    const std::scoped_lock lock(job.mutex);
    JobMemory::Held& held = job.held[id];
    if (!held.entry) {
        // A memory of its own, since its helper threads could not take this job's lock.
        JobMemory own;
        ItemMemory memory{own};
        held.entry = load_or_compute(id, memory);
        held.model = std::make_shared<const Model>(value_of(held.entry));
    }
    return held;
}

EntryPtr Evaluator::load_or_compute(TaskId id, ItemMemory& memory) const {
    const Task& task = tasks_[id];
    const Node& node = *task.node;
    Context{.stop = options_.stop}.throw_if_stopping();
    if (task.left_out) {
        return std::make_shared<Entry>(Entry{.omissions = {*task.left_out}, .skipped = true});
    }
    if (ledger_.has_failed(task)) {
        throw TaskFailed();
    }
    if (std::optional<Entry> entry = task.is_stored ? store_.load(task.key) : std::nullopt) {
        return std::make_shared<Entry>(std::move(*entry));
    }
    const Clock::time_point start = Clock::now();
    auto entry = std::make_shared<Entry>(
        task.kind == Task::Kind::model            ? compute_model(id, memory.job)
        : task.kind == Task::Kind::gathered       ? compute_gathered(task, memory.job, {})
        : node.type->shape == Shape::segment_wise ? compute_segments(task, memory)
                                                  : compute_item(task, memory));
    note_signal_channels(*entry);
    ledger_.add_computed(task);
    if (task.is_stored) {
        entry->node_type = node.type->name;
        entry->ingredients = ingredients_text(node);
        try {
            store_.save(task.key, *entry);
        } catch (const std::system_error& error) {
            throw Fatal(
                std::format("{}; free some space or choose another --cache, and run again "
                            "to go on from here",
                            error.what()));
        }
        if (task.kind == Task::Kind::model) {
            store_.remove_checkpoint(task.key);
        }
    }
    if (task.is_stored || node.is_extraction) {
        ledger_.add_span(node.label(), describe_place(task), start);
    }
    return entry;
}

Evaluator::Loaded Evaluator::load_inputs(const Node& node, plan::Place place,
                                         std::span<const TaskId> inputs, ItemMemory& memory) const {
    Loaded loaded{.inputs = {.item = node.visible_item(place.item, place.fold)}};
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const Task& source = tasks_[inputs[i]];
        const EntryPtr entry = get(inputs[i], memory);
        Input& input = loaded.inputs.wired.emplace_back(node.wires[i].port->name, value_of(entry));
        if (source.kind == Task::Kind::model) {
            input.apply = [&owner = *source.node,
                           model = get_shared(inputs[i], memory.job).model](const Value& item) {
                return owner.type->apply(owner.object.get(), *model, item);
            };
        } else if (source.place.item >= 0) {
            inherit(loaded.notes, *entry);
        }
    }
    return loaded;
}

Evaluator::Loaded Evaluator::load_example(const Task& task, std::size_t example,
                                          JobMemory& job) const {
    ItemMemory memory{job};
    const plan::Place place = task.examples[example];
    Loaded loaded = load_inputs(*task.node, place, task.inputs_of_example(example), memory);
    loaded.inputs.item.role = task.node->role(place.item, place.fold);
    return loaded;
}

Evaluator::SegmentStream Evaluator::open_stream(TaskId id, ItemMemory& memory) const {
    const Task& task = tasks_[id];
    if (task.node->type->shape == Shape::segment_wise && !task.is_stored && !task.left_out &&
        !memory.held.contains(id)) {
        ledger_.add_computed(task);
        return chain_stream(task, memory);
    }
    const EntryPtr entry = get(id, memory);
    SegmentStream stream{.at = [entry](int number) {
        const auto& numbers = entry->segment_numbers;
        return entry->value.segments.at(std::ranges::lower_bound(numbers, number) -
                                        numbers.begin());
    }};
    inherit(stream.notes, *entry);
    return stream;
}

Evaluator::SegmentStream Evaluator::chain_stream(const Task& task, ItemMemory& memory) const {
    SegmentStream stream;
    std::vector<SegmentStream> inputs;
    for (const TaskId input : task.inputs) {
        const Entry& notes = inputs.emplace_back(open_stream(input, memory)).notes;
        inherit(stream.notes, notes);
        std::erase_if(stream.notes.segment_numbers, [&](int number) {
            return !std::ranges::binary_search(notes.segment_numbers, number);
        });
    }
    stream.at = [this, &task, inputs = std::move(inputs),
                 context = context_for(*task.node)](int number) {
        context.throw_if_stopping();
        std::vector<Segment> parts(inputs.size());
        std::ranges::transform(inputs, parts.begin(),
                               [&](const SegmentStream& input) { return input.at(number); });
        return call_node(task, [&] {
            Segment result = task.node->type->transform(task.node->object.get(), parts, context);
            check_segment(result);
            return result;
        });
    };
    return stream;
}

Entry Evaluator::compute_segments(const Task& task, ItemMemory& memory) const {
    const SegmentStream stream = chain_stream(task, memory);
    Entry entry = stream.notes;
    const std::vector<int> numbers = std::exchange(entry.segment_numbers, {});
    if (entry.skipped) {
        return entry;
    }
    std::vector<std::variant<Segment, Omission>> results(numbers.size());
    parallel_for(std::ssize(numbers), [&](std::ptrdiff_t i) {
        try {
            results[i] = stream.at(numbers[i]);
        } catch (const Skipped& skipped) {
            results[i] = skipped.omission;
        }
    });
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        if (auto* omission = std::get_if<Omission>(&results[i])) {
            omission->reason.insert(
                0, numbers.size() > 1 ? std::format("segment {}: ", numbers[i]) : "");
            add_omissions(entry, {*omission});
        } else {
            entry.value.segments.push_back(std::move(std::get<Segment>(results[i])));
            entry.segment_numbers.push_back(numbers[i]);
        }
    }
    entry.skipped = entry.value.segments.empty();
    return entry.skipped ? entry : call_node(task, [&] {
        check_value(entry.value, task.node->type->output_types);
        return std::move(entry);
    });
}

Entry Evaluator::compute_item(const Task& task, ItemMemory& memory) const {
    const Node& node = *task.node;
    const bool applies = node.type->shape == Shape::trainable;
    // Applying a model sees the data alone: no table, and so no label.
    Loaded loaded;
    std::shared_ptr<const Model> model;
    if (applies) {
        model = get_shared(task.inputs[0], memory.job).model;
        const EntryPtr data = get(task.inputs[1], memory);
        loaded.inputs.wired.push_back({.value = value_of(data)});
        inherit(loaded.notes, *data);
    } else {
        loaded = load_inputs(node, task.place, task.inputs, memory);
    }
    Entry entry = std::move(loaded.notes);
    if (entry.skipped) {
        return entry;
    }
    const double seconds = entry.value.seconds;
    try {
        entry.value = call_node(task, [&] {
            for (const TaskId input : task.inputs) {
                if (tasks_[input].kind == Task::Kind::model && task.place.item >= 0) {
                    require_same_channels(*get(input, memory), entry);
                }
            }
            Value value =
                applies ? node.type->apply(node.object.get(), *model, loaded.inputs.first())
                        : node.type->compute(node.object.get(), loaded.inputs, context_for(node));
            check_value(value, node.type->output_types);
            return value;
        });
    } catch (const Skipped& skipped) {
        add_omissions(entry, {skipped.omission});
        entry.skipped = true;
    }
    check_unchanged(task, loaded.inputs.item);
    entry.value.seconds = entry.value.seconds > 0 ? entry.value.seconds : seconds;
    if (entry.segment_numbers.size() != entry.value.segments.size()) {
        entry.segment_numbers.resize(entry.value.segments.size());
        std::ranges::iota(entry.segment_numbers, 0);
    }
    return entry;
}

/// A file edited between planning and reading would be cached under its old content's key.
void Evaluator::check_unchanged(const Task& task, const Item& item) const {
    std::set<std::string> checked;
    for (const Recording& row : item.recordings) {
        if (!row.source.starts_with("builtin:") && checked.insert(row.source).second &&
            (!std::filesystem::is_regular_file(row.source) ||
             store_.file_hashes().of(row.source).content.hex() != row.content)) {
            ledger_.add_failure(task, row.path + " changed during the run; run again");
            throw TaskFailed();
        }
    }
}

Entry Evaluator::compute_model(TaskId id, JobMemory& job) const {
    const Task& task = tasks_[id];
    const Node& node = *task.node;
    if (const plan::StoredRun* stored = nodes_.stored()) {
        return cache::read_model_entry(stored->model_file(node.name, node.fold(task.place.fold)),
                                       node.type->name, node.type->model_format);
    }
    Entry entry{.model_format = node.type->model_format};
    std::vector<Loaded> examples(task.examples.size());
    parallel_for(std::ssize(examples),
                 [&](std::ptrdiff_t i) { examples[i] = load_example(task, i, job); });
    std::vector<Inputs> train;
    std::vector<Inputs> validation;
    for (Loaded& example : examples) {
        if (!example.notes.skipped) {
            entry.signal_channels = train.empty() && validation.empty()
                                        ? example.notes.signal_channels
                                        : entry.signal_channels;
            call_node(task, [&] {
                require_same_channels(entry, example.notes);
                return true;
            });
            const bool trains = example.inputs.item.role == Role::train;
            (trains ? train : validation).push_back(std::move(example.inputs));
        }
    }

    const std::string place = describe_place(task);
    Activity activity{.id = id, .label = node.label() + (place.empty() ? "" : ", " + place)};
    bool has_reported = false;
    Context context = context_for(node);
    context.seed = plan::Tasks::fit_seed(node, task.place.fold);
    context.progress = [&](double fraction, const std::string& detail) {
        activity.fraction = fraction;
        activity.detail = detail;
        has_reported = true;
        options_.observer.progress(activity);
    };
    context.checkpoint = [&](const Value& state) { store_.save_checkpoint(task.key, state); };
    context.restore = [&] { return store_.load_checkpoint(task.key); };
    const std::shared_ptr<void> finish(nullptr, [&](void*) {
        activity.is_finished = true;
        if (has_reported) {
            options_.observer.progress(activity);
        }
    });
    entry.value = call_node(task, [&] {
        if (train.empty()) {
            throw std::runtime_error("no training session is left; skipped.csv says why");
        }
        Value model = node.type->fit(node.object.get(), train, validation, context);
        check_value(model, {});
        return model;
    });
    return entry;
}

Entry Evaluator::compute_gathered(const Task& task, JobMemory& job,
                                  const std::filesystem::path& stem) const {
    const Node& node = *task.node;
    std::set<Omission> omissions;
    const auto visit_example = [&](Loaded& example, plan::Place place, const auto& visit) {
        Inputs& inputs = example.inputs;
        inputs.item.id = place.item >= 0 ? nodes_.item_id(place.item) : "";
        if (place.fold >= 0) {
            inputs.repeat = node.fold(place.fold).repeat;
            inputs.fold = node.fold(place.fold).index;
        }
        for (Omission& omission : example.notes.omissions) {
            omission.session = inputs.item.id;
            omissions.insert(omission);
        }
        if (!example.notes.skipped) {
            visit(inputs);
        }
    };
    // Writers may hold whole recordings; other gathers load small values.
    const std::size_t window = static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()) *
                               (node.type->shape == Shape::writer ? 1 : 32);
    const ForEachItem for_each = [&](const std::function<void(const Inputs&)>& visit) {
        for (std::size_t first = 0; first < task.examples.size(); first += window) {
            const Clock::time_point start = Clock::now();
            std::vector<Loaded> examples(std::min(window, task.examples.size() - first));
            parallel_for(std::ssize(examples), [&](std::ptrdiff_t i) {
                examples[i] = load_example(task, first + i, job);
            });
            ledger_.add_time(node, start - Clock::now());  // Loading is not this node's time.
            for (std::size_t i = 0; i < examples.size(); ++i) {
                visit_example(examples[i], task.examples[first + i], visit);
            }
        }
    };
    Context context = context_for(node);
    context.output_stem = stem;
    Entry entry;
    entry.value = call_node(task, [&] {
        Value value = node.type->gather(node.object.get(), for_each, context);
        check_value(value, node.type->output_types);
        return value;
    });
    entry.omissions.assign_range(omissions);
    entry.segment_numbers.resize(entry.value.segments.size());
    std::ranges::iota(entry.segment_numbers, 0);
    return entry;
}

EntryPtr Evaluator::write(TaskId id, const std::filesystem::path& stem) const {
    JobMemory job;
    return std::make_shared<Entry>(compute_gathered(tasks_[id], job, stem));
}

}  // namespace graphrun::run
