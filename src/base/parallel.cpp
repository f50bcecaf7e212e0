#include "amdmem/base/parallel.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <latch>
#include <mutex>

#include <thread>
#include <vector>

namespace amdmem {

namespace {

// In a virtual machine, a new thread often queues behind its parent for tens of milliseconds while
// other CPUs idle. With no other CPU the call fails, which is as good.
void move_off_this_cpu(std::jthread& thread) {
  cpu_set_t others;
  if (sched_getaffinity(0, sizeof others, &others) != 0) return;
  CPU_CLR(sched_getcpu(), &others);
  pthread_setaffinity_np(thread.native_handle(), sizeof others, &others);
}

}  // namespace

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
    // Moving a thread that has ended would move the caller.
    std::latch all_moved(1);
    const size_t worker_count = std::min<size_t>(jobs, count);
    std::vector<std::jthread> helpers;
    helpers.reserve(worker_count);
    try {
      for (unsigned worker = 1; worker < worker_count; ++worker) {
        move_off_this_cpu(helpers.emplace_back([&, worker] {
          work(worker);
          all_moved.wait();
        }));
      }
    } catch (const std::exception&) {
      // At the limit on threads or memory, those that started share the work.
    }
    all_moved.count_down();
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
