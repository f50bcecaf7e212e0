#pragma once

#include <set>
#include <span>

#include "amdmem/analysis/finding_report.h"
#include "amdmem/perfdata/watch_log.h"
#include "amdmem/x86/loop.h"

// What addresses say of how memory is walked. Nothing here knows a name.
namespace amdmem::analysis {

// Of an instruction's bursts.
struct Steps {
  std::optional<int64_t> stride;  // that most steps take
  bool is_blocked = false;        // it turns back after few of them
  bool is_scattered = false;      // few steps are the stride, or to somewhere near
};
Steps steps_of(std::span<const perfdata::Burst* const> bursts);

// The bytes that a loop uses within each step, counted from one instruction's address.
class UsedBytes {
 public:
  // The period is the stride, or a part of it where the loop is unrolled.
  UsedBytes(uint64_t stride, std::span<const x86::LoopAccess::Sibling> siblings);

  [[nodiscard]] uint64_t period() const { return period_; }
  [[nodiscard]] uint64_t within_period(int64_t distance) const;
  void add(int64_t distance, uint64_t size);
  [[nodiscard]] const std::set<uint64_t>& bytes() const { return bytes_; }
  // Over a thousand steps from `address`.
  [[nodiscard]] uint64_t lines_fetched(uint64_t address, uint32_t line_size) const;
  [[nodiscard]] bool is_sparse(uint64_t address, uint32_t line_size) const;

 private:
  uint64_t period_;
  std::set<uint64_t> bytes_;
};

inline constexpr uint64_t kStepsCounted = 1000;

// About how much memory some addresses are drawn from; less rather than more.
uint64_t span_of(std::vector<uint64_t> addresses, uint32_t line_size);

}  // namespace amdmem::analysis
