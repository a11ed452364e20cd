#include "report/page.hpp"

#include <format>
#include <graphrun/text.hpp>
#include <ranges>

#include "report/figures.hpp"
#include "report/tables.hpp"

namespace graphrun::report {
namespace {

constexpr std::size_t most_rows = 200;

constexpr auto head = R"(<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2630; background: #fff; max-width: 1100px;
       margin: 0 auto; padding: 12px 20px 60px; overflow-wrap: break-word; }
h1 { margin: 12px 0 2px; font-size: 26px; }
h2 { margin: 36px 0 4px; font-size: 19px; }
p, li { color: #4a5561; margin: 4px 0 10px; }
li { margin: 2px 0; }
small { color: #5b6673; font-weight: 400; }
.warning { background: #fdf0dc; border-left: 4px solid #e69f00; color: inherit; padding: 7px 12px; }
table { border-collapse: collapse; }
th { text-align: left; font-weight: 600; }
.results { width: 100%; }
.results th, .results td { padding: 2px 8px; }
.results tr:first-child th { border-bottom: 2px solid #1d2630; }
.results td:first-child { width: 24%; }
.group th { background: #f1f3f5; padding: 4px 8px; }
.baseline { color: #5b6673; }
.bars { width: 32%; }
.number { white-space: nowrap; font-variant-numeric: tabular-nums; }
.flag { color: #a33f00; font-size: 12px; line-height: 1.25; }
.forest { display: block; width: 100%; height: 24px; overflow: visible; }
.forest text, .plot text { font-size: 11.5px; font-weight: 400; fill: #4a5561; }
.forest, .plot { text-anchor: middle; }
.figures { display: grid; gap: 18px 24px; grid-template-columns: repeat(auto-fill, minmax(min(300px, 100%), 1fr)); }
figure { margin: 0; break-inside: avoid; min-width: 0; }
figcaption { font-size: 14px; color: #4a5561; }
figcaption b { color: #1d2630; }
.legend { font-size: 12px; color: #4a5561; text-align: center; }
.legend span { display: inline-block; margin: 0 6px; }
.legend i { display: inline-block; width: 9px; height: 9px; margin-right: 4px; border-radius: 2px; }
.confusion { font-size: 13px; }
.confusion th { font-weight: 400; color: #4a5561; padding: 2px 6px; text-align: center; }
.confusion td { width: 64px; height: 40px; text-align: center; border: 2px solid #fff; line-height: 1.15; }
.confusion small { display: block; color: inherit; }
.plain th, .plain td { padding: 3px 16px 3px 0; vertical-align: top; font-size: 13.5px; border-bottom: 1px solid #e4e7eb; }
.scroll { overflow-x: auto; }
.drawing svg { display: block; margin: auto; max-width: 100%; min-width: 640px; }
@media (max-width: 760px) {
  body { padding: 8px 12px 40px; font-size: 14px; }
  .wide { display: none; }
  .number small { display: block; font-size: 11px; }
  .results th, .results td { padding: 2px 4px; font-size: 13px; }
}
</style>
)";

std::string section(const char* title, const char* explanation, const std::string& body) {
    return body.empty() ? "" : std::format("<h2>{}</h2><p>{}</p>{}\n", title, explanation, body);
}

std::string grid(const std::vector<std::string>& figures) {
    const std::string more =
        figures.size() >= most_figures ? "<p>Only the first are drawn.</p>" : "";
    return figures.empty()
               ? ""
               : std::format(R"(<div class="figures">{}</div>{})", join(figures, "\n"), more);
}

std::string list(const std::vector<std::string>& lines) {
    std::string items;
    for (const std::string& line : lines | std::views::take(most_rows)) {
        items += "<li>" + escape_markup(line) + "</li>";
    }
    return lines.empty() ? "" : "<ul>" + items + "</ul>";
}

std::string plain_table(const Rows& rows) {
    std::string html;
    for (const auto& row : rows | std::views::take(most_rows + 1)) {
        html += "<tr>";
        for (const std::string& cell : row) {
            html += std::format("<{0}>{1}</{0}>", &row == &rows.front() ? "th" : "td",
                                escape_markup(cell));
        }
        html += "</tr>\n";
    }
    const std::string more = rows.size() > most_rows + 1 ? std::format("<p>The first {} of {}.</p>",
                                                                       most_rows, rows.size() - 1)
                                                         : "";
    return rows.size() < 2
               ? ""
               : R"(<div class="scroll"><table class="plain">)" + html + "</table></div>" + more;
}

std::string warnings(const RunRecord& run) {
    std::string html;
    for (const std::string& note : run.notes) {
        if (note.contains("SYNTHETIC") || note.contains("SHUFFLED") || note.contains("NO EFFECT")) {
            html += std::format(R"(<p class="warning">{}</p>)", escape_markup(note));
        }
    }
    if (!run.failures.empty()) {
        html +=
            R"(<div class="warning">Some work failed, and the arms that needed it are missing here.)" +
            list(run.failures) + "</div>";
    }
    return html;
}

std::string skipped(const RunRecord& run) {
    constexpr std::size_t most_shown_open = 12;
    Rows rows{{"Session", "Node", "Reason"}};
    for (const SkipRecord& skip : run.skipped) {
        rows.push_back({skip.session, skip.node, skip.reason});
    }
    return run.skipped.empty()
               ? "<p>Nothing was left out.</p>"
               : std::format("<details{}><summary>{}</summary>{}</details>",
                             run.skipped.size() <= most_shown_open ? " open" : "",
                             counted(run.skipped.size(), "omission"), plain_table(rows));
}

/// Those that this run can have made.
std::vector<std::string> departures(const RunRecord& run) {
    std::vector<std::string> lines;
    if (std::ranges::any_of(run.notes, [](const std::string& note) {
            return note.contains("not the published network");
        })) {
        lines.emplace_back(
            "Tract variables come from a small model trained to imitate the published inversion "
            "network.");
    }
    double boost = 1;
    for (const ArmRecord& arm : run.arms) {
        for (const ModelRecord& model : arm.models) {
            const auto found = model.value->numbers.find("rate_boost");
            boost =
                found == model.value->numbers.end() ? boost : std::max(boost, found->second.at(0));
        }
    }
    if (boost > 1) {
        lines.push_back(
            std::format("An epoch here has fewer updates than in paper 1, so learning rates were "
                        "raised, by up to {:.1f} times.",
                        boost));
    }
    if (std::ranges::contains(run.nodes, "svm", &NodeRecord::type)) {
        lines.emplace_back(
            "The SVM weights its classes equally, unless the graph says balanced: false.");
    }
    return lines;
}

std::string provenance(const RunRecord& run) {
    Rows rows{{"What", "Value"}};
    for (const auto& [name, fact] : run.provenance) {
        if (!fact.empty()) {
            rows.push_back({name, fact});
        }
    }
    return list(run.notes) + plain_table(rows);
}

}  // namespace

std::string report_page(const RunRecord& run, const Results& results,
                        const std::vector<std::string>& choices) {
    std::string page = head;
    page += std::format(
        "<title>{0} \u2013 graphrun</title><h1>{0}</h1><p>A research result. graphrun is not a "
        "diagnostic device.</p>",
        escape_markup(run.title));
    page += warnings(run);
    page += section("Test results",
                    "Unweighted average recall (UAR), pooled over folds and seeds. Intervals come "
                    "from a bootstrap over "
                    "speakers and seeds. The dashed line is chance, and baselines are grey.",
                    forest_of_results(results));
    page += section("Paired comparisons",
                    "Each arm less the first, on the test sessions that both have. Orange marks p "
                    "below 0.05 after Holm's "
                    "correction; the intervals are not corrected.",
                    forest_of_differences(results));
    page += section("Chosen on validation", "Only these arms were scored on test.", list(choices));
    page +=
        section("Agreement", "Pearson's r on the test speakers.", plain_table(agreement_rows(run)));
    page += section(
        "Confusion matrices",
        "Rows are true classes and columns predicted ones. Counts are summed over folds and seeds.",
        grid(confusion_matrices(results)));
    page += section("Learning curves",
                    "One line for each fold and seed. The dot is the epoch that was kept.",
                    grid(learning_curves(results)));
    page +=
        section("Accuracy by number of segments", "On test sessions, as in Figure 3 of paper 1.",
                grid(accuracy_by_segment_count(results)));
    page += section("Scores of misclassified sessions",
                    "Test sessions that most runs got wrong, as in Figure 2 of paper 1. Dashed "
                    "lines are the scale's usual cut-offs.",
                    grid(misclassified_scores(results)));
    page += section(
        "Eigenspectra",
        "Of all sessions, as in Figure 1 of paper 2. The largest eigenvalues are on the left.",
        grid(eigenspectra(run)));
    page += section("The graph",
                    "With the values computed, those found in the cache, and the time spent "
                    "computing, summed over arms.",
                    R"(<div class="scroll drawing">)" + run.drawing + "</div>");
    page += section("Left out", "As in skipped.csv.", skipped(run));
    page += section("Departures from the papers",
                    "Where the defaults differ from what the papers did.", list(departures(run)));
    page +=
        section("Provenance", "graph.yaml, beside this file, repeats the run.", provenance(run));
    return page + "</html>\n";
}

}  // namespace graphrun::report
