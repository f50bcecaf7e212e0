#pragma once

#include <algorithm>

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

// One thing that the self-test has asked of one source.
struct Check {
  enum class Result { kPass, kFail, kSkipped };

  SourceKind source;
  std::string name;
  Result result;
  std::string seen;  // the figures, or why it was skipped
};

struct SelfTest {
  std::string version;
  std::vector<Check> checks;
  std::vector<std::string> warnings;  // of the recorder

  [[nodiscard]] size_t count(Check::Result result) const {
    return std::count_if(checks.begin(), checks.end(),
                         [&](const Check& check) { return check.result == result; });
  }
  [[nodiscard]] bool passed() const {
    return count(Check::Result::kPass) > 0 && count(Check::Result::kFail) == 0;
  }
};

// Goes by trying: it opens events and closes them again.
Diagnosis diagnose();

}  // namespace amdmem::record
