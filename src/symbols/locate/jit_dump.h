#pragma once

#include <string>

#include "amdmem/base/file.h"

namespace amdmem::symbols {

// The functions that a jitdump file loads and moves, as the lines of a perf-PID.map. The file may
// be cut short, as it is while its runtime runs. Empty if it is no jitdump.
std::string jit_dump_as_map(const FileDescriptor& file);

}  // namespace amdmem::symbols
