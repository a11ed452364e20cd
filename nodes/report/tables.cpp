#include "report/tables.hpp"

#include <cmath>
#include <format>
#include <graphrun/text.hpp>
#include <ranges>

namespace graphrun::report {
namespace {

using Cells = std::vector<std::string>;

std::string number(double value) { return std::isnan(value) ? "" : std::format("{:.6g}", value); }

void add_row(Rows& rows, Cells axis_cells, const Cells& cells) {
    axis_cells.append_range(cells);
    rows.push_back(std::move(axis_cells));
}

Rows without_empty_columns(Rows rows) {
    for (std::ptrdiff_t column = std::ssize(rows.front()) - 1; column >= 0; --column) {
        if (std::ranges::all_of(rows | std::views::drop(1),
                                [&](const Cells& row) { return row[column].empty(); })) {
            for (Cells& row : rows) {
                row.erase(row.begin() + column);
            }
        }
    }
    return rows;
}

template <class Visit>
void for_each_output(const RunRecord& run, const char* type, Visit visit) {
    for (const ArmRecord& arm : run.arms) {
        for (const OutputRecord& output : arm.outputs) {
            if (output.type == type) {
                visit(arm, output, *output.value);
            }
        }
    }
}

std::string escaped_row(const Cells& row, std::string (*escape)(char), const char* separator) {
    Cells cells;
    for (const std::string& cell : row) {
        cells.emplace_back(std::from_range,
                           cell | std::views::transform(escape) | std::views::join);
    }
    return join(cells, separator);
}

std::string escape_markdown(char letter) {
    const bool is_markup = std::string_view("\\`*_[]<>|&~$").contains(letter);
    return letter == '\n' || letter == '\r' ? " " : std::string(is_markup ? "\\" : "") + letter;
}

std::string escape_latex(char letter) {
    static const std::map<char, std::string> named{{'\\', "\\textbackslash{}"},
                                                   {'~', "\\textasciitilde{}"},
                                                   {'^', "\\textasciicircum{}"},
                                                   {'<', "\\textless{}"},
                                                   {'>', "\\textgreater{}"},
                                                   {'|', "\\textbar{}"},
                                                   {'[', "{[}"},
                                                   {'\n', " "},
                                                   {'\r', " "}};
    if (named.contains(letter)) {
        return named.at(letter);
    }
    return std::string(std::string_view("&%$#_{}").contains(letter) ? "\\" : "") + letter;
}

}  // namespace

Rows result_rows(const Results& results, const Cells& axes) {
    Rows rows;
    add_row(rows, axes,
            {"model", "split", "metric", "value", "ci_low", "ci_high", "n", "speakers", "flag"});
    for (const Result& result : results.results) {
        for (const auto& [name, estimate] :
             std::views::zip(metric_names(result.classes()), result.metrics)) {
            if (!std::isnan(estimate.value)) {
                add_row(rows, result.axis_values,
                        {result.model, name_of(result.role), name, number(estimate.value),
                         number(estimate.low), number(estimate.high), std::to_string(result.n),
                         std::to_string(result.speakers), join(result.flags, "; ")});
            }
        }
    }
    return rows;
}

Rows comparison_rows(const Results& results, const Cells& axes) {
    Rows rows;
    add_row(rows, axes,
            {"reference", "model", "metric", "difference", "ci_low", "ci_high", "p", "p_holm", "n",
             "speakers"});
    for (const Comparison& comparison : results.comparisons) {
        for (const Metric metric : {uar, accuracy}) {
            const Difference& difference = comparison.differences[metric];
            add_row(rows, comparison.result->axis_values,
                    {comparison.reference->condition, comparison.result->model,
                     metric_names({})[metric], number(difference.value), number(difference.low),
                     number(difference.high), number(difference.p),
                     number(comparison.corrected_p[metric]), std::to_string(comparison.sessions),
                     std::to_string(comparison.speakers)});
        }
    }
    return rows;
}

Rows effect_size_rows(const RunRecord& run) {
    Rows rows;
    add_row(rows, run.axes, {"node", "eigenvalue", "index", "class", "n", "mean_z", "d"});
    for_each_output(
        run, "effect_size",
        [&](const ArmRecord& arm, const OutputRecord& output, const Value& value) {
            const MatrixView means = value.arrays.at("means").view();
            for (Index label = 0; label < means.rows(); ++label) {
                for (Index i = 0; i < means.cols(); ++i) {
                    add_row(rows, arm.axis_values,
                            {output.name, value.texts.at("channels")[i],
                             number(value.numbers.at("index")[i]), value.texts.at("classes")[label],
                             number(value.numbers.at("counts")[label]), number(means(label, i)),
                             label > 0 ? number(value.arrays.at("d").view()(label - 1, i)) : ""});
                }
            }
        });
    return rows;
}

Rows agreement_rows(const RunRecord& run) {
    Rows rows;
    add_row(rows, run.axes, {"node", "channel", "r"});
    for_each_output(run, "agreement",
                    [&](const ArmRecord& arm, const OutputRecord& output, const Value& value) {
                        for (const auto& [channel, r] :
                             std::views::zip(value.texts.at("channels"), value.numbers.at("r"))) {
                            add_row(rows, arm.axis_values, {output.name, channel, number(r)});
                        }
                    });
    return rows;
}

std::string with_interval(const Estimate& estimate, bool is_signed) {
    const auto text = [&](double value) {
        return is_signed ? std::format("{:+.3f}", value) : std::format("{:.3f}", value);
    };
    return text(estimate.value) +
           (std::isnan(estimate.low)
                ? ""
                : std::format(" [{}, {}]", text(estimate.low), text(estimate.high)));
}

std::string size_of(const Result& result) {
    return counted(result.n, result.is_by_segment() ? "segment" : "session");
}

std::string p_value(double p) { return p < 0.001 ? "<0.001" : std::format("{:.3f}", p); }

Rows headline_table(const Results& results) {
    Rows rows{{"arm", "model", "test UAR [95%]", "accuracy [95%]", "n", "flag"}};
    for (const Result& result : results.results) {
        if (result.is_headline()) {
            rows.push_back({result.condition, result.model, with_interval(result.metrics[uar]),
                            with_interval(result.metrics[accuracy]), size_of(result),
                            join(result.flags, "; ")});
        }
    }
    return without_empty_columns(std::move(rows));
}

Rows comparison_table(const Results& results) {
    Rows rows{{"arm", "against", "model", "UAR difference [95%]", "p", "p (Holm)"}};
    for (const Comparison& comparison : results.comparisons) {
        rows.push_back({comparison.result->condition, comparison.reference->condition,
                        comparison.result->model, with_interval(comparison.differences[uar], true),
                        p_value(comparison.differences[uar].p),
                        p_value(comparison.corrected_p[uar])});
    }
    return rows;
}

std::string as_csv(const Rows& rows) {
    return {std::from_range, rows | std::views::transform(csv_line) | std::views::join};
}

std::string as_markdown(const Rows& rows) {
    std::string text;
    for (const Cells& row : rows) {
        text += "| " + escaped_row(row, escape_markdown, " | ") + " |\n";
        text += &row == &rows.front() ? "|" + join(Cells(row.size(), "---"), "|") + "|\n" : "";
    }
    return text;
}

std::string as_latex(const Rows& rows) {
    std::string text = "\\begin{tabular}{" + std::string(rows.front().size(), 'l') + "}\n\\hline\n";
    for (const Cells& row : rows) {
        text += escaped_row(row, escape_latex, " & ") + " \\\\\n" +
                (&row == &rows.front() ? "\\hline\n" : "");
    }
    return text + "\\hline\n\\end{tabular}\n";
}

}  // namespace graphrun::report
