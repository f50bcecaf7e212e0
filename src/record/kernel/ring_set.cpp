#include "record/kernel/ring_set.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "record/tasks/signal_watch.h"

namespace amdmem::record {
namespace {

constexpr size_t kRingsPerThread = 16;
constexpr size_t kTotalBacklog = size_t{512} << 20;
constexpr int kPollMilliseconds = 20;
constexpr uint64_t kIdlePause = 1'000'000;

size_t page_size() { return ::sysconf(_SC_PAGESIZE); }

// Room for seconds of samples, since on a crowded machine the recorder may not run for as long.
// Half of what the user may lock is left for other rings.
uint64_t grown_pages(uint64_t pages, size_t rings) {
  constexpr uint64_t kLargestRing = 4 << 20, kAllRings = 64 << 20;
  rlimit lockable{};
  ::getrlimit(RLIMIT_MEMLOCK, &lockable);
  const uint64_t budget =
      ::geteuid() == 0 ? kAllRings : std::min<uint64_t>(kAllRings, lockable.rlim_cur / 2);
  while (2 * pages * page_size() <= std::min(kLargestRing, budget / rings)) pages *= 2;
  return pages;
}

void share_ring(const FileDescriptor& owner, std::span<const FileDescriptor> others) {
  for (const FileDescriptor& other : others) {
    if (::ioctl(other.get(), PERF_EVENT_IOC_SET_OUTPUT, owner.get()) != 0)
      throw system_error("cannot share a ring between threads", errno);
  }
}

}  // namespace

void RingSet::Unmap::operator()(void* address) const { ::munmap(address, size); }

// Returns an errno, or 0.
int RingSet::map_rings(uint64_t pages) {
  mappings_.clear();
  const size_t size = (pages + 1) * page_size();
  for (Member& member : members_) {
    void* address = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED,
                           member.on_cpu->descriptors.front().get(), 0);
    if (address == MAP_FAILED) return errno;
    mappings_.emplace_back(address, Unmap{size});
    member.ring =
        std::make_unique<Ring>(*static_cast<perf_event_mmap_page*>(address),
                               Bytes(static_cast<std::byte*>(address), size).subspan(page_size()),
                               kTotalBacklog / members_.size());
  }
  return 0;
}

RingSet::RingSet(const std::vector<const EventSet*>& events, uint64_t pages,
                 Diagnostics& diagnostics, bool may_grow, bool last_is_guest)
    : events_(events) {
  size_t least_bytes = 0;
  for (size_t event = 0; event < events.size(); ++event) {
    for (const auto& on_cpu : events[event]->by_cpu()) {
      const auto host = std::find_if(members_.begin(), members_.end(), [&](const Member& member) {
        return member.event == 0 && member.on_cpu->cpu == on_cpu.cpu;
      });
      if (last_is_guest && event + 1 == events.size() && host != members_.end()) {
        host->guest = &on_cpu;
      } else {
        members_.push_back({event, &on_cpu});
      }
    }
    least_bytes = std::max<size_t>(least_bytes, 2 * events[event]->attr().sample_stack_user);
  }
  const char* remedy = "raise the limit on locked memory (ulimit -l) or kernel.perf_event_mlock_kb";
  const uint64_t wanted = pages;
  if (may_grow) pages = grown_pages(pages, members_.size());
  for (; const int code = map_rings(pages); pages /= 2) {
    if (code != EPERM && code != ENOMEM) throw system_error("cannot map a ring", code);
    if (pages / 2 * page_size() < std::max(least_bytes, page_size())) {
      throw Error("too little memory may be locked for even the smallest rings", remedy);
    }
  }
  if (pages < wanted) {
    diagnostics.note(fmt::format("using rings of {} KiB, not {}; if samples are lost, {}",
                                 pages * page_size() >> 10, wanted * page_size() >> 10, remedy));
  }
  for (const Member& member : members_) {
    const auto& descriptors = member.on_cpu->descriptors;
    share_ring(descriptors.front(), std::span(descriptors).subspan(1));
    if (member.guest != nullptr) share_ring(descriptors.front(), member.guest->descriptors);
  }
  for (size_t first = 0; first < members_.size(); first += kRingsPerThread) {
    const auto share =
        std::span(members_).subspan(first, std::min(kRingsPerThread, members_.size() - first));
    try {
      threads_.push_back(background_thread([this, share] { keep_draining(share); }));
    } catch (const std::system_error&) {
      diagnostics.warn("cannot start threads to drain the rings; raise the limit (ulimit -u)");
    }
  }
}

RingSet::~RingSet() { stop_draining(); }

void RingSet::stop_draining() {
  stopping_ = true;
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void RingSet::keep_draining(std::span<const Member> members) const {
  std::vector<pollfd> watched;
  std::vector<size_t> next_descriptor(members.size(), 1);
  for (const Member& member : members) {
    watched.push_back({member.on_cpu->descriptors.front().get(), POLLIN});
  }
  while (!stopping_) {
    const int ready = ::poll(watched.data(), watched.size(), kPollMilliseconds);
    bool moved = false;
    for (size_t at = 0; at < members.size(); ++at) {
      moved = members[at].ring->drain() || moved;
      // An ended thread's descriptor is always ready; any other on the ring serves as well.
      if (ready <= 0 || (watched[at].revents & (POLLHUP | POLLERR | POLLNVAL)) == 0) continue;
      const auto& descriptors = members[at].on_cpu->descriptors;
      const size_t next = next_descriptor[at]++;
      watched[at].fd = next < descriptors.size() ? descriptors[next].get() : -1;
    }
    if (ready != 0 && !moved) pause_for(kIdlePause);
  }
}

uint64_t RingSet::lost_in(const Member& member) const {
  return member.ring->was_nearly_full() ? events_[member.event]->totals(*member.on_cpu).lost : 0;
}

}  // namespace amdmem::record
