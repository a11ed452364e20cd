#include <Eigen/Eigenvalues>

#include "coordination/correlation_matrix.hpp"
#include "coordination/eigenspectrum.hpp"
#include "nodes/signals.hpp"

namespace graphrun::tests {
namespace {

using namespace coordination;

/// Smooth, coupled channels around a large offset, like formants.
Matrix coupled_tracks(Index frames, Index channels, Random& random) {
    Matrix tracks =
        normal_matrix(frames, channels, random) * normal_matrix(channels, channels, random);
    for (Index t = 1; t < frames; ++t) {
        tracks.row(t) += 0.9F * tracks.row(t - 1);
    }
    return tracks.array() * 30 + 1500;
}

Eigen::MatrixXd zscored(const Matrix& tracks) {
    const Eigen::MatrixXd centred =
        tracks.cast<double>().rowwise() - tracks.cast<double>().colwise().mean();
    return centred.colwise().normalized() * std::sqrt(tracks.rows());
}

TEST_CASE("correlation matrices follow equation 1") {
    Random random(1);
    for (int trial = 0; trial < 8; ++trial) {
        const Index count = 51 + random.below(2000);
        const Index channels = 1 + random.below(8);
        const Matrix tracks = coupled_tracks(count, channels, random);
        const Eigen::MatrixXd z = zscored(tracks);
        const Segment matrix = harness<CorrelationMatrix>()({tracks, 99.7});
        REQUIRE(matrix.frames.rows() == channels * channels);
        REQUIRE(matrix.frames.cols() == 51);
        for (int cell = 0; cell < 100; ++cell) {
            const Index i = random.below(channels);
            const Index j = random.below(channels);
            const Index d = random.below(51);
            const double expected = z.col(i).head(count - d).dot(z.col(j).tail(count - d)) /
                                    static_cast<double>(count - d);
            CHECK(std::abs(matrix.frames.view()(i * channels + j, d) - expected) < 1e-4);
        }
    }
}

TEST_CASE("eigenspectra are those of the delayed copies' correlation matrix") {
    Random random(2);
    for (const Index frames : {144, 300, 3000}) {
        const Matrix tracks = coupled_tracks(frames, 3, random);
        Matrix copies(frames - 98, 45);
        for (Index k = 0; k < 15; ++k) {
            copies.middleCols(3 * k, 3) = tracks.middleRows(98 - 7 * k, copies.rows());
        }
        const Eigen::MatrixXd z = zscored(copies);
        const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(z.transpose() * z / z.rows());
        const Segment spectrum = harness<Eigenspectrum>()({tracks, 99.7});
        CHECK(largest_difference(spectrum.frames.view(),
                                 solver.eigenvalues().reverse().transpose().cast<float>()) < 1e-4);
        const Matrix reordered = tracks.rowwise().reverse().array() * -2 + 7;
        CHECK(largest_difference(harness<Eigenspectrum>()({reordered, 100}).frames.view(),
                                 spectrum.frames.view()) < 1e-4);
    }
    const Segment scales = harness<Eigenspectrum>("{delays: 4, spacing: [1, 15]}")(
        {normal_matrix(20'000, 2, random), 100});
    CHECK(largest_difference(scales.frames.view(), Matrix::Ones(1, 16)) < 0.06);
    CHECK(scales.channels.at(8) == "15:0");
}

TEST_CASE("constant channels give zeros, short input is skipped, and bad parameters are refused") {
    const Segment constant{Matrix::Constant(200, 3, 0.1F), 100};
    CHECK(harness<CorrelationMatrix>()(constant).frames.view().isZero(0));
    CHECK(harness<Eigenspectrum>()(constant).frames.view().isZero(0));
    CHECK(message_of<Skip>([] { harness<CorrelationMatrix>()({Matrix::Ones(50, 3), 100}); }) ==
          Has("too few"));
    CHECK(message_of<Skip>([] { harness<Eigenspectrum>()({Matrix::Ones(143, 3), 100}); }) ==
          Has("full-rank"));
    CHECK_THROWS_AS(harness<CorrelationMatrix>("{max_delay: -1}"), InvalidInput);
    CHECK_THROWS_AS(harness<Eigenspectrum>("{spacing: 1.5}"), InvalidInput);
    CHECK_THROWS_AS(harness<Eigenspectrum>("{spacing: []}"), InvalidInput);
}

}  // namespace
}  // namespace graphrun::tests
