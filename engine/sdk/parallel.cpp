#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <graphrun/parallel.hpp>

namespace graphrun {

void parallel_for(std::ptrdiff_t count, const std::function<void(std::ptrdiff_t)>& body) {
    if (count == 1) {
        body(0);
        return;
    }
    tbb::task_group_context context(tbb::task_group_context::isolated,
                                    tbb::task_group_context::fp_settings);
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(std::ptrdiff_t{0}, count, body, context); });
}

void parallel_chunks(std::ptrdiff_t count, std::ptrdiff_t chunk_size,
                     const std::function<void(std::ptrdiff_t, std::ptrdiff_t)>& body) {
    parallel_for((count + chunk_size - 1) / chunk_size, [&](std::ptrdiff_t chunk) {
        body(chunk * chunk_size, std::min(chunk_size, count - chunk * chunk_size));
    });
}

}  // namespace graphrun
