#include "record/heap/preload/log_writer.h"

#include <fcntl.h>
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

std::atomic<bool> tried_to_attach;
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
  if (!tried_to_attach && environ != nullptr && !tried_to_attach.exchange(true)) attach();
  SharedHeapLog* log = shared_log;
  return log != nullptr && log->closed == 0 ? log : nullptr;
}

[[gnu::constructor]] void start() {
  open_log();
  ::pthread_atfork(nullptr, nullptr, [] { own_pid = ::getpid(); });
}

// False if nobody will ever make room.
bool wait_for_reader(SharedHeapLog& log) {
  const int state = ::pthread_mutex_trylock(&log.recorder);
  if (state != EBUSY) log.closed = 1;
  if (state == 0 || state == EOWNERDEAD) ::pthread_mutex_unlock(&log.recorder);
  const timespec pause{0, 200'000};
  ::syscall(SYS_nanosleep, &pause, nullptr);  // the wrapper is a cancellation point
  return log.closed == 0;
}

void write_message(SharedHeapLog& log, const uint64_t* words, size_t count) {
  const KeptErrno kept;
  HeapLane& lane = log.lanes[static_cast<unsigned>(::sched_getcpu()) % SharedHeapLog::kLanes];
  const int state = ::pthread_mutex_lock(&lane.writer);
  if (state == EOWNERDEAD) ::pthread_mutex_consistent(&lane.writer);
  if (state != 0 && state != EOWNERDEAD) return;
  uint64_t head = lane.head.load(std::memory_order_relaxed);
  const auto has_room = [&] { return head + 1 + count - lane.tail <= HeapLane::kWords; };
  while (!has_room() && wait_for_reader(log)) {
  }
  if (has_room()) {
    lane.words[head++ % HeapLane::kWords] = own_pid << 32 | count;
    for (size_t at = 0; at < count; ++at) lane.words[head++ % HeapLane::kWords] = words[at];
    lane.head.store(head, std::memory_order_release);
  }
  ::pthread_mutex_unlock(&lane.writer);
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

uint64_t now() {
  timespec time{};
  ::clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
}

void log_allocation(const void* address, size_t size, Caller from) {
  SharedHeapLog* log = open_log();
  if (log == nullptr || address == nullptr) return;
  constexpr size_t kAllocationWords = 4, kFirstFrame = kAllocationWords + 2;
  uint64_t words[kFirstFrame + kMaxFrames];
  const size_t depth = trace_stack(from, words + kFirstFrame);
  const uint64_t stack = hash(words + kFirstFrame, depth);
  words[0] = heap_entry_head(HeapEntryKind::kAllocate, size);
  words[1] = now();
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
