#include "report/statistics.hpp"

#include <algorithm>
#include <graphrun/random.hpp>
#include <numeric>

#include "dsp/kernels/gemm.hpp"

namespace graphrun::report {
namespace {

constexpr Index bootstrap_draws = 2000;
constexpr Index permutation_draws = 9999;
constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

using Counts = Eigen::Ref<const Eigen::RowVectorXf>;

Index metric_count(const Tally& tally) { return first_of_class + 2 * tally.classes(); }

/// A tally's columns, each run followed by the speaker's accuracy in it and a 1 if there is one.
Matrix summable(const Tally& tally) {
    const Index classes = tally.classes();
    const Index width = tally.width();
    Matrix columns(tally.speakers(), tally.runs() * (width + 2));
    for (Index run = 0; run < tally.runs(); ++run) {
        const auto own = tally.counts().middleCols(run * width, width);
        const Eigen::ArrayXf total = own.middleCols(classes, classes).rowwise().sum();
        columns.middleCols(run * (width + 2), width + 2) << own,
            own.leftCols(classes).rowwise().sum().array() / total.max(1), total.min(1);
    }
    return columns;
}

/// Also returns how many classes are present. UAR is the mean recall of those.
template <class Out>
Index write_metrics(const Counts& sums, Index classes, Out&& metrics) {
    double correct = 0;
    double total = 0;
    double recalls = 0;
    Index present = 0;
    for (Index c = 0; c < classes; ++c) {
        const double hits = sums[c];
        const double truths = sums[classes + c];
        const double either = truths + sums[2 * classes + c];
        correct += hits;
        total += truths;
        recalls += truths > 0 ? hits / truths : 0;
        present += truths > 0 ? 1 : 0;
        metrics[first_of_class + c] = either > 0 ? 2 * hits / either : undefined;
        metrics[first_of_class + classes + c] = truths > 0 ? hits / truths : undefined;
    }
    metrics[accuracy] = correct / total;
    metrics[uar] = recalls / static_cast<double>(present);
    metrics[speaker_accuracy] = static_cast<double>(sums[3 * classes]) / sums[3 * classes + 1];
    return present;
}

Eigen::RowVectorXf pooled_sums(const Tally& tally) {
    const Eigen::VectorXd by_run = summable(tally).cast<double>().colwise().sum();
    return by_run.reshaped(tally.width() + 2, tally.runs()).rowwise().sum().cast<float>();
}

/// The tail that leaves 95% under Student's t, as a tail of the normal distribution. Plain
/// percentiles are too narrow for few speakers (Hesterberg, 2015).
double expanded_tail(Index speakers) {
    constexpr double z = 1.959964;
    const auto freedom = static_cast<double>(speakers - 1);
    const double t = z + (std::pow(z, 3) + z) / (4 * freedom) +
                     (5 * std::pow(z, 5) + 16 * std::pow(z, 3) + 3 * z) / (96 * freedom * freedom);
    return std::erfc(t / std::numbers::sqrt2) / 2;
}

Estimate with_interval(double value, const Eigen::VectorXd& draws, Index speakers) {
    std::vector<double> defined(draws.begin(), draws.end());
    std::erase_if(defined, [](double draw) { return std::isnan(draw); });
    if (speakers < 2 || defined.empty()) {
        return {value, undefined, undefined};
    }
    const auto tail =
        static_cast<std::ptrdiff_t>(expanded_tail(speakers) * static_cast<double>(defined.size()));
    std::ranges::nth_element(defined, defined.begin() + tail);
    const double low = defined[tail];
    std::ranges::nth_element(defined, defined.end() - 1 - tail);
    return {value, std::min(low, value), std::max(*(defined.end() - 1 - tail), value)};
}

/// Speakers x runs: what each adds to accuracy or UAR, which are sums of these.
Eigen::MatrixXd contributions(const Tally& tally, Metric metric) {
    const Index classes = tally.classes();
    const Eigen::ArrayXd truths = pooled_sums(tally).segment(classes, classes).cast<double>();
    const Eigen::VectorXd worth =
        metric == accuracy
            ? Eigen::ArrayXd::Constant(classes, 1 / truths.sum()).eval()
            : (truths > 0)
                  .select(1 / (truths * static_cast<double>((truths > 0).count())), 0)
                  .eval();
    Eigen::MatrixXd shares(tally.speakers(), tally.runs());
    for (Index run = 0; run < tally.runs(); ++run) {
        shares.col(run) =
            tally.counts().middleCols(run * tally.width(), classes).cast<double>() * worth;
    }
    return shares;
}

/// The variance of a metric's mean over runs, estimated from how the runs differ.
double run_variance(const Eigen::MatrixXd& shares) {
    const auto runs = static_cast<double>(shares.cols());
    const Eigen::ArrayXd scores = shares.colwise().sum() * runs;
    return runs > 1 ? (scores - scores.mean()).square().sum() / (runs - 1) / runs : 0;
}

/// Bailey's polar method.
double student_t(double freedom, Random& random) {
    const double radius = std::sqrt(freedom * (std::pow(1 - random.uniform(), -2 / freedom) - 1));
    return radius * std::cos(random.uniform(0, 2 * std::numbers::pi));
}

double swap_test(const Eigen::MatrixXd& ours, const Eigen::MatrixXd& theirs, const Matrix& signs) {
    constexpr double rounding = 1e-6;
    const Eigen::VectorXd differences = (ours - theirs).rowwise().sum();
    const Matrix swapped = dsp::product(differences.cast<float>().transpose(), signs);
    const double run_error = std::sqrt(run_variance(ours) + run_variance(theirs));
    const auto freedom = static_cast<double>(2 * (ours.cols() - 1));
    const double observed = std::abs(differences.sum());
    Random random(0);
    double as_extreme = 1;
    for (const float difference : swapped.row(0)) {
        const double noise = run_error > 0 ? run_error * student_t(freedom, random) : 0;
        as_extreme += std::abs(difference + noise) >= observed - rounding ? 1 : 0;
    }
    return as_extreme / (permutation_draws + 1);
}

}  // namespace

Tally::Tally(Index classes, Index speakers, Index runs)
    : classes_(classes), counts_(Matrix::Zero(speakers, runs * 3 * classes)) {}

void Tally::add(Index speaker, Index run, int label, int predicted) {
    auto own = counts_.row(speaker).segment(run * width(), width());
    own[label] += label == predicted ? 1 : 0;
    ++own[classes_ + label];
    ++own[2 * classes_ + predicted];
}

std::vector<std::string> metric_names(const std::vector<std::string>& classes) {
    std::vector<std::string> names{"accuracy", "uar", "speaker_accuracy"};
    for (const char* prefix : {"f1_", "recall_"}) {
        for (const std::string& name : classes) {
            names.push_back(prefix + name);
        }
    }
    return names;
}

std::vector<double> score(const Tally& tally) {
    std::vector<double> metrics(metric_count(tally));
    write_metrics(pooled_sums(tally), tally.classes(), metrics);
    return metrics;
}

const Resampler::Draws& Resampler::draws_for(Index speakers) {
    const std::scoped_lock lock(mutex_);
    const auto [found, is_new] = by_speakers_.try_emplace(speakers);
    if (is_new) {
        Random random(speakers);
        Matrix& counts = found->second.speaker_counts = Matrix::Zero(bootstrap_draws, speakers);
        for (auto draw : counts.rowwise()) {
            // One fewer than there are, which makes the bootstrap's variance unbiased.
            for (Index pick = 1; pick < speakers; ++pick) {
                ++draw[random.below(speakers)];
            }
        }
        found->second.signs = Matrix::NullaryExpr(speakers, permutation_draws, [&] {
            return static_cast<float>(random.below(2) * 2 - 1);
        });
    }
    return found->second;
}

/// Draws x metrics. A draw that lacks a class has no UAR.
Eigen::MatrixXd Resampler::bootstrap(const Tally& tally) {
    const Matrix sums = dsp::product(draws_for(tally.speakers()).speaker_counts, summable(tally));
    const Index width = tally.width() + 2;
    Eigen::MatrixXd metrics(bootstrap_draws, metric_count(tally));
    const Index classes =
        (pooled_sums(tally).segment(tally.classes(), tally.classes()).array() > 0).count();
    Eigen::RowVectorXf drawn(width);
    Random random(tally.runs());
    for (Index draw = 0; draw < bootstrap_draws; ++draw) {
        drawn.setZero();
        for (Index pick = 0; pick < std::max<Index>(tally.runs() - 1, 1); ++pick) {
            drawn += sums.row(draw).segment(random.below(tally.runs()) * width, width);
        }
        if (write_metrics(drawn, tally.classes(), metrics.row(draw)) < classes) {
            metrics(draw, uar) = undefined;
        }
    }
    return metrics;
}

std::vector<Estimate> Resampler::estimate(const Tally& tally) {
    const Eigen::MatrixXd draws = bootstrap(tally);
    std::vector<Estimate> estimates;
    for (const double value : score(tally)) {
        estimates.push_back(
            with_interval(value, draws.col(std::ssize(estimates)), tally.speakers()));
    }
    return estimates;
}

std::vector<Difference> Resampler::compare(const Tally& tally, const Tally& reference) {
    const Eigen::MatrixXd draws = bootstrap(tally) - bootstrap(reference);
    std::vector<Difference> differences;
    for (const Metric metric : {accuracy, uar}) {
        differences.push_back(
            {with_interval(score(tally)[metric] - score(reference)[metric], draws.col(metric),
                           tally.speakers()),
             swap_test(contributions(tally, metric), contributions(reference, metric),
                       draws_for(tally.speakers()).signs)});
    }
    return differences;
}

std::vector<double> holm(const std::vector<double>& p_values) {
    std::vector<std::size_t> order(p_values.size());
    std::ranges::iota(order, 0);
    std::ranges::sort(order, {}, [&](std::size_t i) { return p_values[i]; });
    std::vector<double> corrected(p_values.size());
    double highest = 0;
    for (std::size_t left = order.size(); const std::size_t i : order) {
        highest = std::max(highest, p_values[i] * static_cast<double>(left--));
        corrected[i] = std::min(highest, 1.0);
    }
    return corrected;
}

}  // namespace graphrun::report
