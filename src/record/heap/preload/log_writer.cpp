#include "record/heap/preload/log_writer.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <ctime>

#include "amdmem/perfdata/extensions.h"
#include "record/heap/shared_log.h"

namespace amdmem::heap {
namespace {

using perfdata::heap_entry_head;
using perfdata::HeapEntryKind;
using record::HeapLane;
using record::SharedHeapLog;

// How long a writer waits for room: for a recorder that is dead or stopped, and for one that lags.
constexpr long kNapNanoseconds = 200'000;
constexpr int kNapsForSignOfLife = 5'000, kMostNaps = 50'000;

bool may_log = false;
Obstacle obstacle = Obstacle::kNone;
std::atomic<bool> tried_to_attach;
// By CPU, the lane that last had room: so CPUs keep apart, and logging shares no cache lines.
struct alignas(64) LaneHint {
  std::atomic<unsigned> steps;
} lane_hints[SharedHeapLog::kLanes];
std::atomic<SharedHeapLog*> shared_log;
uint64_t own_pid;
// Ids of the stacks that this process has logged, mixed with its pid so that a child logs its own.
std::atomic<uint64_t> logged_stacks[1 << 14];

struct KeptErrno {
  int value = errno;
  ~KeptErrno() { errno = value; }
};

void attach() {
  const KeptErrno kept;
  const char* path = std::getenv(record::kHeapLogVariable);
  const int fd = path != nullptr ? ::open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
  if (fd < 0) return;
  // The recorder may be long gone, and its pid another's.
  const bool is_log = ::fcntl(fd, F_GET_SEALS) == record::kHeapLogSeals &&
                      ::lseek(fd, 0, SEEK_END) == sizeof(SharedHeapLog);
  void* address =
      is_log ? ::mmap(nullptr, sizeof(SharedHeapLog), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
             : MAP_FAILED;
  ::close(fd);
  if (address == MAP_FAILED) return;
  ::madvise(address, sizeof(SharedHeapLog), MADV_DONTDUMP);
  own_pid = ::getpid();
  ++static_cast<SharedHeapLog*>(address)->processes;
  shared_log = static_cast<SharedHeapLog*>(address);
}

// Other libraries' constructors may allocate before this one's has run.
SharedHeapLog* open_log() {
  if (!may_log) return nullptr;
  if (!tried_to_attach && environ != nullptr && !tried_to_attach.exchange(true)) attach();
  SharedHeapLog* log = shared_log;
  return log != nullptr && log->closed == 0 ? log : nullptr;
}

uint64_t clock_time() {
  timespec time{};
  ::clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
}

// False if the lane is full, or has another writer.
bool try_lane(HeapLane& lane, const uint64_t* words, size_t count) {
  const auto has_room = [&] {
    return lane.head.load(std::memory_order_relaxed) + 1 + count - lane.tail <= HeapLane::kWords;
  };
  uint32_t nobody = 0;
  if (!has_room() || !lane.writer.compare_exchange_strong(nobody, own_pid)) return false;
  const bool fits = has_room();
  if (fits) {
    uint64_t head = lane.head.load(std::memory_order_relaxed);
    lane.words[head++ % HeapLane::kWords] = own_pid << 32 | count;
    for (size_t at = 0; at < count; ++at) lane.words[head++ % HeapLane::kWords] = words[at];
    lane.head.store(head, std::memory_order_release);
  }
  lane.writer.store(0, std::memory_order_release);
  return fits;
}

bool try_all_lanes(SharedHeapLog& log, const uint64_t* words, size_t count) {
  constexpr unsigned kLanes = SharedHeapLog::kLanes, kSpread = 37;
  const unsigned cpu = static_cast<unsigned>(::sched_getcpu()) % kLanes;
  std::atomic<unsigned>& hint = lane_hints[cpu].steps;
  const unsigned first = hint.load(std::memory_order_relaxed);
  for (unsigned steps = first; steps != first + kLanes; ++steps) {
    if (!try_lane(log.lanes[(cpu * kSpread + steps) % kLanes], words, count)) continue;
    if (steps != first) hint.store(steps, std::memory_order_relaxed);
    return true;
  }
  return false;
}

// A gap would give memory a wrong owner, so a writer that cannot wait any longer ends the log.
void write_message(SharedHeapLog& log, const uint64_t* words, size_t count) {
  const KeptErrno kept;
  if (try_all_lanes(log, words, count)) return;
  const uint64_t since = clock_time();
  uint64_t heartbeat = log.heartbeat;
  for (int naps = 0, silent = 0; naps < kMostNaps && silent < kNapsForSignOfLife; ++naps) {
    const timespec nap{0, kNapNanoseconds};
    ::syscall(SYS_nanosleep, &nap, nullptr);  // the wrapper is a cancellation point
    if (log.closed != 0 || try_all_lanes(log, words, count)) return;
    const uint64_t latest = log.heartbeat;
    silent = latest == heartbeat ? silent + 1 : 0;
    heartbeat = latest;
  }
  if (log.closed.exchange(1) == 0) log.given_up_at = since;
}

uint64_t hash(const uint64_t* frames, size_t count) {
  uint64_t mixed = count;
  for (size_t at = 0; at < count; ++at) {
    mixed = (mixed ^ frames[at]) * 0x9e3779b97f4a7c15;
    mixed ^= mixed >> 32;
  }
  return mixed;
}

}  // namespace

void set_obstacle(Obstacle found) {
  if (obstacle == Obstacle::kNone) obstacle = found;
  may_log = obstacle == Obstacle::kNone;
}

void announce() {
  if (!tried_to_attach.exchange(true)) attach();
  SharedHeapLog* log = shared_log;
  if (log == nullptr) return;
  if (may_log) {
    ::pthread_atfork(nullptr, nullptr, [] { own_pid = ::getpid(); });
    return;
  }
  auto& name = obstacle == Obstacle::kSanitizer ? log->sanitized : log->with_own_allocator;
  const char* own = program_invocation_short_name;
  for (std::atomic<char>& letter : name.letters) letter = *own != '\0' ? *own++ : '\0';
  shared_log = nullptr;
  ::munmap(log, sizeof *log);
}

uint64_t now() { return open_log() != nullptr ? clock_time() : 0; }

void log_allocation(const void* address, size_t size, Caller from) {
  SharedHeapLog* log = open_log();
  if (log == nullptr || address == nullptr) return;
  constexpr size_t kAllocationWords = 4, kFirstFrame = kAllocationWords + 2;
  uint64_t words[kFirstFrame + kMaxFrames];
  const size_t depth = trace_stack(from, words + kFirstFrame);
  const uint64_t stack = hash(words + kFirstFrame, depth);
  words[0] = heap_entry_head(HeapEntryKind::kAllocate, size);
  words[1] = clock_time();
  words[2] = reinterpret_cast<uintptr_t>(address);
  words[3] = words[5] = stack;
  words[4] = heap_entry_head(HeapEntryKind::kStack, depth);
  auto& logged = logged_stacks[stack % std::size(logged_stacks)];
  const bool is_new = logged.load(std::memory_order_relaxed) != (stack ^ own_pid);
  write_message(*log, words, is_new ? kFirstFrame + depth : kAllocationWords);
  if (is_new) logged.store(stack ^ own_pid, std::memory_order_relaxed);
}

void log_release(const void* address, uint64_t time) {
  SharedHeapLog* log = open_log();
  if (log == nullptr || address == nullptr) return;
  const uint64_t words[] = {heap_entry_head(HeapEntryKind::kFree, 0), time,
                            reinterpret_cast<uintptr_t>(address)};
  write_message(*log, words, std::size(words));
}

}  // namespace amdmem::heap
