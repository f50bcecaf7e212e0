#pragma once

#include "analysis/loops/data_names.h"
#include "analysis/loops/patterns.h"
#include "analysis/loops/sites.h"

namespace amdmem::analysis {

// An instruction with enough samples to matter, and all that is known of it.
struct HotSite {
  const AccessSite* site = nullptr;
  uint32_t width = 0;
  uint64_t address = 0;                 // one that it used; 0 if none is known
  DataName data;                        // of that address
  std::optional<x86::LoopAccess> loop;  // at the process's addresses
  DataName link;                        // what loop->link loads
  Steps steps;

  // As its bursts show it, else as its code does; 0 if it has none.
  [[nodiscard]] uint64_t stride() const;
};

// `time_samples` is what a share is of. In the order of `sites`.
std::vector<HotSite> find_hot_sites(Session& session, const Sites& sites, uint64_t time_samples);

}  // namespace amdmem::analysis
