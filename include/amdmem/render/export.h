#pragma once

#include "amdmem/analysis/stack_profile.h"
#include "amdmem/base/output.h"

namespace amdmem::render {

// A gzipped profile.proto.
void write_pprof(const analysis::StackProfile& profile, Output& out);

// "comm;outer;inner COUNT" lines, which count samples or else weight.
void write_folded(const analysis::StackProfile& profile, bool by_weight, Output& out);

// RFC 4180, with a row for each sample: each recording in turn, in time order.
void write_csv(const analysis::Sessions& sessions, bool with_types, bool shows_progress,
               Output& out);

}  // namespace amdmem::render
