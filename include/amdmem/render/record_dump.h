#pragma once

#include "amdmem/base/output.h"
#include "amdmem/perfdata/recording.h"

namespace amdmem::render {

// Every record in file order, laid out as perf report -D has it. The bytes of a record that is not
// wholly decoded are always shown.
void print_records(const perfdata::Recording& recording, bool with_bytes, Output& out);

}  // namespace amdmem::render
