#pragma once

#include <cstddef>
#include <functional>

namespace amdmem {

// For what workers keep side by side, so that they share no cache line, nor a prefetched pair.
inline constexpr size_t kWorkerAlignment = 128;

// The CPUs that this process may run on.
unsigned default_jobs();

// Calls task(index, worker) for each index below `count`, started in rising order, with
// `worker` below `jobs`. If tasks throw, the lowest index's exception is rethrown, so that
// errors do not depend on the thread count.
void parallel_for(size_t count, unsigned jobs,
                  const std::function<void(size_t index, unsigned worker)>& task);

// As parallel_for, and each worker follows its task with finish(index, worker). The finishing
// calls run one at a time in index order.
void parallel_in_order(size_t count, unsigned jobs,
                       const std::function<void(size_t index, unsigned worker)>& task,
                       const std::function<void(size_t index, unsigned worker)>& finish);

}  // namespace amdmem
