#pragma once

#include "report/results.hpp"

/// The report's figures. Each function gives HTML, or nothing if the run has nothing to show.
namespace graphrun::report {

/// A table of test figures with a forest plot as its middle column.
std::string forest_of_results(const Results& results);
std::string forest_of_differences(const Results& results);

// These give one <figure> for each condition and model.
std::vector<std::string> confusion_matrices(const Results& results);
std::vector<std::string> learning_curves(const Results& results);
std::vector<std::string> accuracy_by_segment_count(const Results& results);
std::vector<std::string> misclassified_scores(const Results& results);
std::vector<std::string> eigenspectra(const RunRecord& run);

/// Beyond this many of a kind, figures would bury the page; the CSV files have everything.
inline constexpr std::size_t most_figures = 48;

}  // namespace graphrun::report
