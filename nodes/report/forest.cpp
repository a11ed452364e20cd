#include <cmath>
#include <format>
#include <graphrun/text.hpp>
#include <set>

#include "report/figures.hpp"
#include "report/plot.hpp"
#include "report/tables.hpp"

namespace graphrun::report {
namespace {

/// The scale that all rows of a forest plot share. Places are percentages of the column's width.
struct Scale {
    double low;
    double high;

    double place(double value) const { return 6 + 88 * (value - low) / (high - low); }

    std::string header() const {
        std::string svg = R"(<svg class="forest">)";
        for (int quarter = 0; quarter <= 4; ++quarter) {
            const double tick = std::lerp(low, high, quarter / 4.0);
            svg += std::format(R"(<text class="{}" x="{:.1f}%" y="16">{:g}</text>)",
                               quarter % 2 == 1 ? "wide" : "", place(tick),
                               std::round(tick * 100) / 100);
        }
        return svg + "</svg>";
    }

    std::string mark(const Estimate& estimate, double reference, const char* fill) const {
        std::string svg = std::format(
            R"(<svg class="forest"><line x1="{0:.1f}%" x2="{0:.1f}%" y1="-6" y2="30" stroke="#66717f" stroke-dasharray="3 3"/>)",
            place(reference));
        if (!std::isnan(estimate.low)) {
            svg += std::format(
                R"(<line x1="{:.1f}%" x2="{:.1f}%" y1="12" y2="12" stroke="{}" stroke-width="2"/>)",
                place(estimate.low), place(estimate.high), fill);
        }
        return svg + std::format(R"(<circle cx="{:.1f}%" cy="12" r="4.5" fill="{}"/></svg>)",
                                 place(estimate.value), fill);
    }
};

std::string heading_if_new(std::string& last, const std::string& title) {
    return std::exchange(last, title) == title
               ? ""
               : std::format(R"(<tr class="group"><th colspan="5">{}</th></tr>)",
                             escape_markup(title));
}

/// The interval goes on a line of its own on a narrow screen.
std::string figure_cell(const Estimate& estimate, bool is_signed = false) {
    const std::string text = with_interval(estimate, is_signed);
    const std::size_t space = std::min(text.find(' '), text.size());
    return std::format("{}<small>{}</small>", text.substr(0, space), text.substr(space));
}

std::string result_row(const Result& result, const Scale& scale) {
    std::string remarks;
    if (result.is_by_segment() && !result.series.front()->wire->models.empty()) {
        remarks = "<small> " + escape_markup(result.series.front()->wire->models.front()) +
                  ", by segment</small>";
    }
    for (const std::string& flag : result.flags) {
        remarks += std::format(R"(<div class="flag">{}</div>)", escape_markup(flag));
    }
    std::set<int> present;
    result.for_each_row([&](const Series&, const Prediction& row) { present.insert(row.label); });
    const double chance = 1 / static_cast<double>(present.size());
    return std::format(
        R"(<tr class="{}"><td>{}{}</td><td class="bars">{}</td><td class="number">{}</td>)"
        R"(<td class="number wide">{}</td><td class="number wide">{}</td></tr>)",
        result.is_baseline() ? "baseline" : "", escape_markup(result.model), remarks,
        scale.mark(result.metrics[uar], chance, result.is_baseline() ? grey : colour(0)),
        figure_cell(result.metrics[uar]), figure_cell(result.metrics[accuracy]), size_of(result));
}

}  // namespace

std::string forest_of_results(const Results& results) {
    const Scale scale{0, 1};
    std::string rows;
    std::string heading;
    for (const Result& result : results.results) {
        // Segment-level baselines would double the rows; results.csv has them.
        if (result.is_headline() && !(result.is_baseline() && result.is_by_segment())) {
            rows += heading_if_new(heading, result.condition) + result_row(result, scale);
        }
    }
    return rows.empty()
               ? ""
               : std::format(
                     R"(<table class="results"><tr><th>Model</th><th class="bars">{}</th><th>UAR <small>[95%]</small></th>)"
                     R"(<th class="wide">Accuracy <small>[95%]</small></th><th class="wide">n</th></tr>{}</table>)",
                     scale.header(), rows);
}

std::string forest_of_differences(const Results& results) {
    constexpr double significance = 0.05;
    double reach = 0.1;
    for (const Comparison& comparison : results.comparisons) {
        const Difference& difference = comparison.differences[uar];
        reach = std::fmax(std::fmax(reach, std::abs(difference.value)),
                          std::fmax(-difference.low, difference.high));
    }
    const Scale scale{-std::ceil(reach * 10) / 10, std::ceil(reach * 10) / 10};
    std::string rows;
    std::string heading;
    for (const Comparison& comparison : results.comparisons) {
        const Difference& difference = comparison.differences[uar];
        const double p = comparison.corrected_p[uar];
        rows += heading_if_new(
            heading, comparison.result->condition + " \u2212 " + comparison.reference->condition);
        rows += std::format(
            R"(<tr><td>{}</td><td class="bars">{}</td><td class="number">{}</td><td class="number">{}</td><td class="number wide">{}</td></tr>)",
            escape_markup(comparison.result->model),
            scale.mark(difference, 0, p < significance ? colour(1) : colour(0)),
            figure_cell(difference, true), escape_markup(p_value(p)),
            counted(comparison.sessions, "session"));
    }
    return rows.empty()
               ? ""
               : std::format(
                     R"(<table class="results"><tr><th>Model</th><th class="bars">{}</th><th>UAR difference</th>)"
                     R"(<th>p (Holm)</th><th class="wide">Shared</th></tr>{}</table>)",
                     scale.header(), rows);
}

}  // namespace graphrun::report
