#pragma once

#include "amdmem/analysis/named_sample.h"
#include "amdmem/analysis/stack_profile.h"
#include "amdmem/base/output.h"

namespace amdmem::render {

// A gzipped profile.proto.
void write_pprof(const analysis::StackProfile& profile, Output& out);

// "comm;outer;inner COUNT" lines, which count samples or else weight.
void write_folded(const analysis::StackProfile& profile, bool by_weight, Output& out);

// RFC 4180: the header, then a row for each sample that stream_samples() gives to csv_rows().
void write_csv_header(bool with_types, Output& out);
analysis::SinkMaker csv_rows(const analysis::Session& session, bool with_types, Output& out);

}  // namespace amdmem::render
