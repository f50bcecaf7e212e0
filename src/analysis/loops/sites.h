#pragma once

#include "amdmem/analysis/cache_line.h"
#include "amdmem/analysis/session.h"
#include "amdmem/analysis/watch_log.h"

namespace amdmem::analysis {

// One instruction's samples in one process image.
struct AccessSite {
  struct Seen {
    uint64_t rank = 0;  // a hash, by which an even few are kept
    uint64_t address = 0, time = 0;

    auto operator<=>(const Seen&) const = default;
  };
  // Loads of some kind, and their cycles.
  struct Loads {
    uint64_t count = 0, latency = 0;
  };

  symbols::ImageId image = symbols::kUnknownImage;
  symbols::Place code;
  uint64_t samples = 0;  // its own, not those in which it is only a neighbour
  Loads all, missing, remote, walking;
  uint8_t width = 0;  // 0 if the source does not say
  bool is_locked = false;
  std::vector<Seen> seen;  // by rank; with those as a neighbour
  std::vector<const perfdata::Burst*> bursts;
};

struct Sites {
  std::vector<AccessSite> sites;  // by image and address
  uint64_t total_latency = 0;
};

// `log` must outlast the result.
Sites gather_sites(const Session& session, const WatchLog& log);

}  // namespace amdmem::analysis
