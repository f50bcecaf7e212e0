#pragma once

#include "amdmem/analysis/session.h"

namespace amdmem::analysis {

struct AnnotatedInstruction {
  uint64_t address = 0;  // as objdump shows it; without a symbol, the offset as in a report
  std::string text;
  symbols::SourceLine source;  // the user's own line, for code inlined from the standard library
  std::string source_text;     // empty if the source file cannot be read
  std::string inlined;         // the function that line is in, if it was inlined here
  std::string field;           // "Stats.hits"; empty if unknown
  uint64_t samples = 0, ticks = 0;          // shares go by the second; see Sample::ticks
  uint64_t latency = 0, timed_samples = 0;  // the sum of cycles, and the samples that have any
};

struct AnnotatedFunction {
  std::string name, object;
  uint64_t start = 0;  // in the first process that ran it
  uint64_t samples = 0, ticks = 0;
  std::vector<AnnotatedInstruction> instructions;
};

struct Annotation {
  uint64_t samples = 0, ticks = 0;           // of the whole recording, after filters
  std::vector<AnnotatedFunction> functions;  // most samples first
};

// For sources that have moved: a path loses its first `strip` directories, and gains `prefix`.
struct SourceRoot {
  std::string prefix;
  size_t strip = 0;
};

// The sampled functions that have one of `names`, with or without parameters and scope, or in which
// a sampled function of that name was inlined; every sampled function if there are no names. Code
// without a symbol goes by any of its addresses. Throws Error if there is none to show.
Annotation annotate(Session& session, const std::vector<std::string>& names,
                    const SourceRoot& root = {});
// From the first recording that has it.
Annotation annotate(const Sessions& sessions, const std::string& name);

}  // namespace amdmem::analysis
