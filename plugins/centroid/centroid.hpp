#pragma once

#include <graphrun/node.hpp>

/// A nearest-centroid classifier: about the simplest model that can be trained.
struct Centroid {
    float sharpness = 10;

    static void describe(graphrun::Description<Centroid>& node) {
        node.type("centroid").cheap();
        node.help(
            "Gives a session the class whose mean it is nearest, in units of each number's "
            "spread.");
        node.input("data", graphrun::types::segments)
            .help("Segments of one size, such as correlation matrices.");
        node.input("split", graphrun::types::split);
        node.param("sharpness", &Centroid::sharpness)
            .above(0)
            .help("Probabilities fall as exp(-sharpness x mean squared distance).");
    }

    graphrun::Value fit(graphrun::Examples train, graphrun::Examples /*validation*/,
                        const graphrun::Context& context) const {
        constexpr float least_variance = 1e-10F;
        graphrun::Matrix sessions(train.size(),
                                  train.front().first().segments.front().frames.size());
        graphrun::Matrix membership =
            graphrun::Matrix::Zero(std::ssize(context.classes), sessions.rows());
        for (graphrun::Index i = 0; i < sessions.rows(); ++i) {
            sessions.row(i) = mean_segment(train[i].first(), sessions.cols());
            membership(train[i].item.label, i) = 1;
        }
        membership.array().colwise() /= membership.rowwise().sum().array().eval();
        const Eigen::RowVectorXf variance =
            (sessions.rowwise() - sessions.colwise().mean()).array().square().colwise().mean();
        graphrun::Value model;
        model.arrays["centres"] = membership * sessions;
        model.arrays["weights"] =
            (variance.array() > least_variance).select(variance.array().inverse(), 0);
        return model;
    }

    graphrun::Value apply(const graphrun::Model& model, const graphrun::Value& item) const {
        const auto centres = model.value().arrays.at("centres").view();
        const auto weights = model.value().arrays.at("weights").view().row(0).array();
        const Eigen::ArrayXf distances =
            ((centres.rowwise() - mean_segment(item, centres.cols())).array().square().rowwise() *
             weights)
                .rowwise()
                .mean();
        const Eigen::ArrayXf closeness = (sharpness * (distances.minCoeff() - distances)).exp();
        graphrun::Value prediction;
        prediction.arrays[graphrun::session_probabilities] =
            (closeness / closeness.sum()).transpose();
        return prediction;
    }

private:
    static Eigen::RowVectorXf mean_segment(const graphrun::Value& item, graphrun::Index size) {
        Eigen::RowVectorXf sum = Eigen::RowVectorXf::Zero(size);
        for (const graphrun::Segment& segment : item.segments) {
            if (segment.frames.size() != size) {
                throw std::runtime_error("its segments must all have one size");
            }
            sum += graphrun::MatrixView(segment.frames.data(), 1, size);
        }
        return sum / static_cast<float>(item.segments.size());
    }
};
