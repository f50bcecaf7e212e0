#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace amdmem::symbols {

// Address ranges laid over one another through time, as mappings and heap blocks are.
class RangeHistory {
 public:
  static constexpr uint32_t kNothing = UINT32_MAX;

  struct Range {
    uint64_t start = 0, end = 0, time = 0;
    uint32_t id = 0;
  };

  RangeHistory() = default;
  // In time order; of two ranges with one time, the later lies on top.
  explicit RangeHistory(std::vector<Range> ranges);

  // The id of the last range laid over `address` by `time`, or kNothing.
  [[nodiscard]] uint32_t find(uint64_t address, uint64_t time) const {
    if (starts_.empty()) return kNothing;
    // Branchless, because addresses are too varied to predict.
    size_t interval = 0;
    for (size_t count = starts_.size(); count > 1; count -= count / 2)
      interval += starts_[interval + count / 2] <= address ? count / 2 : 0;
    const Top& top = tops_[interval];
    return top.time <= time ? top.id : find_covered(interval, time);
  }

 private:
  struct Top {
    uint64_t time = 0;
    uint32_t id = kNothing;
  };

  template <class Visit>
  void for_each_node(const Range& range, Visit visit) const;
  [[nodiscard]] uint32_t find_covered(size_t interval, uint64_t time) const;

  std::vector<Range> ranges_;
  std::vector<uint64_t> starts_;  // of the intervals that the ranges' ends cut memory into
  std::vector<Top> tops_;         // each interval's last range
  // A segment tree over the intervals, for earlier times. Node N's ranges, in time order, are
  // members_[first_member_[N]] up to the next node's.
  std::vector<uint32_t> first_member_, members_;
};

}  // namespace amdmem::symbols
