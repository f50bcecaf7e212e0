#pragma once

#include <string>
#include <vector>

#include "amdmem/analysis/session.h"

namespace amdmem::analysis {

// Samples summed by call stack, for other tools to read. Code goes by its place in its binary,
// never by its address in a process, so several recordings add up. Names are printable.
struct StackProfile {
  struct Object {
    std::string name, path, build_id;  // the id in hexadecimal, or empty
  };
  struct Frame {
    uint32_t object = 0;
    uint64_t offset = 0;
    std::string function, file;  // empty if unknown
    uint32_t line = 0;
  };
  // What tells samples of one stack apart.
  struct Tags {
    std::string event, comm, op, level, snoop, data;  // `data` is a variable or a kind of memory

    auto operator<=>(const Tags&) const = default;
  };
  struct Stack {
    uint32_t tags = 0;
    std::vector<uint32_t> frames;  // innermost first
    uint64_t samples = 0, weight = 0;
    uint64_t ticks = 0;  // see Sample::ticks
  };

  std::vector<Object> objects;
  uint32_t program = 0;  // the object whose processes have the most samples; 0 if unknown
  std::vector<Frame> frames;
  std::vector<Tags> tags;
  std::vector<Stack> stacks;
  // If so, a sample's weight is its latency and at least 1, as in a report; else its period.
  bool weighs_latency = false;
  uint64_t duration = 0;  // of all the recordings, in nanoseconds
};

// The result is the same for any number of jobs.
StackProfile build_stack_profile(const Sessions& sessions, bool with_source_lines);

}  // namespace amdmem::analysis
