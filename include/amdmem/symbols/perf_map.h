#pragma once

#include <ctime>
#include <optional>
#include <string>

#include "amdmem/base/file.h"

namespace amdmem::symbols {

// For a path that the workload controls. It could point the name at a file that only amdmem's user
// may read, so a link, symbolic or hard, is not opened.
FileDescriptor open_unless_linked(const std::string& path);

struct PerfMap {
  std::string text;
  time_t modified = 0;
};
// Nothing for a link.
std::optional<PerfMap> read_perf_map(const std::string& path);

}  // namespace amdmem::symbols
