#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <graphrun/testing.hpp>

#include "velocity.hpp"

using graphrun::Matrix;

TEST_CASE("velocity subtracts the frame `lag` earlier") {
    const auto node = graphrun::testing::harness<Velocity>("{lag: 2}");
    const graphrun::Segment squares{Matrix{{0.0F}, {1.0F}, {4.0F}, {9.0F}}, 100};
    CHECK(node(squares).frames.view() == Matrix{{4.0F}, {8.0F}});
    CHECK_THROWS_AS(node({Matrix::Zero(2, 1), 100}), graphrun::Skip);
}
