#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstdint>

namespace amdmem::record {

// The threads that were sampled lately, in any code. One that was not has hardly run, so it fights
// over no line, and a round need not take its debug registers.
class BusyThreads {
 public:
  void note(uint32_t tid, uint64_t time) {
    constexpr size_t kMostRemembered = 1 << 16;
    if (sampled_at_.size() > kMostRemembered) sampled_at_.clear();
    sampled_at_[tid] = time;
    latest_ = std::max(latest_, time);
  }

  [[nodiscard]] bool has(uint32_t tid) const {
    constexpr uint64_t kLately = 500'000'000;
    const auto found = sampled_at_.find(tid);
    return found != sampled_at_.end() && found->second + kLately > latest_;
  }

 private:
  absl::flat_hash_map<uint32_t, uint64_t> sampled_at_;
  uint64_t latest_ = 0;
};

}  // namespace amdmem::record
