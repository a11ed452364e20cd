#include "dsp/coordination.hpp"

#include <Eigen/Eigenvalues>

#include "dsp/kernels/gemm.hpp"
#include "dsp/kernels/tridiagonal.hpp"
#include "dsp/scaling.hpp"

namespace graphrun::dsp {
namespace {

/// Element (i, d * M + j) is the sum over t below `count` of z_i[t] z_j[t + d * spacing]. Float
/// sums are kept short, and added in double precision.
Eigen::MatrixXd lagged_sums(const Matrix& z, Index count, Index delays, Index spacing) {
    constexpr Index block = 512;
    const Index channels = z.cols();
    // Row t of the second factor must list the delayed frames side by side. Frames `spacing` apart
    // do so once every such frame is copied out, so the sum goes phase by phase.
    Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(channels, delays * channels);
    Matrix part(channels, delays * channels);
    for (Index phase = 0; phase < std::min(spacing, count); ++phase) {
        const Index steps = ceil_div(count - phase, spacing);
        const Matrix thinned = spacing > 1 ? z(Eigen::seqN(phase, steps + delays - 1, spacing),
                                               Eigen::placeholders::all)
                                           : Matrix();
        for (Index first = 0; first < steps; first += block) {
            const float* frames = (spacing > 1 ? thinned : z).row(first).data();
            multiply({channels, part.cols(), std::min(block, steps - first), frames, 1, channels,
                      frames, channels, part.data(), part.cols()});
            sums += part.cast<double>();
        }
    }
    return sums;
}

/// Sums of products among the embedding's columns; column k * M + c is z_c[t + k * spacing]. Only
/// the first block row takes a pass over the frames: each later block is the one before it on its
/// diagonal, less the frames that leave the window and plus those that enter.
Eigen::MatrixXd embedded_products(const Matrix& z, Index count, Index delays, Index spacing) {
    const Index m = z.cols();
    const auto edge = [&](Index first) {
        Eigen::MatrixXd frames(spacing, (delays - 1) * m);
        for (Index k = 0; k + 1 < delays; ++k) {
            frames.middleCols(k * m, m) = z.middleRows(first + k * spacing, spacing).cast<double>();
        }
        return frames;
    };
    const Eigen::MatrixXd leaving = edge(0);
    const Eigen::MatrixXd entering = edge(count);
    Eigen::MatrixXd change = Eigen::MatrixXd::Zero(leaving.cols(), leaving.cols());
    change.selfadjointView<Eigen::Lower>()
        .rankUpdate(entering.transpose())
        .rankUpdate(leaving.transpose(), -1);
    Eigen::MatrixXd products = Eigen::MatrixXd::Zero(delays * m, delays * m);
    products.leftCols(m) = lagged_sums(z, count, delays, spacing).transpose();
    for (Index k = 1; k < delays; ++k) {
        const Index before = (k - 1) * m;
        const Index height = (delays - k) * m;
        products.block(k * m, k * m, height, m) =
            products.block(before, before, height, m) + change.block(before, before, height, m);
    }
    return products;  // Its lower triangle.
}

}  // namespace

Matrix channel_delay_correlations(MatrixRef frames, Index max_delay) {
    const Index count = frames.rows();
    const Index channels = frames.cols();
    Matrix padded(count + max_delay, channels);
    padded << zscore(frames), Matrix::Zero(max_delay, channels);
    const Eigen::MatrixXd sums = lagged_sums(padded, count, max_delay + 1, 1);
    Matrix correlations(channels * channels, max_delay + 1);
    for (Index delay = 0; delay <= max_delay; ++delay) {
        correlations.col(delay) =
            (sums.middleCols(delay * channels, channels) / static_cast<double>(count - delay))
                .cast<float>()
                .reshaped<Eigen::RowMajor>();
    }
    return correlations;
}

Index frames_for_full_rank(Index channels, Index delays, Index spacing) {
    return (delays - 1) * spacing + delays * channels + 1;
}

Row delay_eigenspectrum(MatrixRef frames, Index delays, Index spacing) {
    const Matrix z = zscore(frames);
    const Index m = z.cols();
    const Index count = z.rows() - (delays - 1) * spacing;
    Eigen::VectorXd sums(delays * m);
    const auto total = [&](Index first, Index rows) -> Eigen::VectorXd {
        return z.middleRows(first, rows).cast<double>().colwise().sum();
    };
    sums.head(m) = total(0, count);
    for (Index k = 0; k + 1 < delays; ++k) {
        sums.segment((k + 1) * m, m) = sums.segment(k * m, m) - total(k * spacing, spacing) +
                                       total(k * spacing + count, spacing);
    }
    const auto n = static_cast<double>(count);
    const Eigen::MatrixXd covariance =
        (embedded_products(z, count, delays, spacing) - sums * sums.transpose() / n) / n;
    constexpr double no_variance = 1e-6;
    const Eigen::ArrayXd variance = covariance.diagonal();
    const Eigen::VectorXd scale = (variance > no_variance).select(variance.rsqrt(), 0);
    const Eigen::Tridiagonalization<Eigen::MatrixXd> reduced(scale.asDiagonal() * covariance *
                                                             scale.asDiagonal());
    return tridiagonal_eigenvalues(reduced.diagonal(), reduced.subDiagonal())
        .cast<float>()
        .transpose();
}

}  // namespace graphrun::dsp
