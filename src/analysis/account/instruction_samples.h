#pragma once

#include <array>

#include "amdmem/analysis/locality.h"
#include "amdmem/analysis/session.h"
#include "amdmem/analysis/watch_log.h"

namespace amdmem::analysis {

// What the samples of some instructions add up to.
struct AccessTally {
  struct Part {
    uint64_t count = 0, latency = 0;  // the first is a sum of Sample::ticks

    Part& operator+=(const Part& other);
  };

  Part all;             // those blamed on the instructions; only loads have a latency
  uint64_t nearby = 0;  // ticks at no access, which landed beside them
  uint64_t taken = 0;   // how many samples `all` rests on
  Part addressless;
  Part loads, remote, walking;
  std::array<Part, 4> served;  // loads by CacheLevel, where the source says
  uint64_t on_small_pages = 0, on_huge_pages = 0;

  AccessTally& operator+=(const AccessTally& other);
};

struct SeenAddress {
  uint64_t tick = 0;  // a hash of its sample, by which an even few are kept
  uint64_t address = 0, time = 0;
  uint32_t tid = 0;
  symbols::ImageId image = symbols::kUnknownImage;

  auto operator<=>(const SeenAddress&) const = default;
};

// One instruction of a binary, in all the processes that run it.
struct SampledInstruction {
  using Key = std::pair<uint64_t, uint64_t>;  // the object, and the offset in it

  Key key;
  symbols::Place code;  // in one of them
  AccessTally tally;
  uint8_t width = 0;  // 0 if the source does not say
  bool is_locked = false;
  std::vector<SeenAddress> seen;  // by tick; with those beside another instruction's sample
  std::vector<const perfdata::Burst*> bursts;
};

struct InstructionSamples {
  std::vector<SampledInstruction> instructions;  // by key
  AccessTally total;
  // Samples and ticks, stored or not, that are at no access; or in code that could not be read.
  uint64_t elsewhere = 0, unread = 0;
  bool is_filtered = false;
};

// One pass, in memory that grows with the code and not with the file. `log` must outlast the
// result.
InstructionSamples gather_instructions(const Session& session, const WatchLog& log);

}  // namespace amdmem::analysis
