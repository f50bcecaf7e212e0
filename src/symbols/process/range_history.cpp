#include "symbols/process/range_history.h"

#include <algorithm>
#include <numeric>

namespace amdmem::symbols {

template <class Visit>
void RangeHistory::for_each_node(const Range& range, Visit visit) const {
  const auto leaf = [&](uint64_t address) -> size_t {
    return std::lower_bound(starts_.begin(), starts_.end(), address) - starts_.begin() +
           starts_.size();
  };
  for (size_t low = leaf(range.start), high = leaf(range.end); low < high; low /= 2, high /= 2) {
    if (low % 2 == 1) visit(low++);
    if (high % 2 == 1) visit(--high);
  }
}

RangeHistory::RangeHistory(std::vector<Range> ranges) : ranges_(std::move(ranges)) {
  if (ranges_.empty()) return;
  starts_.push_back(0);
  for (const Range& range : ranges_) starts_.insert(starts_.end(), {range.start, range.end});
  std::sort(starts_.begin(), starts_.end());
  starts_.erase(std::unique(starts_.begin(), starts_.end()), starts_.end());
  starts_.shrink_to_fit();

  first_member_.resize(2 * starts_.size() + 1);
  for (const Range& range : ranges_)
    for_each_node(range, [&](size_t node) { ++first_member_[node]; });
  std::partial_sum(first_member_.begin(), first_member_.end(), first_member_.begin());
  members_.resize(first_member_.back());
  for (uint32_t i = ranges_.size(); i-- > 0;)
    for_each_node(ranges_[i], [&](size_t node) { members_[--first_member_[node]] = i; });

  std::vector<uint32_t> last(2 * starts_.size());  // 1 + the last range at or above each node
  tops_.resize(starts_.size());
  for (size_t node = 1; node < last.size(); ++node) {
    const uint32_t end = first_member_[node + 1];
    last[node] = std::max(last[node / 2], end > first_member_[node] ? members_[end - 1] + 1 : 0);
    if (node < starts_.size() || last[node] == 0) continue;
    const Range& top = ranges_[last[node] - 1];
    tops_[node - starts_.size()] = {top.time, top.id};
  }
}

uint32_t RangeHistory::find_covered(size_t interval, uint64_t time) const {
  uint32_t last = 0;  // 1 + the index
  for (size_t node = interval + starts_.size(); node > 0; node /= 2) {
    const auto first = members_.begin() + first_member_[node];
    const auto after = std::partition_point(first, members_.begin() + first_member_[node + 1],
                                            [&](uint32_t i) { return ranges_[i].time <= time; });
    if (after != first) last = std::max(last, after[-1] + 1);
  }
  return last == 0 ? kNothing : ranges_[last - 1].id;
}

}  // namespace amdmem::symbols
