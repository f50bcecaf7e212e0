#pragma once

#include <bit>

#include "amdmem/perfdata/format.h"
#include "amdmem/perfdata/sample.h"

namespace amdmem::perfdata {

// Where PERF_SAMPLE_READ keeps its counters, in 64-bit words.
class CounterLayout {
 public:
  explicit CounterLayout(uint64_t read_format)
      : grouped_((read_format & PERF_FORMAT_GROUP) != 0),
        has_ids_((read_format & PERF_FORMAT_ID) != 0),
        times_(std::popcount(read_format &
                             (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING))),
        entry_(1 + std::popcount(read_format & (PERF_FORMAT_ID | kFormatLost))) {}

  [[nodiscard]] bool grouped() const { return grouped_; }
  [[nodiscard]] bool has_ids() const { return has_ids_; }
  // `first_word` is the count of a group.
  [[nodiscard]] uint64_t word_count(uint64_t first_word) const {
    return grouped_ ? 1 + times_ + std::min<uint64_t>(first_word, UINT32_MAX) * entry_
                    : times_ + entry_;
  }
  [[nodiscard]] uint64_t count(Words words) const { return grouped_ ? words[0] : 1; }
  [[nodiscard]] uint64_t value(Words words, size_t index) const {
    return words[grouped_ ? 1 + times_ + index * entry_ : 0];
  }
  [[nodiscard]] uint64_t id(Words words, size_t index) const {
    return words[1 + times_ + (grouped_ ? 1 + index * entry_ : 0)];
  }

 private:
  bool grouped_, has_ids_;
  uint64_t times_, entry_;
};

// Such a sample stands for one sample of each counter that moved.
inline bool reads_counters(const perf_event_attr& attr) {
  return (attr.sample_type & PERF_SAMPLE_READ) != 0 && CounterLayout(attr.read_format).has_ids();
}

}  // namespace amdmem::perfdata
