#pragma once

#include <map>
#include <vector>

#include "amdmem/base/diagnostics.h"
#include "amdmem/base/file.h"
#include "amdmem/perfdata/features.h"

namespace amdmem::record {

// A runtime names its generated code in /tmp/perf-PID.map, perhaps only as it exits. That may be a
// container's /tmp and a container's pid, and the next process with that pid overwrites it.
class JitMaps {
 public:
  // Call for a running process that has code without a file.
  void watch(uint32_t pid);
  // Puts each map in the build-id cache under a hash of its text, and returns the entries that
  // lead a reader to them.
  [[nodiscard]] std::vector<perfdata::BuildIdEntry> add_to_cache(Diagnostics& diagnostics) const;

 private:
  struct Place {
    FileDescriptor directory;
    std::string name;
    time_t process_start = 0;
  };

  std::map<uint32_t, Place> places_;
};

}  // namespace amdmem::record
