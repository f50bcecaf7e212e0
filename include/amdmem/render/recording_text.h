#pragma once

#include "amdmem/analysis/recording_facts.h"
#include "amdmem/base/output.h"

namespace amdmem::render {

// As perf report --header and --stats.
void print_header(const std::vector<analysis::Fact>& facts, Output& out);
void print_record_counts(const analysis::RecordCounts& counts, Output& out);

}  // namespace amdmem::render
