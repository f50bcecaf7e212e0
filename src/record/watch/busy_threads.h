#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace amdmem::record {

// The threads that were sampled lately, in any code. One that was not has hardly run, so it fights
// over no line, and a round need not take its debug registers.
class BusyThreads {
 public:
  void note(uint32_t pid, uint32_t tid, uint64_t time) {
    latest_ = std::max(latest_, time);
    if (latest_ > swept_at_ + kLately) {
      absl::erase_if(threads_, [&](const auto& thread) { return !is_busy(thread.second); });
      swept_at_ = latest_;
    }
    threads_[tid] = {pid, time};
  }

  [[nodiscard]] bool has(uint32_t tid) const {
    const auto found = threads_.find(tid);
    return found != threads_.end() && is_busy(found->second);
  }

  [[nodiscard]] std::vector<uint32_t> of_process(uint32_t pid) const {
    std::vector<uint32_t> tids;
    for (const auto& [tid, thread] : threads_) {
      if (thread.pid == pid && is_busy(thread)) tids.push_back(tid);
    }
    return tids;
  }

 private:
  static constexpr uint64_t kLately = 500'000'000;
  struct Thread {
    uint32_t pid = 0;
    uint64_t sampled_at = 0;
  };

  [[nodiscard]] bool is_busy(const Thread& thread) const {
    return thread.sampled_at + kLately > latest_;
  }

  absl::flat_hash_map<uint32_t, Thread> threads_;
  uint64_t latest_ = 0, swept_at_ = 0;
};

}  // namespace amdmem::record
