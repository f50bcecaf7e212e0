#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Small programs whose every access is known, for doctor --self-test.
namespace amdmem::record::known {

// They use only this memory, which lies below where any layout puts a heap or a library.
inline constexpr uint64_t kMemory = 0x50000000, kWalkBytes = 256 << 20;
// Each thread runs for this much CPU time.
inline constexpr double kSeconds = 0.5;

// What "loads" reads, "stores" writes, and "mixed" does both to. No shift or swap of bytes makes
// one into another.
struct Slot {
  uint64_t offset;
  uint8_t width;
};
inline constexpr Slot kSlots[] = {{0x10, 8}, {0x64, 4}, {0xba, 2}, {0xf3, 1}};

// Those three; "false-sharing", "true-sharing" and "padded", in which two threads add to counters
// from kMemory on; and "walk", which loads from random lines of kWalkBytes.
const std::vector<std::string>& workload_names();
// Throws Error.
void run_workload(std::string_view name);

// Two CPUs that this process may use, on different cores; fewer if there are none such.
std::vector<uint32_t> two_cores();

}  // namespace amdmem::record::known
