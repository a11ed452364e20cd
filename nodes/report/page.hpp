#pragma once

#include "report/results.hpp"

namespace graphrun::report {

/// report.html: one file, with no script and nothing to fetch.
std::string report_page(const RunRecord& run, const Results& results,
                        const std::vector<std::string>& choices);

}  // namespace graphrun::report
