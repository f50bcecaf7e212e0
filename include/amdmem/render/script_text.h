#pragma once

#include "amdmem/analysis/script_fields.h"
#include "amdmem/analysis/session.h"
#include "amdmem/base/output.h"

namespace amdmem::render {

struct ScriptFormat {
  std::vector<analysis::ScriptEvent> events;
  bool nanoseconds = false;
  bool call_chains = true, inlined_frames = true, full_source_paths = false;
  size_t max_stack = SIZE_MAX;
  bool shows_progress = false;
};

// Samples in time order, as perf script prints them.
void print_script(analysis::Session& session, const ScriptFormat& format, Output& out);

struct RawSampleFormat {
  std::string separator;  // empty for aligned columns
  bool physical_addresses = false, page_sizes = false, hide_unresolved = false;
};

// As perf mem report -D.
void print_raw_samples(analysis::Session& session, const RawSampleFormat& format, Output& out);

}  // namespace amdmem::render
