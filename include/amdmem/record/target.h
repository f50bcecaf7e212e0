#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace amdmem::record {

// What to watch: the command, unless anything else is given. Then the command only sets how long.
struct Target {
  std::vector<std::string> command;
  std::vector<uint32_t> pids, tids;
  std::vector<uint32_t> cpus;  // empty: all
  std::vector<std::string> cgroups;
  bool all_cpus = false;

  [[nodiscard]] bool is_only_command() const {
    return pids.empty() && tids.empty() && cpus.empty() && cgroups.empty() && !all_cpus;
  }
};

// How the command ended.
struct Ending {
  int status = 0;  // as a shell would give it
  int signal = 0;  // the one that killed it, if any
};

}  // namespace amdmem::record
