#pragma once

#include <graphrun/context.hpp>
#include <graphrun/inputs.hpp>

#include "learning/settings.hpp"

namespace graphrun::learning {

/// Fits the network of `dsp::run_compact_network`, by smooth-L1 loss after the Kalman smoother.
Value train_inversion(const InversionSettings& settings, Examples train, const Context& context);

}  // namespace graphrun::learning
