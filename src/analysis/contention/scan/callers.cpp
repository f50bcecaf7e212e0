#include "analysis/contention/scan/callers.h"

#include <absl/container/flat_hash_map.h>

#include "amdmem/symbols/stack_walker.h"

namespace amdmem::analysis {
namespace {

using perfdata::kNone;

class alignas(kWorkerAlignment) StackCounter {
 public:
  StackCounter(const LineScan& scan, const LineSet& listed)
      : scan_(&scan),
        listed_(&listed),
        walker_(std::make_unique<symbols::StackWalker>(scan.session().recording(),
                                                       scan.session().spaces(),
                                                       scan.session().symbolizer().files())) {}

  void add(const perfdata::Sample& sample, symbols::ImageId image, bool is_inside) {
    if (!is_inside) return;
    uint32_t stack = kNone;
    scan_->for_each_touch(sample, image, [&](const Touch& touch, const perfdata::Access& access) {
      if (listed_->find(touch.line) == kNone) return;
      if (stack == kNone)
        stack = stack_ids.try_emplace(walker_->frames(sample), stack_ids.size()).first->second;
      counts[{{touch.line, touch.offset, touch.width, access.ip}, stack}] += sample.ticks;
    });
  }
  void end_slice(const perfdata::TimeSlice& /*slice*/) {}

  absl::flat_hash_map<Callers::Stack, uint32_t> stack_ids;
  absl::flat_hash_map<std::pair<Callers::Site, uint32_t>, uint64_t> counts;

 private:
  const LineScan* scan_;
  const LineSet* listed_;
  std::unique_ptr<symbols::StackWalker> walker_;
};

bool has_call_graphs(const perfdata::Event& event) {
  return event.has(PERF_SAMPLE_DATA_SRC) && event.has(PERF_SAMPLE_CALLCHAIN);
}

bool comes_before(const Callers::Stack& a, const Callers::Stack& b) {
  return std::lexicographical_compare(
      a.begin(), a.end(), b.begin(), b.end(), [](symbols::Place x, symbols::Place y) {
        return std::pair(x.address, x.mapping) < std::pair(y.address, y.mapping);
      });
}

}  // namespace

Callers::Callers(const LineScan& scan, const std::vector<LineId>& lines) {
  const std::vector<perfdata::Event>& events = scan.session().recording().events();
  if (lines.empty() || std::none_of(events.begin(), events.end(), has_call_graphs)) return;
  const LineSet listed(lines);
  std::vector<StackCounter> workers;
  while (workers.size() < scan.worker_count()) workers.emplace_back(scan, listed);
  scan.run("Gathering call graphs", workers);

  for (const StackCounter& worker : workers) {
    for (const auto& entry : worker.stack_ids) stacks_.push_back(entry.first);
  }
  std::sort(stacks_.begin(), stacks_.end(), comes_before);
  stacks_.erase(std::unique(stacks_.begin(), stacks_.end()), stacks_.end());
  for (const StackCounter& worker : workers) {
    std::vector<uint32_t> common_id(worker.stack_ids.size());
    for (const auto& [stack, id] : worker.stack_ids) {
      common_id[id] =
          std::lower_bound(stacks_.begin(), stacks_.end(), stack, comes_before) - stacks_.begin();
    }
    for (const auto& [key, count] : worker.counts)
      tallies_[key.first].counts.emplace_back(common_id[key.second], count);
  }
  for (auto& [site, tally] : tallies_) {
    std::map<uint32_t, uint64_t> sums;
    for (const auto& [stack, count] : tally.counts) sums[stack] += count;
    tally.counts.assign(sums.begin(), sums.end());
    tally.commonest = std::max_element(sums.begin(), sums.end(), [](const auto& a, const auto& b) {
                        return a.second < b.second;
                      })->first;
  }
}

std::span<const symbols::Place> Callers::of(LineId line, const AccessRow& row) const {
  const auto found = tallies_.find({line, row.offset, row.width, row.code.address});
  if (found == tallies_.end()) return {};
  const std::span<const symbols::Place> stack = stacks_[found->second.commonest];
  return stack.empty() ? stack : stack.subspan(1);
}

void Callers::for_each_stack(LineId line, const AccessRow& row,
                             const std::function<void(const Stack&, uint64_t)>& visit) const {
  const auto end = tallies_.upper_bound({line, row.offset, row.width, UINT64_MAX});
  for (auto site = tallies_.lower_bound({line, row.offset, row.width, 0}); site != end; ++site) {
    for (const auto& [stack, count] : site->second.counts) visit(stacks_[stack], count);
  }
}

}  // namespace amdmem::analysis
