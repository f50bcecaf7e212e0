#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "double.h"

namespace kernel_double {
namespace {

constexpr size_t kPage = 4096, kRealPages = 32;

class RingMemory {
 public:
  RingMemory(void* address, size_t size)
      : control(static_cast<perf_event_mmap_page*>(address)), size(size) {}

  [[nodiscard]] uint64_t& word(uint64_t position) const {
    return reinterpret_cast<uint64_t*>(control)[(kPage + position % (size - kPage)) / 8];
  }

  perf_event_mmap_page* control;
  size_t size;
};

// The ring that the client sees, fed from the real event's.
struct Ring {
  perf_event_attr attr;
  int cpu;
  RingMemory real, shown;
  uint64_t ticks = 0, ops = 0, lost = 0, unreported = 0;

  [[nodiscard]] bool append(const Record& record) const {
    uint64_t head = shown.control->data_head;
    const uint64_t tail = __atomic_load_n(&shown.control->data_tail, __ATOMIC_ACQUIRE);
    if (head - tail + record.size() * 8 >= shown.size - kPage) return false;
    for (const uint64_t word : record) shown.word(std::exchange(head, head + 8)) = word;
    __atomic_store_n(&shown.control->data_head, head, __ATOMIC_RELEASE);
    return true;
  }

  [[nodiscard]] Record notice(uint32_t type, Record words) const {
    constexpr uint64_t kTrailer = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                                  PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    words.resize(words.size() + std::popcount(attr.sample_type & kTrailer));
    const auto size = static_cast<uint16_t>(8 + words.size() * 8);
    words.insert(words.begin(), std::bit_cast<uint64_t>(perf_event_header{type, 0, size}));
    return words;
  }

  // As in the kernel, a loss is reported only once there is room again.
  void deliver(const Record& record) {
    if (unreported != 0 && append(notice(PERF_RECORD_LOST, {0, unreported}))) unreported = 0;
    if (unreported == 0 && append(record)) return;
    ++lost;
    ++unreported;
  }

  void tick(Record& record) {
    const int throttle = number("DOUBLE_THROTTLE");
    if (throttle != 0 && ticks++ % throttle != 0) return;
    for (const uint64_t period : periods_within(attr, cpu, record)) {
      if (Record sample = record; simulate_sample(attr, cpu, ops++, period, sample))
        deliver(sample);
    }
    if (throttle != 0) deliver(notice(PERF_RECORD_THROTTLE, {0, 0, 0}));
  }

