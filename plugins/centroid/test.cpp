#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <graphrun/testing.hpp>

#include "centroid.hpp"

namespace {

graphrun::Value point(float x) { return {.segments = {{graphrun::Matrix{{x, 7.0F}}}}}; }

}  // namespace

TEST_CASE("the boundary is halfway between the classes' means, whatever their sizes") {
    using graphrun::testing::inputs;
    auto node = graphrun::testing::harness<Centroid>();
    node.context.classes = {"low", "high"};
    const graphrun::Value model =
        node.fit(std::vector{inputs(point(0), {.label = 0}), inputs(point(2), {.label = 0}),
                             inputs(point(5), {.label = 1})});
    const auto p_high = [&](float x) {
        return node.apply(model, point(x)).arrays.at(graphrun::session_probabilities).view()(0, 1);
    };
    CHECK(p_high(3) == doctest::Approx(0.5));
    CHECK(p_high(4) > 0.9);
}
