#pragma once

#include <graphrun/array.hpp>

/// What `metrics` gathers for the report: the array "rows", one row a prediction, with these
/// columns and then the probabilities. Its texts name the "sessions" and "classes".
namespace graphrun::common::prediction_rows {

enum Column : std::uint8_t {
    input,  ///< Which of the node's wires.
    repeat,
    fold,
    session,
    segment,  ///< -1 for the whole session.
    role,
    label,
    first_probability,
};

}  // namespace graphrun::common::prediction_rows
