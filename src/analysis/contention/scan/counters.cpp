#include "analysis/contention/scan/counters.h"

#include <bit>

#include "amdmem/perfdata/format.h"

namespace amdmem::analysis {
namespace {

using enum Counter;
using perfdata::DataSource;

constexpr CounterSet when(bool condition, Counter counter) {
  return condition ? bit_of(counter) : 0;
}

CounterSet load_counters(DataSource source) {
  const auto at = [&](uint32_t levels) { return (source.level() & levels) != 0; };
  const auto hit = [&](uint32_t levels) { return at(PERF_MEM_LVL_HIT) && at(levels); };
  const bool snoop_hit = (source.snoop() & PERF_MEM_SNOOP_HIT) != 0;
  const bool peer = (source.snoop_extension() & perfdata::kSnoopExtensionPeer) != 0;

  // Intel since Skylake says "remote" with a bit of its own. perf counts such a load as both DRAM
  // and cache; the level number tells which it was.
  const bool remote = source.remote() && source.hops() == 0;
  const uint32_t number = source.level_number();
  const bool from_memory = number == PERF_MEM_LVLNUM_RAM || number == PERF_MEM_LVLNUM_PMEM ||
                           number == perfdata::kLevelNumberCxl ||
                           at(PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2);
  const bool remote_dram = hit(PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2) ||
                           (at(PERF_MEM_LVL_HIT) && remote && from_memory);
  // Before Zen 4, "any cache in this node" sets L3 and a remote level, and perf counts it twice.
  const bool remote_cache =
      (at(PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2) || (remote && !from_memory)) &&
      !(hit(PERF_MEM_LVL_L3) && !source.remote());
  const bool llc = hit(PERF_MEM_LVL_L3) && !remote_cache;
  // New Intel cores also report a HITM at L2, as a miss in L3, or as remote RAM. Whatever the level
  // says, the line came out of another core.
  if (source.is_hitm() && (llc || !snoop_hit)) {
    return bit_of(remote_cache || remote_dram ? kRemoteHitm : kLocalHitm) |
           when(at(PERF_MEM_LVL_MISS), kMissingLoads);
  }
  const bool dram = remote_dram || hit(PERF_MEM_LVL_LOC_RAM);
  const bool remote_peer = remote_cache && !snoop_hit && peer;

  return when(hit(PERF_MEM_LVL_UNC), kUncachedLoads) | when(hit(PERF_MEM_LVL_IO), kIoLoads) |
         when(hit(PERF_MEM_LVL_LFB), kFillBufferHits) | when(hit(PERF_MEM_LVL_L1), kL1Hits) |
         when(hit(PERF_MEM_LVL_L2), kL2Hits) | when(llc, kLlcHits) |
         when(peer && (llc || hit(PERF_MEM_LVL_L2)), kLocalPeer) |
         when(hit(PERF_MEM_LVL_LOC_RAM), kLocalDram) | when(remote_dram, kRemoteDram) |
         when(dram, snoop_hit ? kSharedLoads : kExclusiveLoads) |
         when((remote_cache && snoop_hit) || remote_peer, kRemoteHits) |
         when(remote_peer, kRemotePeer) | when(at(PERF_MEM_LVL_MISS), kMissingLoads);
}

CounterSet store_counters(DataSource source) {
  const auto all_of = [&](uint32_t levels) { return (source.level() & levels) == levels; };
  return when(all_of(PERF_MEM_LVL_HIT | PERF_MEM_LVL_UNC), kUncachedStores) |
         when(all_of(PERF_MEM_LVL_HIT | PERF_MEM_LVL_L1), kL1StoreHits) |
         when(all_of(PERF_MEM_LVL_MISS | PERF_MEM_LVL_L1), kL1StoreMisses) |
         when(all_of(PERF_MEM_LVL_NA), kStoresWithoutLevel);
}

uint64_t hits_of_kind(HitKind kind, uint64_t local_hitm, uint64_t remote_hitm, uint64_t peer) {
  if (kind == HitKind::kPeer) return peer;
  return (kind == HitKind::kRemote ? 0 : local_hitm) + (kind == HitKind::kLocal ? 0 : remote_hitm);
}

}  // namespace

CounterSet counters_of(const perfdata::Sample& sample) {
  const DataSource source = sample.data_src;
  const CounterSet any = bit_of(kRecords) | when(source.is_locked(), kLocks) |
                         when((source.blocked() & PERF_MEM_BLK_DATA) != 0, kBlockedData) |
                         when((source.blocked() & PERF_MEM_BLK_ADDR) != 0, kBlockedAddress);
  if (source.is_load()) {
    return any | bit_of(kLoads) |
           (sample.addr == 0 ? bit_of(kLoadsWithoutAddress) : load_counters(source));
  }
  if (!source.is_store()) return any | bit_of(kUnparsed);
  return any | bit_of(kStores) |
         (sample.addr == 0 ? bit_of(kStoresWithoutAddress) : store_counters(source));
}

void add(Counters& counters, CounterSet set) {
  for (; set != 0; set &= set - 1) ++counters.values[std::countr_zero(set)];
}

Counters& Counters::operator+=(const Counters& other) {
  for (size_t index = 0; index < values.size(); ++index) values[index] += other.values[index];
  return *this;
}

uint64_t Counters::hits(HitKind kind) const {
  const Counters& own = *this;
  return hits_of_kind(kind, own[kLocalHitm], own[kRemoteHitm], own[kLocalPeer] + own[kRemotePeer]);
}

uint64_t Counters::llc_misses() const {
  const Counters& own = *this;
  return own[kLocalDram] + own[kRemoteDram] + own[kRemoteHits] + own[kRemoteHitm];
}

uint64_t Counters::placed_loads() const {
  const Counters& own = *this;
  return own[kFillBufferHits] + own[kL1Hits] + own[kL2Hits] + own[kLlcHits] + own[kLocalHitm] +
         llc_misses();
}

uint64_t AccessCounts::hits(HitKind kind) const {
  return hits_of_kind(kind, local_hitm, remote_hitm, peer_hits);
}

AccessCounts& AccessCounts::operator+=(const AccessCounts& other) {
  loads += other.loads;
  stores += other.stores;
  local_hitm += other.local_hitm;
  remote_hitm += other.remote_hitm;
  peer_hits += other.peer_hits;
  latency += other.latency;
  timed_loads += other.timed_loads;
  return *this;
}

}  // namespace amdmem::analysis
