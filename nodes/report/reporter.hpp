#pragma once

#include <graphrun/report.hpp>

namespace graphrun::report {

/// The last step of a run: statistics over all arms, the tables and the report.
void write_results(const RunRecord& run, Summary& summary);

}  // namespace graphrun::report
