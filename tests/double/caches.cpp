#include <algorithm>
#include <map>
#include <random>

#include "double.h"

// Only sampled accesses are seen, so each stands for a stream of its like around that time.
namespace kernel_double {
namespace {

constexpr uint64_t kLineBytes = 64, kStreamNanoseconds = 5'000'000;
// How many of a core's sampled accesses a line outlasts in each of its caches.
constexpr uint64_t kL1Reach = 256, kL2Reach = 2048;
constexpr uint64_t kLatencies[] = {0, 14, 70, 250, 330};  // by Origin

struct Copy {
  uint64_t last_use = 0, written_at = 0;  // a count of the core's accesses, and a time
};

struct Line {
  std::map<int, Copy> copies;  // by CPU
  int owner = -1;              // of the modified copy
};

struct Machine {
  std::map<std::pair<uint32_t, uint64_t>, Line> lines;
  std::map<int, uint64_t> accesses;
  std::minstd_rand chance;
};

// The core that has most likely taken the line since `cpu` last had it, or -1.
int taker(const Line& line, int cpu, uint64_t time, Machine& machine) {
  for (const auto& [other, copy] : line.copies) {
    const uint64_t apart = std::max(time, copy.written_at) - std::min(time, copy.written_at);
    if (other != cpu && apart < kStreamNanoseconds) return machine.chance() % 2 == 0 ? other : -1;
  }
  return line.owner != cpu ? line.owner : -1;
}

}  // namespace

void pass_through_caches(Op& op, uint32_t pid, int cpu, uint64_t time) {
  // Never destroyed, since the pump outlives main.
  static Machine& machine = *new Machine;
  Line& line = machine.lines[{pid, op.address / kLineBytes}];
  const int complex = std::max(number("DOUBLE_COMPLEX"), 1);
  const int other = taker(line, cpu, time, machine);
  const bool had_it = line.copies.contains(cpu);
  Copy& copy = line.copies[cpu];
  const uint64_t age = ++machine.accesses[cpu] - copy.last_use;
  if (other >= 0) {
    op.origin = other / complex == cpu / complex ? Origin::kOwnComplex : Origin::kOtherComplex;
    op.was_modified = true;
  } else if (!had_it) {
    op.origin = Origin::kDram;
  } else {
    op.origin = age < kL1Reach ? Origin::kL1 : age < kL2Reach ? Origin::kL2 : Origin::kOwnComplex;
    // The bit says only that the line was modified, even if by this core.
    op.was_modified = line.owner == cpu;
  }
  op.latency = kLatencies[static_cast<int>(op.origin)];
  copy.last_use += age;
  if (op.store) copy.written_at = time;
  if (op.store || other >= 0) line.owner = op.store ? cpu : -1;
}

}  // namespace kernel_double
