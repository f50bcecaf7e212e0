#pragma once

#include <deque>

#include "amdmem/x86/loop.h"
#include "analysis/account/data_names.h"
#include "analysis/account/instruction_samples.h"

namespace amdmem::analysis {

// A sampled instruction of a hot function, and all that is known of it.
struct HotAccess {
  const SampledInstruction* sampled = nullptr;
  symbols::Place code;  // beside its function's start
  std::optional<x86::LoopAccess> loop;
  uint32_t width = 0;
  // The rest is only for one that has samples of its own.
  symbols::SourceFrame frame;
  symbols::Place address;  // one that it used; 0 if none is known
  DataName data;
};

struct HotFunction {
  symbols::Place start;
  std::string name;                         // empty if unknown
  bool is_runtime = false;                  // the C library's, or its like
  std::optional<x86::FunctionLoops> loops;  // if its code is at hand
  std::vector<HotAccess> accesses;

  [[nodiscard]] std::optional<x86::LoopAccess> follow(uint64_t instruction) const {
    return loops ? loops->follow(instruction) : std::nullopt;
  }
};

// The functions that have enough of the samples, or of the latency, to matter. Busiest first.
std::deque<HotFunction> study_hot_code(Session& session, const InstructionSamples& samples,
                                       DataNamer& namer);

}  // namespace amdmem::analysis
