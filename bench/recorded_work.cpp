// Programs for recording.py to record: recorded_work compute|allocate. Prints the seconds taken.
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace {

uint64_t compute() {
  std::vector<uint64_t> table(2048, 1);
  uint64_t state = 1;
  for (uint64_t round = 0; round < 4'000'000'000; ++round) {
    state = state * 6364136223846793005 + 1442695040888963407;
    table[state >> 53] += state;
  }
  return table[7];
}

// Two million allocations, and little else.
uint64_t allocate() {
  std::map<uint64_t, std::string> names;
  for (uint64_t round = 0; round < 1'000'000; ++round) {
    const uint64_t key = round * 2654435761 % 5003;
    names.erase(key);
    names.emplace(key, std::string(40 + round % 100, 'x'));
  }
  return names.size();
}

}  // namespace

int main(int count, char** words) {
  const auto start = std::chrono::steady_clock::now();
  const uint64_t result = count > 1 && words[1] == std::string("allocate") ? allocate() : compute();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::printf("%f\n", taken.count());
  return result == 0;
}
