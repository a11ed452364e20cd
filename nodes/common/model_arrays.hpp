#pragma once

#include <format>
#include <graphrun/value.hpp>

namespace graphrun::common {

/// A model's array, which must have this shape: neither the model file nor the data is trusted to
/// match the other.
inline MatrixView model_array(const Value& model, const std::string& name, Index rows, Index cols) {
    const auto found = model.arrays.find(name);
    if (found == model.arrays.end()) {
        throw std::runtime_error(std::format("the model has no array '{}'", name));
    }
    const Array& array = found->second;
    if (array.rows() != rows || array.cols() != cols) {
        throw std::runtime_error(
            std::format("this input does not suit the model: it needs '{}' to be {} x {}, and the "
                        "model's is {} x {}",
                        name, rows, cols, array.rows(), array.cols()));
    }
    return array.view();
}

}  // namespace graphrun::common
