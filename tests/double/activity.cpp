// Things for the recorder's tests to sample: activity MODE SECONDS [COUNT]. It prints its pid and
// its counters' address, and goes on until it has used SECONDS of CPU time.
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string_view>
#include <thread>
#include <vector>

struct Counters {
  std::atomic<long> locked;
  volatile int stored;
  volatile short loaded;
};
alignas(64) Counters counters;

double cpu_seconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

[[gnu::noinline]] void touch_counters() {
  for (int round = 0; round < 20000; ++round) {
    counters.locked.fetch_add(1);
    for (int more = 0; more < 4; ++more) counters.stored = counters.loaded;
  }
}

[[gnu::noinline]] void work(double seconds, clockid_t clock = CLOCK_PROCESS_CPUTIME_ID) {
  while (cpu_seconds(clock) < seconds) touch_counters();
}

// A busy machine might otherwise run them all on one CPU.
void move_to_cpu_of_thread(int index) {
  cpu_set_t allowed, own;
  sched_getaffinity(0, sizeof allowed, &allowed);
  CPU_ZERO(&own);
  for (int cpu = 0, place = index % CPU_COUNT(&allowed); CPU_COUNT(&own) == 0; ++cpu) {
    if (CPU_ISSET(cpu, &allowed) && place-- == 0) CPU_SET(cpu, &own);
  }
  sched_setaffinity(0, sizeof own, &own);
}

void in_threads(int count, double seconds, clockid_t clock) {
  std::vector<std::thread> threads;
  for (int made = 0; made < count; ++made) {
    threads.emplace_back([=] {
      move_to_cpu_of_thread(made);
      work(seconds, clock);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void in_children(int count, double seconds) {
  for (int made = 0; made < count; ++made) {
    if (fork() == 0) {
      work(seconds);
      _exit(0);
    }
    if (made >= 8) wait(nullptr);
  }
  while (wait(nullptr) > 0) {
  }
}

int main(int count, char** words) {
  if (count < 3) return 2;
  const std::string_view mode = words[1];
  const double seconds = std::atof(words[2]);
  const int many = count > 3 ? std::atoi(words[3]) : 2;
  // Where the kernel double's made-up addresses lie.
  if (mmap(reinterpret_cast<void*>(0x10000000), 0x10000, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED) {
    return 1;
  }
  if (mode == "idle-threads" || mode == "new-threads") {
    for (int made = 0; made < many; ++made) std::thread(pause).detach();
  }
  std::printf("%d %p\n", getpid(), static_cast<void*>(&counters));
  std::fflush(stdout);

  if (mode == "threads") in_threads(many, seconds, CLOCK_PROCESS_CPUTIME_ID);
  if (mode == "each-thread") in_threads(many, seconds, CLOCK_THREAD_CPUTIME_ID);
  if (mode == "each-child") in_children(many, seconds);
  if (mode == "alone" || mode == "idle-threads") work(seconds);
  while (mode == "new-threads" && cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) < seconds) {
    in_threads(2, 0.01, CLOCK_THREAD_CPUTIME_ID);
  }
}
