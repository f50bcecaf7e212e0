#include "amdmem/base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace amdmem {

unsigned default_jobs() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

void parallel_for(size_t count, unsigned jobs, const std::function<void(size_t, unsigned)>& task) {
  std::atomic<size_t> next{0};
  std::mutex failure_mutex;
  size_t failed_index = count;
  std::exception_ptr failure;
  const auto work = [&](unsigned worker) {
    for (size_t index = next++; index < count; index = next++) {
      try {
        task(index, worker);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(failure_mutex);
        if (index < failed_index) {
          failed_index = index;
          failure = std::current_exception();
        }
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    try {
      for (unsigned worker = 1; worker < std::min<size_t>(jobs, count); ++worker) {
        helpers.emplace_back(work, worker);
      }
    } catch (const std::system_error&) {
      // At the limit on threads, those that started share the work.
    }
    work(0);
  }
  if (failure) std::rethrow_exception(failure);
}

void parallel_in_order(size_t count, unsigned jobs,
                       const std::function<void(size_t, unsigned)>& task,
                       const std::function<void(size_t, unsigned)>& finish) {
  std::mutex mutex;
  std::condition_variable turn_changed;
  size_t turn = 0;
  bool failed = false;
  parallel_for(count, jobs, [&](size_t index, unsigned worker) {
    std::exception_ptr failure;
    try {
      task(index, worker);
    } catch (...) {
      failure = std::current_exception();
    }
    std::unique_lock lock(mutex);
    turn_changed.wait(lock, [&] { return turn == index; });
    ++turn;
    turn_changed.notify_all();
    if (failed) return;
    failed = true;
    if (failure) std::rethrow_exception(failure);
    finish(index, worker);
    failed = false;
  });
}

}  // namespace amdmem
