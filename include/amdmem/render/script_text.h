#pragma once

#include "amdmem/analysis/named_sample.h"
#include "amdmem/analysis/script_fields.h"
#include "amdmem/base/output.h"

namespace amdmem::render {

struct ScriptFormat {
  std::vector<analysis::ScriptEvent> events;
  bool nanoseconds = false;
  bool call_chains = true, inlined_frames = true, full_source_paths = false;
  size_t max_stack = SIZE_MAX;
};

// These print the samples of stream_samples(). Their arguments must outlast the result.

// As perf script.
analysis::SinkMaker script_lines(const ScriptFormat& format, Output& out);

struct RawSampleFormat {
  std::string separator;  // empty for aligned columns
  bool physical_addresses = false, page_sizes = false, hide_unresolved = false;
};

// As perf mem report -D. The headings are printed at once.
analysis::SinkMaker raw_sample_lines(const RawSampleFormat& format, Output& out);

}  // namespace amdmem::render
