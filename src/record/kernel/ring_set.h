#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "amdmem/base/diagnostics.h"
#include "record/kernel/event_set.h"
#include "record/kernel/ring.h"

namespace amdmem::record {

// A ring for each CPU of each event, and the threads that keep them from filling. Those only copy.
class RingSet {
 public:
  struct Member {
    size_t event;  // index among the sets given
    const EventSet::OnCpu* on_cpu;
    std::unique_ptr<Ring> ring;
    const EventSet::OnCpu* guest = nullptr;  // writes to the ring too
  };

  // Takes smaller rings if locked memory is short; with `may_grow`, larger ones if it is plentiful.
  // With `last_is_guest`, the last event uses the first one's rings where it can. Throws Error.
  RingSet(const std::vector<const EventSet*>& events, uint64_t pages, Diagnostics& diagnostics,
          bool may_grow = false, bool last_is_guest = false);
  ~RingSet();

  [[nodiscard]] const std::vector<Member>& members() const { return members_; }
  void stop_draining();
  // The kernel's own count, which includes the losses that it has had no room to report.
  [[nodiscard]] uint64_t lost_in(const Member& member) const;

 private:
  struct Unmap {
    size_t size;
    void operator()(void* address) const;
  };

  int map_rings(uint64_t pages);
  void keep_draining(std::span<const Member> members) const;

  std::vector<const EventSet*> events_;
  std::vector<std::unique_ptr<void, Unmap>> mappings_;
  std::vector<Member> members_;
  std::atomic<bool> stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace amdmem::record
