#pragma once

#include "report/results.hpp"

namespace graphrun::report {

/// Header first.
using Rows = std::vector<std::vector<std::string>>;

// For programs, as in results.csv, comparisons.csv, effect_size.csv and agreement.csv.
Rows result_rows(const Results& results, const std::vector<std::string>& axes);
Rows comparison_rows(const Results& results, const std::vector<std::string>& axes);
Rows effect_size_rows(const RunRecord& run);
Rows agreement_rows(const RunRecord& run);

// For people: test figures, pooled over seeds. Columns with nothing in them are left out.
Rows headline_table(const Results& results);
Rows comparison_table(const Results& results);

/// "0.812 [0.701, 0.903]"
std::string with_interval(const Estimate& estimate, bool is_signed = false);
/// "72 sessions"
std::string size_of(const Result& result);
std::string p_value(double p);

std::string as_csv(const Rows& rows);
std::string as_markdown(const Rows& rows);
std::string as_latex(const Rows& rows);

}  // namespace graphrun::report
