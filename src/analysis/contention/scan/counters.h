#pragma once

#include "amdmem/analysis/perf_c2c.h"
#include "amdmem/perfdata/sample.h"

namespace amdmem::analysis {

// The counters that one sample adds to, a bit each.
using CounterSet = uint32_t;
constexpr CounterSet bit_of(Counter counter) { return CounterSet{1} << static_cast<int>(counter); }

// Leaves out kUnmapped, which takes the address spaces to know.
CounterSet counters_of(const perfdata::Sample& sample);
void add(Counters& counters, CounterSet set);

// Data that came out of another core's cache. Most samples are settled by the first test.
inline CounterSet transfers_of(const perfdata::Sample& sample) {
  if (!sample.data_src.is_hitm() && sample.data_src.snoop_extension() == 0) return 0;
  return counters_of(sample) & (bit_of(Counter::kLocalHitm) | bit_of(Counter::kRemoteHitm) |
                                bit_of(Counter::kLocalPeer) | bit_of(Counter::kRemotePeer));
}

inline void add(AccessCounts& counts, perfdata::DataSource source, uint64_t weight,
                CounterSet transfers) {
  // Loads and stores come in no order, so a branch between them would often be mispredicted.
  const uint64_t loads = source.is_load();
  counts.loads += loads;
  counts.stores += source.is_store() & ~loads;
  counts.latency += weight * loads;
  counts.timed_loads += (weight != 0) & loads;
  if (transfers == 0) return;
  counts.local_hitm += (transfers & bit_of(Counter::kLocalHitm)) != 0;
  counts.remote_hitm += (transfers & bit_of(Counter::kRemoteHitm)) != 0;
  counts.peer_hits +=
      (transfers & (bit_of(Counter::kLocalPeer) | bit_of(Counter::kRemotePeer))) != 0;
}

}  // namespace amdmem::analysis
