#pragma once

#include <Eigen/Core>
#include <span>

/// Pure functions on arrays. Nothing here knows of the engine, or starts a thread.
namespace graphrun::dsp {

using Index = Eigen::Index;
using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using MatrixRef = const Eigen::Ref<const Matrix>&;
using Row = Eigen::RowVectorXf;
using Samples = std::span<const float>;

/// Short transforms vectorise best across frames, so a tile holds one frame in each column.
inline constexpr Index tile_width = 16;
using Tile = Eigen::Matrix<float, Eigen::Dynamic, tile_width, Eigen::RowMajor>;

inline Eigen::Map<const Eigen::ArrayXf> as_array(Samples samples) {
    return {samples.data(), std::ssize(samples)};
}

inline Samples flat(const Matrix& matrix) {
    return {matrix.data(), static_cast<std::size_t>(matrix.size())};
}

inline Index ceil_div(Index count, Index divisor) { return (count + divisor - 1) / divisor; }

}  // namespace graphrun::dsp
