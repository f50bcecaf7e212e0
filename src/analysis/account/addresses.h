#pragma once

#include <optional>
#include <set>
#include <span>

#include "amdmem/perfdata/watch_log.h"
#include "amdmem/x86/loop.h"

// What addresses say of how memory is walked. Nothing here knows a name.
namespace amdmem::analysis {

uint64_t magnitude(int64_t step);

// What bursts show of the steps from one address to the next.
struct Steps {
  std::optional<int64_t> stride;   // that most take
  uint64_t strides_to_return = 0;  // where it was seen to turn back: how many it had taken
  uint64_t usual_length = 0;       // the median
  bool is_scattered = false;       // many lead far from any recent address
  bool jumps_about = false;        // some do, each by another distance
  bool halves = false;             // as in a binary search
};
// Nothing if there are too few.
std::optional<Steps> steps_of(std::span<const perfdata::Burst* const> bursts);

// What one thread's ticks show of its order, by how far each lies from the last.
enum class Drift { kUnclear, kOneWay, kNone };
// Times and addresses.
Drift drift_of(std::vector<std::pair<uint64_t, uint64_t>> ticks);

// How much memory some addresses are drawn from.
struct Footprint {
  uint64_t extent = 0;  // bytes, without the wide gaps between its parts
  uint64_t lines = 0, pages = 0;
};
inline constexpr uint64_t kSmallPageSize = 4096;
// A gap of up to a few `step`s is within one object.
Footprint footprint_of(std::vector<uint64_t> addresses, uint32_t line_size, uint64_t step = 0);

// The bytes that a loop uses within each step, counted from one instruction's address.
class UsedBytes {
 public:
  // The period is the stride, or a part of it where the loop is unrolled: a multiple of
  // `element_size`, if that is not 0.
  UsedBytes(uint64_t stride, std::span<const x86::LoopAccess::Sibling> siblings,
            uint64_t element_size = 0);

  [[nodiscard]] uint64_t period() const { return period_; }
  void add(int64_t distance, uint64_t size);
  [[nodiscard]] const std::set<uint64_t>& bytes() const { return bytes_; }
  // Over a thousand steps from `address`.
  [[nodiscard]] uint64_t lines_fetched(uint64_t address, uint32_t line_size) const;
  // Of the bytes fetched.
  [[nodiscard]] double share_used(uint64_t address, uint32_t line_size) const;

 private:
  uint64_t period_;
  std::set<uint64_t> bytes_;
};

inline constexpr uint64_t kStepsCounted = 1000;

}  // namespace amdmem::analysis
