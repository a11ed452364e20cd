#include "dsp/scaling.hpp"

namespace graphrun::dsp {

Matrix scaled_to_peak(Samples samples, float peak) {
    const float largest = as_array(samples).abs().maxCoeff();
    Matrix scaled(samples.size(), 1);
    Eigen::Map<Eigen::ArrayXf>(scaled.data(), scaled.size()) =
        as_array(samples) / (largest > 0 ? largest : 1) * peak;
    return scaled;
}

void ColumnMoments::add(MatrixRef rows) {
    if (count_ == 0) {
        origin_ = rows.row(0).cast<double>();
        sum_ = squares_ = Eigen::RowVectorXd::Zero(rows.cols());
    }
    const Index columns = rows.cols();
    const double* __restrict origin = origin_.data();
    double* __restrict sum = sum_.data();
    double* __restrict squares = squares_.data();
    for (Index row = 0; row < rows.rows(); ++row) {
        const float* numbers = rows.row(row).data();
        for (Index column = 0; column < columns; ++column) {
            const double offset = numbers[column] - origin[column];
            sum[column] += offset;
            squares[column] += offset * offset;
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
