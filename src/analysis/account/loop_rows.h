#pragma once

#include "amdmem/analysis/account.h"
#include "analysis/account/addresses.h"
#include "analysis/account/hot_code.h"

namespace amdmem::analysis {

// How a row goes through its memory.
struct Walk {
  Pattern pattern = Pattern::kUnknown;  // whatever its size
  std::optional<Steps> steps;
  bool is_order_known = false;    // by bursts, by a constant stride, or by the loads' latency
  std::optional<UsedBytes> used;  // if it has a stride; the period is that of the source's loop
  uint64_t copies = 1;            // of the source's loop in one pass of the machine's
  uint64_t trips = 0;             // steps before it turns back, where that was seen
  uint64_t address = 0;           // that `used` counts from
  uint64_t bytes = 0;             // that it covers in one process; 0 if unknown
  Footprint footprint;            // of one thread, whose core has caches of its own
};

// A row of the account, with all that explaining it takes.
struct LoopRow {
  const HotFunction* function = nullptr;
  std::vector<const HotAccess*> accesses;  // busiest first
  AccessTally tally;
  DataName data;
  std::optional<size_t> contention;  // the finding
  Walk walk;

  [[nodiscard]] const HotAccess& lead() const { return *accesses.front(); }
  [[nodiscard]] const x86::LoopAccess* loop() const {
    return lead().loop ? &*lead().loop : nullptr;
  }
  [[nodiscard]] bool is_in_same_loop(const LoopRow& other) const {
    return function == other.function && loop() != nullptr && other.loop() != nullptr &&
           loop()->loop == other.loop()->loop;
  }
};

// Unrolled and vectorised copies of an access, and all accesses of one loop to one object, make one
// row. `contention` has the finding, if any, of each of the function's accesses.
std::vector<LoopRow> rows_of(const HotFunction& function,
                             std::span<const std::optional<size_t>> contention);

Drift drift_of_row(const LoopRow& row, uint32_t line_size);
Walk walk_of(const LoopRow& row, uint32_t line_size);

}  // namespace amdmem::analysis
