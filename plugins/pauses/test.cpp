#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <graphrun/testing.hpp>

#include "pauses.hpp"

using graphrun::Matrix;

TEST_CASE("three phrases of 2 s, at five syllables a second, with pauses of 1 s") {
    constexpr int rate = 8000;
    const Eigen::ArrayXf time = Eigen::ArrayXf::LinSpaced(2L * rate, 0, 2);
    const Eigen::ArrayXf phrase = (1257 * time).sin() * (0.6F - 0.4F * (31.416F * time).cos());
    Matrix audio = Matrix::Zero(10L * rate, 1);
    for (const long second : {1, 4, 7}) {
        audio.middleRows(second * rate, phrase.size()) = phrase;
    }
    const graphrun::Segment measures = graphrun::testing::harness<Pauses>()({audio, rate});
    CHECK(measures.frames.view()(0, 0) == doctest::Approx(15).epsilon(0.02));
    CHECK(measures.frames.view()(0, 1) == doctest::Approx(1).epsilon(0.02));
    CHECK(measures.frames.view()(0, 2) == doctest::Approx(5).epsilon(0.02));
}

TEST_CASE("silence is left out") {
    CHECK_THROWS_AS(graphrun::testing::harness<Pauses>()({Matrix::Zero(8000, 1), 8000}),
                    graphrun::Skip);
}
