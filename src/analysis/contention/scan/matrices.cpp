#include "analysis/contention/scan/matrices.h"

#include <absl/container/flat_hash_map.h>

#include <map>

namespace amdmem::analysis {
namespace {

using perfdata::kNone;
using PairCounts = absl::flat_hash_map<std::pair<uint32_t, uint32_t>, uint64_t>;

constexpr size_t kMaxMatrixSize = 64;

class alignas(kWorkerAlignment) PairCounter {
 public:
  PairCounter(const LineScan& scan, const Topology& topology, const LineSet& listed)
      : scan_(&scan), topology_(&topology), listed_(&listed) {}

  void add(const perfdata::Sample& sample, symbols::ImageId image, bool is_inside) {
    scan_->for_each_touch(sample, image, [&](const Touch& touch, const perfdata::Access&) {
      if (listed_->find(touch.line) != kNone) touches_.push_back(touch);
    });
    if (is_inside)
      count(memory, topology_->node_of(sample.cpu), topology_->node_of_memory(sample.phys_addr));
  }

  void end_slice(const perfdata::TimeSlice& slice) {
    finder_.find(touches_, slice, scan_->window(), nullptr, [&](const Visit& visit) {
      if (visit.rival == nullptr) return;
      const Touch& a = visit.first();
      const Touch& b = visit.rival->first();
      count_both_ways(threads, a.tid, b.tid);
      count_both_ways(l3s, topology_->l3_of(a.cpu), topology_->l3_of(b.cpu));
      count_both_ways(nodes, topology_->node_of(a.cpu), topology_->node_of(b.cpu));
    });
    touches_.clear();
  }

  PairCounts threads, l3s, nodes, memory;

 private:
  static void count(PairCounts& counts, uint32_t row, uint32_t column) {
    if (row != kNone && column != kNone) ++counts[{row, column}];
  }
  static void count_both_ways(PairCounts& counts, uint32_t a, uint32_t b) {
    count(counts, a, b);
    if (a != b) count(counts, b, a);
  }

  const LineScan* scan_;
  const Topology* topology_;
  const LineSet* listed_;
  std::vector<Touch> touches_;
  VisitFinder finder_;
};

std::vector<uint32_t> busiest(const std::map<uint32_t, uint64_t>& totals) {
  std::vector<uint32_t> ids;
  for (const auto& entry : totals) ids.push_back(entry.first);
  std::stable_sort(ids.begin(), ids.end(),
                   [&](uint32_t a, uint32_t b) { return totals.at(a) > totals.at(b); });
  ids.resize(std::min(ids.size(), kMaxMatrixSize));
  std::sort(ids.begin(), ids.end());
  return ids;
}

Matrix to_matrix(const std::vector<PairCounter>& workers, PairCounts PairCounter::*part) {
  PairCounts counts;
  std::map<uint32_t, uint64_t> row_totals, column_totals;
  for (const PairCounter& worker : workers) {
    for (const auto& [pair, count] : worker.*part) {
      counts[pair] += count;
      row_totals[pair.first] += count;
      column_totals[pair.second] += count;
    }
  }
  Matrix matrix{busiest(row_totals), busiest(column_totals)};
  matrix.left_out = row_totals.size() - matrix.rows.size();
  for (const uint32_t row : matrix.rows) {
    for (const uint32_t column : matrix.columns) matrix.cells.push_back(counts[{row, column}]);
  }
  return matrix;
}

}  // namespace

SharingMatrices gather_matrices(const LineScan& scan, const Topology& topology,
                                const std::vector<LineId>& ids) {
  const LineSet listed(ids);
  std::vector<PairCounter> workers(scan.worker_count(), PairCounter(scan, topology, listed));
  scan.run("Pairing threads", workers);
  return {to_matrix(workers, &PairCounter::threads), to_matrix(workers, &PairCounter::l3s),
          to_matrix(workers, &PairCounter::nodes), to_matrix(workers, &PairCounter::memory)};
}

}  // namespace amdmem::analysis
