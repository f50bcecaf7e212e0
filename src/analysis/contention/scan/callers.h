#pragma once

#include <map>

#include "analysis/contention/scan/evidence.h"

namespace amdmem::analysis {

// The call stacks behind the accesses to some lines: a further pass, if the recording has any.
class Callers {
 public:
  using Stack = std::vector<symbols::Place>;

  Callers(const LineScan& scan, const std::vector<LineId>& lines);

  // Who most often called the row's function, innermost first; empty if unknown.
  [[nodiscard]] std::span<const symbols::Place> of(LineId line, const AccessRow& row) const;
  // All the stacks that reach the row's bytes, and how often each does.
  void for_each_stack(LineId line, const AccessRow& row,
                      const std::function<void(const Stack&, uint64_t)>& visit) const;

  // A line, an offset, a width and an instruction.
  using Site = std::tuple<LineId, uint8_t, uint8_t, uint64_t>;

 private:
  struct Tally {
    std::vector<std::pair<uint32_t, uint64_t>> counts;  // by stack id, rising
    uint32_t commonest = 0;
  };

  std::vector<Stack> stacks_;  // sorted
  std::map<Site, Tally> tallies_;
};

// An instruction, and its callers as Callers::of() keeps them.
using CodeKey = std::tuple<const symbols::Mapping*, uint64_t, const symbols::Place*>;

}  // namespace amdmem::analysis
