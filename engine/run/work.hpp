#pragma once

#include <graphrun/engine.hpp>

#include "plan/tasks.hpp"

namespace graphrun::run {

/// One fold's share of a node that comes after extraction: its fit, its values, or its gathering.
struct Step {
    std::vector<plan::TaskId> tasks;
    std::set<std::size_t> needs;  ///< Other steps.
};

/// The tasks that some roots need, cut into units for the scheduler.
struct Work {
    Work(const plan::Tasks& tasks, const std::vector<plan::TaskId>& roots);

    /// By item: the last values of extraction, which later steps read.
    std::map<int, std::vector<plan::TaskId>> extraction;
    /// Items with something to compute and store.
    std::set<int> unfinished_items;
    std::vector<Step> steps;
};

/// Numbers the trainings that share no model, each with what follows from it; -1 for extraction
/// and gathering. The numbers do not depend on the cache, so separate processes agree on them.
std::vector<int> independent_trainings(const plan::Tasks& tasks);

}  // namespace graphrun::run
