#include "dsp/scaling.hpp"

namespace graphrun::dsp {

Matrix scaled_to_peak(MatrixRef frames, float peak) {
    // As one long column, since a loop over rows one number wide does not vectorise.
    Matrix scaled = frames;
    Eigen::Map<Eigen::ArrayXf> numbers(scaled.data(), scaled.size());
    if (const float largest = numbers.abs().maxCoeff(); largest > 0) {
        numbers = numbers / largest * peak;
    }
    return scaled;
}

void ColumnMoments::add(MatrixRef rows) {
    if (count_ == 0) {
        origin_ = rows.row(0).cast<double>();
        sum_ = squares_ = Eigen::RowVectorXd::Zero(rows.cols());
    }
    for (Index row = 0; row < rows.rows(); ++row) {
        for (Index column = 0; column < rows.cols(); ++column) {
            const double offset = rows(row, column) - origin_[column];
            sum_[column] += offset;
            squares_[column] += offset * offset;
        }
    }
    count_ += static_cast<double>(rows.rows());
}

Row ColumnMoments::mean() const { return (origin_ + sum_ / count_).cast<float>(); }

Row ColumnMoments::deviation() const {
    return (squares_.array() / count_ - (sum_.array() / count_).square())
        .max(0)
        .sqrt()
        .cast<float>();
}

Row ColumnMoments::inverse_deviation(float floor) const {
    constexpr float rounding = 1e-6F;
    constexpr float smallest = 1e-30F;
    const Row spread = deviation();
    const Row noise = (mean().array().abs() * rounding).max(std::max(floor, smallest));
    return (spread.array() > noise.array()).select(spread.array().inverse(), 0);
}

Matrix standardised(MatrixRef rows, MatrixRef mean, MatrixRef scale) {
    return (rows.array().rowwise() - mean.row(0).array()).rowwise() * scale.row(0).array();
}

Matrix zscore(MatrixRef frames) {
    ColumnMoments moments;
    moments.add(frames);
    return standardised(frames, moments.mean(), moments.inverse_deviation());
}

}  // namespace graphrun::dsp
