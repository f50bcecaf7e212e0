#pragma once

#include "amdmem/analysis/session.h"

namespace amdmem::analysis {

// After dlclose, something else may be mapped where a library's data was. By mapping: 1 + the id of
// such a library if the mapping is its own or its .bss, else 0. Empty if that never happened.
std::vector<uint32_t> unloaded_file_of_each_mapping(const Session& session);

}  // namespace amdmem::analysis
