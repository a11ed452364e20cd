#pragma once

#include "run/execution.hpp"
#include "run/run_folder.hpp"

namespace graphrun::run {

/// Runs the writers and reporters of the healthy arms, and commits the run folder.
Outcome publish(const plan::Workspace& workspace, Execution& execution, RunFolder& folder,
                const Options& options);

}  // namespace graphrun::run
