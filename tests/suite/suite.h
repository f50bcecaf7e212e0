// What the verdict suite's programs share. Each program starts with its known answer:
//   verdict: what the worst finding must be, or "none"
//   names:   words that the line's object, type and fields must include
//   record:  options for amdmem record, if any

#pragma once

#include <sched.h>
#include <time.h>

#include <atomic>
#include <thread>

inline double seconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

// Moves the calling thread to the nth CPU that it may use.
inline void pin(int nth) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed) || nth-- > 0) continue;
    CPU_ZERO(&allowed);
    CPU_SET(cpu, &allowed);
    sched_setaffinity(0, sizeof allowed, &allowed);
    return;
  }
}

// Keeps the compiler from holding memory in registers across a loop's iterations.
#define BARRIER() asm volatile("" ::: "memory")

constexpr double kRunSeconds = 0.3;
constexpr int kBatch = 20000;

// Repeats the statement that follows for some seconds.
#define FOR_SECONDS(length)                                 \
  for (double end = seconds() + (length); seconds() < end;) \
    for (int i = 0; i < kBatch; ++i)
#define FOR_A_WHILE FOR_SECONDS(kRunSeconds)

template <class First, class Second>
void run_pair(First first, Second second, int second_cpu = 1) {
  std::thread a([&] {
    pin(0);
    first();
  });
  std::thread b([&] {
    pin(second_cpu);
    second();
  });
  a.join();
  b.join();
}

// Calls work(0) and work(1), each on a CPU of its own.
template <class Work>
void run_both(Work work) {
  run_pair([&] { work(0); }, [&] { work(1); });
}
