#include "evaluation/descriptives.hpp"
#include "evaluation/linear.hpp"
#include "evaluation/metrics.hpp"
#include "evaluation/svm.hpp"
#include "evaluation/voting.hpp"

GRAPHRUN_PLUGIN(registrar) {
    using namespace graphrun::evaluation;
    registrar.add<Linear, Svm, Voting, Metrics, EffectSize, Agreement>();
}
