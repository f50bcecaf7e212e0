#pragma once

#include <linux/perf_event.h>

#include <mutex>

#include "amdmem/base/bytes.h"

namespace amdmem::record {

// The reading side of a kernel ring, with a backlog in front of it. Safe to use from any thread.
class Ring {
 public:
  Ring(perf_event_mmap_page& control, Bytes data, size_t max_backlog)
      : control_(control), data_(data), max_backlog_(max_backlog) {}

  // Moves what the kernel has written into the backlog, unless that is full. False if nothing
  // moved.
  bool drain() {
    const std::scoped_lock lock(mutex_);
    return backlog_.size() < max_backlog_ && move_to(backlog_);
  }

  // Replaces `records` with all that has been written since the last call.
  void take(std::vector<std::byte>& records) {
    records.clear();
    const std::scoped_lock lock(mutex_);
    records.swap(backlog_);
    move_to(records);
  }

  // Only then can the kernel have dropped anything.
  [[nodiscard]] bool was_nearly_full() const { return was_nearly_full_; }

 private:
  bool move_to(std::vector<std::byte>& records) {
    const uint64_t head = __atomic_load_n(&control_.data_head, __ATOMIC_ACQUIRE);
    const uint64_t size = std::min<uint64_t>(head - control_.data_tail, data_.size());
    if (size + UINT16_MAX >= data_.size() && size > 0) was_nearly_full_ = true;
    const Bytes to_end = data_.subspan(control_.data_tail & (data_.size() - 1));
    const Bytes first = to_end.first(std::min<uint64_t>(size, to_end.size()));
    for (const Bytes part : {first, data_.first(size - first.size())}) {
      records.insert(records.end(), part.begin(), part.end());
    }
    __atomic_store_n(&control_.data_tail, head, __ATOMIC_RELEASE);
    return size > 0;
  }

  perf_event_mmap_page& control_;
  Bytes data_;
  size_t max_backlog_;
  std::mutex mutex_;
  std::vector<std::byte> backlog_;
  bool was_nearly_full_ = false;
};

}  // namespace amdmem::record
