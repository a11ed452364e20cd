#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace graphrun::run {

struct Job {
    std::function<void()> work;
    std::uintmax_t bytes = 0;          ///< An estimate of its peak memory.
    std::vector<std::size_t> needs{};  ///< Jobs that must finish first.
};

/// Runs jobs on a TBB flow graph, the largest ready job first, admitting them while their
/// estimates fit the budget. A job larger than the budget runs alone. If one throws, those running
/// finish, no more start, and the exception is rethrown.
void run_jobs(const std::vector<Job>& jobs, std::uintmax_t budget_bytes);

}  // namespace graphrun::run
