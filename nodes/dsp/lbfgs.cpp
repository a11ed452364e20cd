#include "dsp/lbfgs.hpp"

#include <deque>
#include <ranges>

namespace graphrun::dsp {
namespace {

using Vector = Eigen::VectorXd;

constexpr int max_iterations = 1000;
constexpr std::size_t remembered = 10;
constexpr int max_halvings = 25;
constexpr double sufficient_decrease = 1e-4;

struct Secant {
    Vector step;
    Vector gradient_change;
    double curvature;
    double weight = 0;
};

/// Nocedal's two-loop recursion.
Vector descent(std::deque<Secant>& history, Vector direction) {
    if (history.empty()) {
        return -direction / std::max(direction.norm(), 1.0);
    }
    for (Secant& secant : history | std::views::reverse) {
        secant.weight = secant.step.dot(direction) / secant.curvature;
        direction -= secant.weight * secant.gradient_change;
    }
    direction *= history.back().curvature / history.back().gradient_change.squaredNorm();
    for (const Secant& secant : history) {
        direction += (secant.weight - secant.gradient_change.dot(direction) / secant.curvature) *
                     secant.step;
    }
    return -direction;
}

}  // namespace

Vector minimise(const Objective& objective, Eigen::Index size, double tolerance) {
    Vector point = Vector::Zero(size);
    Vector gradient(size);
    Vector next_gradient(size);
    double value = objective(point, gradient);
    std::deque<Secant> history;
    for (int iteration = 0;
         iteration < max_iterations && gradient.cwiseAbs().maxCoeff() > tolerance; ++iteration) {
        Vector step = descent(history, gradient);
        double next = objective(point + step, next_gradient);
        for (int halvings = 0; !(next < value + sufficient_decrease * gradient.dot(step));
             ++halvings) {
            if (halvings == max_halvings) {
                return point;
            }
            step /= 2;
            next = objective(point + step, next_gradient);
        }
        if (const double curvature = step.dot(next_gradient - gradient); curvature > 0) {
            history.push_back({step, next_gradient - gradient, curvature});
        }
        if (history.size() > remembered) {
            history.pop_front();
        }
        point += step;
        value = next;
        gradient.swap(next_gradient);
    }
    return point;
}

}  // namespace graphrun::dsp
