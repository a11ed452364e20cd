#pragma once

#include <Eigen/Core>
#include <memory>
#include <span>
#include <utility>

namespace graphrun {

using Index = Eigen::Index;
using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using MatrixView = Eigen::Map<const Matrix>;

/// An immutable row-major float matrix. Copies and slices share their memory, which is freed by
/// the library that allocated it, so plugins may be built with other vector flags.
class Array {
public:
    Array() = default;

    template <class Derived>
    Array(const Eigen::DenseBase<Derived>& expression) : Array(Matrix(expression)) {}

    Array(Matrix&& matrix) : rows_(matrix.rows()), cols_(matrix.cols()) {
        const auto owner = std::make_shared<const Matrix>(std::move(matrix));
        data_ = {owner, owner->data()};
    }

    Array(std::shared_ptr<const float> data, Index rows, Index cols)
        : data_(std::move(data)), rows_(rows), cols_(cols) {}

    Index rows() const { return rows_; }
    Index cols() const { return cols_; }
    Index size() const { return rows_ * cols_; }
    const float* data() const { return data_.get(); }
    MatrixView view() const { return {data(), rows_, cols_}; }
    std::span<const float> flat() const { return {data(), static_cast<std::size_t>(size())}; }

    Array middle_rows(Index first, Index count) const {
        return {{data_, data() + first * cols_}, count, cols_};
    }

private:
    std::shared_ptr<const float> data_;
    Index rows_ = 0;
    Index cols_ = 0;
};

}  // namespace graphrun
