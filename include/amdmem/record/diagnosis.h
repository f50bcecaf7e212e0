#pragma once

#include "amdmem/record/recorder.h"

namespace amdmem::record {

struct Obstacle {
  std::string problem, fix;
};

// What this user can sample on this machine.
struct Diagnosis {
  pmu::Capabilities capabilities;
  std::string kernel_release;
  std::optional<DryRun> plain_record;  // nothing if even that fails
  bool has_counters = false, has_branch_stacks = false, has_watchpoints = false;
  std::vector<std::string> blind_spots;
  std::vector<Obstacle> obstacles;
};

// Goes by trying: it opens events and closes them again.
Diagnosis diagnose();

}  // namespace amdmem::record
