#pragma once

#include <array>

#include "amdmem/analysis/locality.h"
#include "amdmem/perfdata/features.h"

namespace amdmem::analysis {

// Where some accesses find their lines, and their pages' addresses. All are shares of them.
struct Service {
  std::array<double, 4> levels{1, 0, 0, 0};  // by CacheLevel
  double tlb_misses = 0;                     // of the first TLB
  double page_walks = 0;                     // those of them that miss the second too

  // The furthest level that a quarter of them reach.
  [[nodiscard]] CacheLevel usual_level() const;
  [[nodiscard]] double beyond(CacheLevel level) const;
  [[nodiscard]] Service on_huge_pages() const { return {levels}; }
};

// The recorded machine's caches and TLB, with costs that are typical of current servers. It tells a
// large gain from a small one, and no more.
class CacheModel {
 public:
  // How many misses a core has in flight at most.
  static constexpr double kMostOverlap = 8;

  CacheModel(const perfdata::Features& features, uint32_t line_size);

  [[nodiscard]] uint32_t line_size() const { return line_size_; }
  [[nodiscard]] uint64_t size_of(CacheLevel level) const { return caches_[size_t(level)].size; }
  [[nodiscard]] uint64_t tlb_entries() const { return second_tlb_; }

  // Accesses in no order.
  [[nodiscard]] Service at_random(uint64_t lines, uint64_t pages) const;
  // A walk that comes back to each of its lines after all the others. `walks` such take turns.
  [[nodiscard]] Service in_cycle(uint64_t lines, uint64_t stride, uint64_t walks = 1) const;
  // How many lines of such a walk the level has room for.
  [[nodiscard]] uint64_t lines_held(CacheLevel level, uint64_t stride) const;

  // Cycles more than an L1 hit takes: for an access that `overlap` others wait with; and for a line
  // that the prefetcher fetches.
  [[nodiscard]] static double stall(const Service& service, double overlap);
  [[nodiscard]] static double streaming(const Service& service);

 private:
  struct Cache {
    uint64_t size = 0, ways = 0;
  };

  uint32_t line_size_;
  std::array<Cache, 3> caches_;
  uint64_t first_tlb_ = 64, second_tlb_ = 2048;
};

}  // namespace amdmem::analysis
