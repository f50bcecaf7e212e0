#pragma once

#include "record/tasks/binaries.h"
#include "record/tasks/process_table.h"

namespace amdmem::record {

// Some servers copy their code to anonymous memory at the same address, to have it on huge pages.
// If the executable mapping `map` is such a copy, this is the mapping of the file that it replaced.
std::optional<perfdata::MmapRecord> origin_of_moved_text(const perfdata::MmapRecord& map,
                                                         const ProcessTable& processes,
                                                         Binaries& binaries);

}  // namespace amdmem::record
