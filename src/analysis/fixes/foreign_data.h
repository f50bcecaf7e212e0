#pragma once

#include <optional>

#include "amdmem/analysis/cache_line.h"
#include "amdmem/analysis/owner.h"

namespace amdmem::analysis {

class Session;

// Nothing if any of what is fought over is the program's own.
std::optional<ForeignData> foreign_data_on(const CacheLine& line);

// Without call stacks, the program's code still says where it calls the library, if that is in
// only a few places.
void add_calls_from_code(ForeignData& foreign, Session& session);

}  // namespace amdmem::analysis
