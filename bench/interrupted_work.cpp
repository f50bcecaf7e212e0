// interrupted_work THREADS: threads that share a line falsely, for five seconds. Prints the CPU
// seconds that they had for each second in which they were not held up. Unlike the time for a fixed
// amount of work, that does not follow the machine's drifting speed.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

alignas(64) std::atomic<long> counts[8];

// An iteration takes a fraction of a microsecond, and any interrupt or trap more than one.
Clock::duration work(size_t id, Clock::time_point end) {
  Clock::duration running{};
  for (auto before = Clock::now(), now = before; now < end; before = now) {
    ++counts[id % std::size(counts)];
    now = Clock::now();
    if (now - before < 1us) running += now - before;
  }
  return running;
}

}  // namespace

int main(int count, char** words) {
  const size_t thread_count = count > 1 ? std::strtoul(words[1], nullptr, 10) : 2;
  constexpr auto kLength = 5s;
  const auto start = Clock::now() + 100ms;
  std::atomic<Clock::rep> running = 0;
  {
    std::vector<std::jthread> threads;
    for (size_t id = 0; id < thread_count; ++id) {
      threads.emplace_back([&, id] {
        std::this_thread::sleep_until(start);
        running += work(id, start + kLength).count();
      });
    }
  }
  const auto cpus = double(std::min<size_t>(thread_count, std::thread::hardware_concurrency()));
  std::printf("%f\n", cpus * double(Clock::duration(kLength).count()) / double(running));
}
