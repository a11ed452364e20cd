#include "run/scheduler.hpp"

#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/task_arena.h>

#include <optional>
#include <set>

namespace graphrun::run {
namespace {

namespace flow = tbb::flow;

/// Failure travels as a value: an exception that left a body would cancel the graph mid-job.
struct Finished {
    std::optional<std::size_t> job;  ///< None for the message that starts the graph.
    std::exception_ptr error;
};

/// Decides what may start. The flow graph calls it for one message at a time.
class Gate {
public:
    Gate(const std::vector<Job>& jobs, std::uintmax_t budget_bytes)
        : jobs_(jobs),
          budget_bytes_(budget_bytes),
          waiting_(jobs.size()),
          successors_(jobs.size()) {
        for (std::size_t job = 0; job < jobs.size(); ++job) {
            waiting_[job] = jobs[job].needs.size();
            for (const std::size_t need : jobs[job].needs) {
                successors_[need].push_back(job);
            }
            offer(job);
        }
    }

    void count_out(const Finished& finished) {
        if (!finished.job) {
            return;
        }
        error_ = error_ ? error_ : finished.error;
        --running_;
        used_bytes_ -= jobs_[*finished.job].bytes;
        for (const std::size_t successor : successors_[*finished.job]) {
            --waiting_[successor];
            offer(successor);
        }
    }

    std::optional<std::size_t> admit() {
        if (error_ || running_ == threads_) {
            return std::nullopt;
        }
        const std::uintmax_t free_bytes = budget_bytes_ - std::min(used_bytes_, budget_bytes_);
        const auto next =
            running_ == 0 ? ready_.begin() : ready_.lower_bound({free_bytes, SIZE_MAX});
        if (next == ready_.end()) {
            return std::nullopt;
        }
        const std::size_t job = jobs_.size() - ready_.extract(next).value().second;
        ++running_;
        used_bytes_ += jobs_[job].bytes;
        return job;
    }

    const std::exception_ptr& error() const { return error_; }

private:
    void offer(std::size_t job) {
        if (waiting_[job] == 0) {
            ready_.emplace(jobs_[job].bytes, jobs_.size() - job);
        }
    }

    const std::vector<Job>& jobs_;
    std::uintmax_t budget_bytes_;
    std::vector<std::size_t> waiting_;
    std::vector<std::vector<std::size_t>> successors_;
    /// Bytes and distance from the last job: the largest first, then the earliest.
    std::set<std::pair<std::uintmax_t, std::size_t>, std::greater<>> ready_;
    std::uintmax_t used_bytes_ = 0;
    int running_ = 0;
    int threads_ = tbb::this_task_arena::max_concurrency();
    std::exception_ptr error_;
};

}  // namespace

void run_jobs(const std::vector<Job>& jobs, std::uintmax_t budget_bytes) {
    using GateNode = flow::multifunction_node<Finished, std::tuple<std::size_t>>;
    Gate gate(jobs, budget_bytes);
    flow::graph graph;
    GateNode admission(graph, flow::serial, [&](const Finished& finished, auto& ports) {
        gate.count_out(finished);
        while (const std::optional<std::size_t> job = gate.admit()) {
            std::get<0>(ports).try_put(*job);
        }
    });
    flow::function_node<std::size_t, Finished> worker(graph, flow::unlimited, [&](std::size_t job) {
        try {
            jobs[job].work();
            return Finished{job};
        } catch (...) {
            return Finished{job, std::current_exception()};
        }
    });
    flow::make_edge(flow::output_port<0>(admission), worker);
    flow::make_edge(worker, admission);
    admission.try_put({});
    graph.wait_for_all();
    if (gate.error()) {
        std::rethrow_exception(gate.error());
    }
}

}  // namespace graphrun::run
