#pragma once

#include <cstddef>
#include <functional>

namespace graphrun {

/// Calls `body(0..count-1)` on the run's threads, in any order. While it waits, the calling thread
/// takes no unrelated work, so thread-local state and held locks are safe. Every call runs in the
/// caller's floating-point mode.
void parallel_for(std::ptrdiff_t count, const std::function<void(std::ptrdiff_t)>& body);

/// Calls `body(first, size)` for consecutive chunks of 0..count-1. Chunks do not depend on the
/// number of threads, so sums taken chunk by chunk are reproducible.
void parallel_chunks(std::ptrdiff_t count, std::ptrdiff_t chunk_size,
                     const std::function<void(std::ptrdiff_t, std::ptrdiff_t)>& body);

}  // namespace graphrun
