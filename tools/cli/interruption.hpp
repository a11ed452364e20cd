#pragma once

#include <atomic>
#include <string_view>

namespace graphrun::cli {

inline constexpr int interrupted_status = 130;
inline constexpr std::string_view interrupted_message =
    "\nInterrupted. Finished work is in the cache: run the same command again to resume.\n";

/// Ctrl-C and SIGTERM set the returned flag, so that trainings can save their state. If the
/// program has not ended shortly afterwards it is ended, which the cache is built to survive.
const std::atomic<bool>& stop_on_signals();

}  // namespace graphrun::cli
