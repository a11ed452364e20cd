#include "report/figures.hpp"

#include <format>
#include <graphrun/text.hpp>
#include <numeric>
#include <ranges>
#include <set>

#include "common/cells.hpp"
#include "common/scales.hpp"
#include "report/plot.hpp"

namespace graphrun::report {
namespace {

using Figures = std::vector<std::string>;

std::string figure(const std::string& subject, const std::string& condition,
                   const std::string& body) {
    return std::format("<figure><figcaption><b>{}</b> {}</figcaption>{}</figure>",
                       escape_markup(subject), escape_markup(condition), body);
}

/// Calls `draw` for each model's test result, leaving baselines out.
template <class Draw>
Figures for_each_model(const Results& results, bool sessions_only, Draw draw) {
    Figures figures;
    for (const Result& result : results.results) {
        if (result.is_headline() && !result.is_baseline() &&
            !(sessions_only && result.is_by_segment()) && figures.size() < most_figures) {
            if (const std::string body = draw(result); !body.empty()) {
                figures.push_back(figure(result.model, result.condition, body));
            }
        }
    }
    return figures;
}

std::string confusion_table(const Result& result) {
    const auto& classes = result.classes();
    Eigen::ArrayXXd counts = Eigen::ArrayXXd::Zero(std::ssize(classes), std::ssize(classes));
    result.for_each_row(
        [&](const Series&, const Prediction& row) { ++counts(row.label, row.predicted()); });
    std::string html = R"(<div class="scroll"><table class="confusion"><tr><td></td>)";
    for (const std::string& name : classes) {
        html += std::format("<th>{}</th>", escape_markup(name));
    }
    for (Index label = 0; label < counts.rows(); ++label) {
        html += std::format("</tr><tr><th>{}</th>", escape_markup(classes[label]));
        for (const double count : counts.row(label)) {
            const double share = count / std::max(counts.row(label).sum(), 1.0);
            html += std::format(
                R"(<td style="background:rgba(0,114,178,{:.2f});color:{}">{:.0f}%<small>{:.0f}</small></td>)",
                share, share > 0.6 ? "#fff" : "inherit", 100 * share, count);
        }
    }
    return html + "</tr></table></div>";
}

struct Curve {
    const char* name;
    const char* label;
};

std::string curve_plot(const std::vector<const Value*>& models, const std::vector<Curve>& curves,
                       const char* title) {
    Axis x{"epoch", 0, 5};
    Axis y{title, 0, 0};
    for (const Value* model : models) {
        for (const Curve& curve : curves) {
            y.cover(model->numbers.at(curve.name));
            x.high = std::max(x.high, static_cast<double>(model->numbers.at(curve.name).size()));
        }
    }
    if (y.high == 0) {
        return "";
    }
    std::vector<double> epochs(static_cast<std::size_t>(x.high));
    std::ranges::iota(epochs, 1);
    Plot plot(x, y);
    for (std::size_t i = 0; i < curves.size(); ++i) {
        for (const Value* model : models) {
            const std::vector<double>& values = model->numbers.at(curves[i].name);
            const double best = model->numbers.at("best_epoch").at(0);
            plot.line(epochs, values, colour(i), models.size() > 1 ? 0.6 : 1);
            if (i + 1 == curves.size()) {
                plot.dot(best, values.at(static_cast<std::size_t>(best) - 1), colour(i));
            }
        }
        plot.legend(curves[i].label, colour(i));
    }
    return plot.html();
}

std::string accuracy_plot(const Result& result,
                          const std::map<std::string_view, int>& segment_counts) {
    constexpr std::array bin_ends{1, 2, 3, 5, 8, std::numeric_limits<int>::max()};
    struct Bin {
        double correct = 0;
        double total = 0;
        std::set<std::string_view> sessions;
    };
    std::map<std::ptrdiff_t, Bin> bins;
    result.for_each_row([&](const Series&, const Prediction& row) {
        if (const auto count = segment_counts.find(row.item->id); count != segment_counts.end()) {
            Bin& bin = bins[std::ranges::lower_bound(bin_ends, count->second) - bin_ends.begin()];
            bin.correct += row.label == row.predicted() ? 1 : 0;
            ++bin.total;
            bin.sessions.insert(row.item->id);
        }
    });
    Axis x{"segments in a session (and number of sessions)", -0.6,
           static_cast<double>(bins.size()) - 0.4};
    for (const auto& [number, bin] : bins) {
        const int first = number > 0 ? bin_ends[number - 1] + 1 : 1;
        const std::string last = first == bin_ends[number] ? ""
                                 : number + 1 == std::ssize(bin_ends)
                                     ? "+"
                                     : std::format("\u2013{}", bin_ends[number]);
        x.categories.push_back(std::format("{}{} ({})", first, last, bin.sessions.size()));
    }
    Plot plot(x, {"accuracy"});
    for (double place = 0; const Bin& bin : bins | std::views::values) {
        plot.bar(place++, 0.6, bin.correct / bin.total, colour(0),
                 std::format("{:.3f}", bin.correct / bin.total));
    }
    return bins.empty() ? "" : plot.html();
}

/// One bar for each session that most runs got wrong. Speakers with several get a colour.
std::string misclassified_plot(const Result& result) {
    constexpr std::size_t colours = 6;
    const Table& table = *result.series.front()->output->table;
    const auto scale = std::ranges::find_if(
        common::scales(), [&](const auto& s) { return !common::column_of(s, table).empty(); });
    if (scale == common::scales().end()) {
        return "";
    }
    const std::string column = common::column_of(*scale, table);
    std::map<std::string_view, std::pair<const Item*, int>> wrong_less_right;
    result.for_each_row([&](const Series&, const Prediction& row) {
        wrong_less_right.try_emplace(row.item->id, row.item, 0).first->second.second +=
            row.label == row.predicted() ? -1 : 1;
    });
    std::map<std::string, std::vector<std::pair<const Item*, double>>> by_speaker;
    Axis x{"misclassified sessions, by speaker", -0.8, -0.2, {}, false};
    Axis y{"score (" + column + ")", 0, scale->cutoffs.back() + 1};
    for (const auto& [item, balance] : wrong_less_right | std::views::values) {
        if (const auto score = common::parse_decimal(item->recordings.front().columns.at(column));
            score && balance > 0) {
            by_speaker[item->speaker].emplace_back(item, *score);
            y.cover(std::array{*score});
            ++x.high;
        }
    }
    std::vector speakers(std::from_range, by_speaker | std::views::values);
    std::ranges::stable_sort(speakers, std::greater(),
                             [](const auto& sessions) { return sessions.size(); });
    x.high = std::max(x.high, 7.0);
    Plot plot(x, y);
    double place = 0;
    for (std::size_t i = 0; i < speakers.size(); ++i) {
        const bool stands_out = speakers[i].size() > 1 && i < colours;
        for (const auto& [item, score] : speakers[i]) {
            plot.bar(place++, 0.8, score, stands_out ? colour(i) : grey,
                     std::format("{} of {}: {}", item->id, item->speaker, score));
        }
        if (stands_out || i + 1 == speakers.size()) {
            plot.legend(stands_out ? speakers[i].front().first->speaker : "others",
                        stands_out ? colour(i) : grey);
        }
    }
    for (const double cutoff : scale->cutoffs) {
        plot.level(cutoff);
    }
    return speakers.empty() ? "" : plot.html();
}

/// Row r of `array` is drawn in the colour of class `first_class + r`, one line for each spectrum.
std::string spectrum_plot(const Value& value, const char* array, const char* title,
                          std::size_t first_class) {
    const std::vector<double>& index = value.numbers.at("index");
    const std::vector<std::string>& classes = value.texts.at("classes");
    const std::vector<double> all(std::from_range, value.arrays.at(array).flat());
    Axis y{title, 0, 0};
    y.cover(all);
    Plot plot({"normalised eigenvalue index"}, y);
    plot.level(0);
    for (std::size_t label = first_class; label < classes.size(); ++label) {
        const auto row = std::span(all).subspan((label - first_class) * index.size());
        for (const auto spectrum : index | std::views::chunk_by(std::less())) {
            plot.line(spectrum, row.subspan(spectrum.begin() - index.begin()), colour(label));
        }
        plot.legend(first_class > 0 ? classes[0] + " \u2212 " + classes[label] : classes[label],
                    colour(label));
    }
    return plot.html();
}

}  // namespace

Figures confusion_matrices(const Results& results) {
    return for_each_model(results, false, confusion_table);
}

Figures learning_curves(const Results& results) {
    constexpr std::size_t most_lines = 30;
    Figures figures;
    std::set<std::pair<std::string, std::string>> drawn;
    for (const Result& result : results.results | std::views::filter(&Result::is_headline)) {
        for (const std::string& node : result.series.front()->wire->models | std::views::reverse) {
            std::vector<const Value*> models;
            for (const Series* series : result.series) {
                for (const ModelRecord& model : series->arm->models) {
                    if (model.node == node &&
                        model.value->numbers.contains("validation_cross_entropy") &&
                        models.size() < most_lines) {
                        models.push_back(model.value.get());
                    }
                }
            }
            if (models.empty() || !drawn.emplace(result.condition, node).second ||
                figures.size() >= most_figures) {
                continue;
            }
            for (const std::string& plot : {curve_plot(models,
                                                       {{"train_cross_entropy", "training"},
                                                        {"validation_cross_entropy", "validation"}},
                                                       "cross-entropy"),
                                            curve_plot(models, {{"l2", "l2"}}, "l2 penalty")}) {
                if (!plot.empty()) {
                    figures.push_back(figure(node, result.condition, plot));
                }
            }
        }
    }
    return figures;
}

Figures accuracy_by_segment_count(const Results& results) {
    std::map<std::string, std::map<std::string_view, int>> counts_by_condition;
    for (const Result& result : results.results) {
        if (result.is_headline() && result.is_by_segment() && !result.is_baseline()) {
            auto& counts = counts_by_condition[result.condition];
            result.for_each_row([&](const Series&, const Prediction& row) {
                counts[row.item->id] = std::max(counts[row.item->id], row.segment + 1);
            });
        }
    }
    return for_each_model(results, true, [&](const Result& result) {
        return accuracy_plot(result, counts_by_condition[result.condition]);
    });
}

Figures misclassified_scores(const Results& results) {
    return for_each_model(results, true, misclassified_plot);
}

Figures eigenspectra(const RunRecord& run) {
    Figures figures;
    for (const ArmRecord& arm : run.arms) {
        for (const OutputRecord& output : arm.outputs) {
            if (output.type == "effect_size" && figures.size() < most_figures) {
                figures.push_back(figure(output.name, join(split(arm.name, ',')),
                                         spectrum_plot(*output.value, "means", "mean z-score", 0) +
                                             spectrum_plot(*output.value, "d", "Cohen's d", 1)));
            }
        }
    }
    return figures;
}

}  // namespace graphrun::report
