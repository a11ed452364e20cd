#pragma once

#include "dsp/matrix.hpp"

namespace graphrun::dsp {

/// As a column. Silence stays silence.
Matrix scaled_to_peak(Samples samples, float peak);

/// Means and population deviations of columns, gathered block by block in double precision.
class ColumnMoments {
public:
    void add(MatrixRef rows);

    Row mean() const;
    Row deviation() const;
    /// 1 / deviation, or 0 for a column that varies by no more than `floor` or by rounding alone.
    Row inverse_deviation(float floor = 0) const;

private:
    /// Sums are taken around the first row, so that a large mean does not swamp the variance.
    Eigen::RowVectorXd origin_;
    Eigen::RowVectorXd sum_;
    Eigen::RowVectorXd squares_;
    double count_ = 0;
};

/// (rows - mean) * scale, by column.
Matrix standardised(MatrixRef rows, MatrixRef mean, MatrixRef scale);

/// Each column to mean 0 and deviation 1; a constant column becomes zeros.
Matrix zscore(MatrixRef frames);

}  // namespace graphrun::dsp
