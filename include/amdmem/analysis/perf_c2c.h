#pragma once

#include <array>

#include "amdmem/analysis/finding_report.h"

// The tables of `perf c2c report`, counted by perf's rules: no verdicts, only hits.
namespace amdmem::analysis {

enum class Counter {
  kRecords,
  kLocks,
  kBlockedData,
  kBlockedAddress,
  kLoads,
  kLoadsWithoutAddress,
  kUncachedLoads,
  kIoLoads,
  kMissingLoads,
  kFillBufferHits,
  kL1Hits,
  kL2Hits,
  kLlcHits,
  kRemoteHits,
  kLocalHitm,
  kRemoteHitm,
  kLocalPeer,
  kRemotePeer,
  kLocalDram,
  kRemoteDram,
  kExclusiveLoads,
  kSharedLoads,
  kStores,
  kStoresWithoutAddress,
  kUncachedStores,
  kL1StoreHits,
  kL1StoreMisses,
  kStoresWithoutLevel,
  kUnmapped,
  kUnparsed,
  kCount,
};

struct Counters {
  std::array<uint64_t, static_cast<size_t>(Counter::kCount)> values{};

  uint64_t operator[](Counter counter) const { return values[static_cast<size_t>(counter)]; }
  Counters& operator+=(const Counters& other);
  [[nodiscard]] uint64_t hits(HitKind kind) const;
  [[nodiscard]] uint64_t llc_misses() const;
  // Loads that reached a known level, which is what perf's tables call loads.
  [[nodiscard]] uint64_t placed_loads() const;
};

struct Mean {
  uint64_t sum = 0, count = 0;

  [[nodiscard]] double value() const { return count == 0 ? 0 : double(sum) / double(count); }
};

// What the samples of a line, or of one row of it, have in common.
struct PerfTally {
  struct Node {
    uint32_t id = 0;
    std::vector<uint32_t> cpus;
    uint64_t hits = 0, stores = 0;
  };

  Counters counters;
  Mean remote_cycles, local_cycles,
      load_cycles;  // of HITMs (peer hits under -d peer), and the rest
  std::vector<uint32_t> memory_nodes;
  uint64_t physical_addresses = 0;
  std::vector<Node> cpu_nodes;
};

struct PerfRow {
  uint32_t offset = 0, pid = 0, tid = 0;
  uint64_t ip = 0;
  std::string comm, symbol, dso, source;
  PerfTally tally;
};

struct PerfLine {
  uint64_t address = 0;
  PerfTally tally;
  std::vector<PerfRow> rows;
};

// perf's -c: what splits a line's samples into rows, besides the offset.
struct Coalescing {
  bool pid = false, tid = false, ip = true, dso = false;
};

struct PerfC2cOptions {
  FindingOptions sharing;
  Coalescing coalescing;
  bool statistics_only = false;
};

struct PerfC2cReport {
  std::vector<std::string> events;
  HitKind ranked_by = HitKind::kTotal;
  Coalescing coalescing;
  Counters all, on_shared_lines;
  uint64_t shared_lines = 0;
  std::vector<PerfLine> lines;
};

// Throws Error if the recording has no memory samples.
PerfC2cReport perf_c2c(Session& session, const PerfC2cOptions& options);

}  // namespace amdmem::analysis