  void pump() {
    const uint64_t head = __atomic_load_n(&real.control->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t tail = real.control->data_tail; tail < head;) {
      const auto header = std::bit_cast<perf_event_header>(real.word(tail));
      Record record(header.size / 8);
      for (uint64_t& word : record) word = real.word(std::exchange(tail, tail + 8));
      header.type == PERF_RECORD_SAMPLE ? tick(record) : deliver(record);
    }
    __atomic_store_n(&real.control->data_tail, head, __ATOMIC_RELEASE);
  }
};

struct Event {
  perf_event_attr attr;
  int cpu;
  std::vector<int> more_carriers;  // of the other tasks that stand for a whole CPU
};

struct State {
  std::recursive_mutex mutex;
  std::map<int, Event> events;
  std::map<int, Ring> rings;  // by descriptor
  bool pumping = false;
};

// Never destroyed, since the pump outlives main.
State& state() {
  static auto* const kState = new State;
  return *kState;
}

// Keeps the hooks away from the lock until there is an event: a sanitizer calls them very early.
pid_t owner = 0;

std::optional<Event> simulated(int fd) {
  if (fd < 0 || owner != ::getpid()) return std::nullopt;
  const std::scoped_lock lock(state().mutex);
  const auto event = state().events.find(fd);
  return event == state().events.end() ? std::nullopt : std::optional(event->second);
}

void pump_all() {
  const std::scoped_lock lock(state().mutex);
  for (auto& entry : state().rings) entry.second.pump();
}

void start_pump() {
  if (std::exchange(state().pumping, true)) return;
  sigset_t all, before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before);
  std::thread([] {
    for (;; ::usleep(2000)) pump_all();
  }).detach();
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

perf_event_attr carrier_of(perf_event_attr attr) {
  constexpr uint64_t kCyclesPerNanosecond = 3, kShortestPeriod = 50000;
  if (attr.type == kIbsType && has_real_ops()) {
    attr.sample_type |= PERF_SAMPLE_REGS_USER;
    attr.sample_regs_user = kRegisterMask;
  }
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = attr.sample_period == 0 ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_CPU_CLOCK;
  attr.config1 = attr.config2 = attr.branch_sample_type = 0;
  attr.sample_type &= ~uint64_t{PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK};
  attr.precise_ip = attr.exclude_user = 0;
  attr.exclude_kernel = attr.watermark = 1;
  attr.wakeup_watermark = kPage;
  if (!attr.freq && attr.sample_period != 0) {
    attr.sample_period =
        std::max<uint64_t>(attr.sample_period / kCyclesPerNanosecond, kShortestPeriod);
  }
  return attr;
}

void log_event(const perf_event_attr& attr, int pid) {
  FILE* log = setting("DOUBLE_LOG").empty() ? nullptr : std::fopen(std::getenv("DOUBLE_LOG"), "ae");
  if (log == nullptr) return;
  std::fprintf(log,
               "type=%u config=%llu config1=%llu config2=%llu period=%llu freq=%d branches=%llu "
               "exclude_user=%d exclude_kernel=%d pid=%d raw=%d\n",
               attr.type, attr.config + 0ULL, attr.config1 + 0ULL, attr.config2 + 0ULL,
               attr.sample_period + 0ULL, attr.freq != 0, attr.branch_sample_type + 0ULL,
               attr.exclude_user != 0, attr.exclude_kernel != 0, pid,
               (attr.sample_type & PERF_SAMPLE_RAW) != 0);
  std::fclose(log);
}

long open_event(const perf_event_attr& attr, int pid, int cpu, int group, unsigned long flags) {
  if (const int code = refusal(attr, pid, flags)) {
    errno = code;
    return -1;
  }
  const bool is_real = attr.type == PERF_TYPE_SOFTWARE || attr.type == PERF_TYPE_BREAKPOINT;
  perf_event_attr carrier = is_real ? attr : carrier_of(attr);
  carrier.size = sizeof carrier;
  if (attr.type == PERF_TYPE_BREAKPOINT) {
    if (number("DOUBLE_BREAKPOINTS") < 0) carrier.bp_addr = kPage;
    if (const int delay = number("DOUBLE_SLOW_OPEN")) ::usleep(delay);
  }
  const auto open_for = [&](int task) {
    return static_cast<int>(REAL(syscall)(SYS_perf_event_open, &carrier, task, cpu, group, flags));
  };
  // So the tests need no privilege, and sample nothing but themselves.
  const int machine = pid == -1 && !is_real ? number("DOUBLE_MACHINE") : 0;
  carrier.inherit = carrier.inherit || machine != 0;
  const int fd = open_for(machine != 0 ? machine : pid);
  if (fd < 0 || is_real) return fd;
  Event event{attr, cpu};
  for (const int task : tasks_under(machine)) {
    const int more = task != machine ? open_for(task) : -1;
    if (more >= 0) event.more_carriers.push_back(more);
  }
  log_event(attr, pid);
  const std::scoped_lock lock(state().mutex);
  state().events[fd] = event;
  owner = ::getpid();
  return fd;
}

void* map_memory(void* address, size_t size, int protection, int flags, int fd, off_t offset) {
  return reinterpret_cast<void*>(
      REAL(syscall)(SYS_mmap, address, size, protection, flags, fd, offset));
}

void* map_ring(const Event& event, int fd, size_t size) {
  if (!std::has_single_bit(size / kPage - 1)) {
    errno = EINVAL;
    return MAP_FAILED;
  }
  const size_t real_size = std::max(size, (kRealPages + 1) * kPage);
  void* real = map_memory(nullptr, real_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (real == MAP_FAILED) return real;
  for (const int more : event.more_carriers) REAL(ioctl)(more, PERF_EVENT_IOC_SET_OUTPUT, fd);
  void* shown =
      map_memory(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const std::scoped_lock lock(state().mutex);
  const Ring& ring =
      state()
          .rings.emplace(fd, Ring{event.attr, event.cpu, {real, real_size}, {shown, size}})
          .first->second;
  ring.shown.control->data_offset = kPage;
  ring.shown.control->data_size = size - kPage;
  start_pump();
  return shown;
}

}  // namespace
}  // namespace kernel_double

using namespace kernel_double;

extern "C" {

long syscall(long number, ...) {
  va_list rest;
  va_start(rest, number);
  long words[6];
  for (long& word : words) word = va_arg(rest, long);
  va_end(rest);
  if (number == SYS_perf_event_open) {
    return open_event(*reinterpret_cast<perf_event_attr*>(words[0]), static_cast<int>(words[1]),
                      static_cast<int>(words[2]), static_cast<int>(words[3]), words[4]);
  }
  return REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

void* mmap(void* address, size_t size, int protection, int flags, int fd, off_t offset) {
  const auto event = simulated(fd);
  return event ? map_ring(*event, fd, size)
               : map_memory(address, size, protection, flags, fd, offset);
}

void* mmap64(void* address, size_t size, int protection, int flags, int fd, off64_t offset) {
  return mmap(address, size, protection, flags, fd, offset);
}

int munmap(void* address, size_t size) {
  if (owner == ::getpid()) {
    const std::scoped_lock lock(state().mutex);
    std::erase_if(state().rings, [&](const auto& entry) {
      const Ring& ring = entry.second;
      return ring.shown.control == address && REAL(munmap)(ring.real.control, ring.real.size) == 0;
    });
  }
  return REAL(munmap)(address, size);
}

int ioctl(int fd, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  const int result = REAL(ioctl)(fd, request, va_arg(rest, void*));
  va_end(rest);
  const bool switches = request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE;
  const auto event = switches ? simulated(fd) : std::nullopt;
  if (!event) return result;
  for (const int more : event->more_carriers) REAL(ioctl)(more, request, 0);
  if (request == PERF_EVENT_IOC_DISABLE) pump_all();
  return result;
}

ssize_t read(int fd, void* buffer, size_t size) {
  const ssize_t count = REAL(read)(fd, buffer, size);
  const auto event = count >= 16 ? simulated(fd) : std::nullopt;
  if (!event) return count;
  const perf_event_attr* attr = &event->attr;
  auto* values = static_cast<uint64_t*>(buffer);
  if (attr->sample_period == 0) simulate_count(*attr, values);
  const std::scoped_lock lock(state().mutex);
  const auto ring = state().rings.find(fd);
  if ((attr->read_format & PERF_FORMAT_LOST) != 0 && ring != state().rings.end()) {
    values[count / 8 - 1] += ring->second.lost;
  }
  return count;
}

int close(int fd) {
  if (const auto event = simulated(fd)) {
    for (const int more : event->more_carriers) REAL(close)(more);
    const std::scoped_lock lock(state().mutex);
    state().events.erase(fd);
  }
  return REAL(close)(fd);
}

}  // extern "C"
