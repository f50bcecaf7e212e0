#include "context.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <map>

#include "amdmem/analysis/name_cache.h"
#include "amdmem/symbols/stack_walker.h"

namespace amdmem::analysis {
namespace {

using perfdata::kNone;
using PairCounts = absl::flat_hash_map<std::pair<uint32_t, uint32_t>, uint64_t>;

constexpr size_t kMaxMatrixSize = 64;

class PairCounter {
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

class StackCounter {
 public:
  using Stack = std::vector<symbols::Place>;
  using Bytes = std::tuple<uint32_t, uint8_t, uint8_t>;  // line, offset and width

  StackCounter(const LineScan& scan, const LineSet& listed)
      : scan_(&scan),
        listed_(&listed),
        walker_(std::make_unique<symbols::StackWalker>(scan.session().recording(),
                                                       scan.session().spaces(),
                                                       scan.session().symbolizer().files())) {}

  void add(const perfdata::Sample& sample, symbols::ImageId image, bool is_inside) {
    if (!is_inside) return;
    uint32_t stack = kNone;
    scan_->for_each_touch(sample, image, [&](const Touch& touch, const perfdata::Access&) {
      const uint32_t line = listed_->find(touch.line);
      if (line == kNone) return;
      if (stack == kNone)
        stack = stack_ids.try_emplace(walker_->frames(sample), stack_ids.size()).first->second;
      ++counts[{{line, touch.offset, touch.width}, stack}];
    });
  }
  void end_slice(const perfdata::TimeSlice& /*slice*/) {}

  absl::flat_hash_map<Stack, uint32_t> stack_ids;
  absl::flat_hash_map<std::pair<Bytes, uint32_t>, uint64_t> counts;

 private:
  const LineScan* scan_;
  const LineSet* listed_;
  std::unique_ptr<symbols::StackWalker> walker_;
};

bool has_call_graphs(const perfdata::Event& event) {
  return event.has(PERF_SAMPLE_DATA_SRC) && event.has(PERF_SAMPLE_CALLCHAIN);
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

void add_callers(const LineScan& scan, const std::vector<LineId>& ids,
                 std::vector<CacheLine>& lines) {
  const std::vector<perfdata::Event>& events = scan.session().recording().events();
  if (ids.empty() || std::none_of(events.begin(), events.end(), has_call_graphs)) return;
  const LineSet listed(ids);
  std::vector<StackCounter> workers;
  while (workers.size() < scan.worker_count()) workers.emplace_back(scan, listed);
  scan.run("Gathering call graphs", workers);

  NameCache names(scan.session());
  std::map<StackCounter::Bytes, CallTreeBuilder> trees;
  for (const StackCounter& worker : workers) {
    std::vector<std::vector<std::string>> named(worker.stack_ids.size());
    for (const auto& [stack, id] : worker.stack_ids) {
      for (const symbols::Place& frame : stack) {
        const auto symbol = names.symbol_at(frame);
        named[id].push_back(symbol ? names.name(*symbol)
                                   : fmt::format("{:#x}", object_address(frame)));
      }
    }
    for (const auto& [key, count] : worker.counts) {
      if (!named[key.second].empty()) trees[key.first].add(named[key.second], count);
    }
  }
  for (uint32_t index = 0; index < lines.size(); ++index) {
    for (LineOffset& offset : lines[index].offsets) {
      auto tree = trees.extract({index, offset.offset, offset.size});
      if (tree) offset.callers = std::move(tree.mapped()).finish();
    }
  }
}

}  // namespace amdmem::analysis
