#include "record/watch/breakpoints.h"

#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "amdmem/perfdata/watch_log.h"
#include "amdmem/pmu/sampling.h"
#include "record/kernel/event_set.h"

namespace amdmem::record {
namespace {

// A trap takes some microseconds, so a thread stays watched for longer than its rival takes to
// wake.
constexpr int kTrapsPerRegister = 24;
// Room for some 40 traps. A ring is read once, from its start, so it never wraps.
constexpr size_t kTrapRingPage = 4096, kTrapRingBytes = 4 * kTrapRingPage;

perf_event_attr breakpoint_attr(Trigger trigger, uint64_t address, bool leads) {
  perf_event_attr attr = pmu::plan_tracker({});
  attr.type = PERF_TYPE_BREAKPOINT;
  attr.config = 0;
  attr.disabled = leads;
  attr.bp_type = trigger == Trigger::kExecute ? HW_BREAKPOINT_X
                 : trigger == Trigger::kWrite ? HW_BREAKPOINT_W
                                              : HW_BREAKPOINT_RW;
  attr.bp_addr = address;
  attr.bp_len = perfdata::kWatchedWordSize;  // also what x86 wants for an instruction
  attr.sample_type |= PERF_SAMPLE_ADDR;
  pmu::request_machine_state(attr);
  return attr;
}

}  // namespace

void Breakpoints::Unmap::operator()(perf_event_mmap_page* ring) const {
  ::munmap(ring, kTrapRingPage + kTrapRingBytes);
}

int Breakpoints::open(std::span<const uint64_t> addresses) {
  for (const uint64_t address : addresses) {
    perf_event_attr attr = breakpoint_attr(trigger_, address, registers_.empty());
    attr.exclude_kernel = !sees_kernel_;
    // One group, so that the registers start and stop together.
    FileDescriptor event(static_cast<int>(
        ::syscall(SYS_perf_event_open, &attr, tid_, -1, leader(), PERF_FLAG_FD_CLOEXEC)));
    if (!event) return errno;
    if (is_among_last_descriptors(event)) return EMFILE;
    if (registers_.empty()) {
      void* ring = ::mmap(nullptr, kTrapRingPage + kTrapRingBytes, PROT_READ | PROT_WRITE,
                          MAP_SHARED, event.get(), 0);
      if (ring == MAP_FAILED)
        return errno == EPERM ? perfdata::BreakpointRefusal::kNoLockedMemory : errno;
      ring_.reset(static_cast<perf_event_mmap_page*>(ring));
    } else if (::ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, leader()) != 0 ||
               ::ioctl(event.get(), PERF_EVENT_IOC_REFRESH, kTrapsPerRegister) != 0) {
      return errno;
    }
    registers_.push_back({std::move(event), address, kTrapsPerRegister});
  }
  return 0;
}

int Breakpoints::aim(Trigger trigger, std::span<const uint64_t> addresses) {
  release();
  trigger_ = trigger;
  const int code = open(addresses);
  if (code != 0) release();
  return code;
}

// A register that has run out stays stopped, so they are opened anew.
void Breakpoints::renew() {
  std::vector<uint64_t> addresses;
  for (const Register& one : registers_) addresses.push_back(one.address);
  aim(trigger_, addresses);
}

void Breakpoints::enable() {
  if (!registers_.empty()) ::ioctl(leader(), PERF_EVENT_IOC_REFRESH, kTrapsPerRegister);
}

void Breakpoints::disable() {
  if (!registers_.empty()) ::ioctl(leader(), PERF_EVENT_IOC_DISABLE, 0);
}

bool Breakpoints::has_trapped() const {
  return ring_ && __atomic_load_n(&ring_->data_head, __ATOMIC_ACQUIRE) != 0;
}

void Breakpoints::take(const std::function<void(const perfdata::Sample&, bool)>& visit) {
  if (!has_trapped()) return;
  const perf_event_attr attr = breakpoint_attr(trigger_, 0, true);
  ByteCursor records({reinterpret_cast<const std::byte*>(ring_.get()) + kTrapRingPage,
                      std::min<size_t>(ring_->data_head, kTrapRingBytes)},
                     "a breakpoint's ring");
  perfdata::Sample sample;
  bool is_unbroken = true;
  while (!records.empty()) {
    const perfdata::Record record{
        records.take(load<perf_event_header>(records.rest().data()).size)};
    if (record.type() != PERF_RECORD_SAMPLE) return;
    decode_sample(attr, record, sample);
    visit(sample, is_unbroken);
    for (Register& one : registers_) {
      if (one.address == sample.addr && --one.traps_left == 0) is_unbroken = false;
    }
  }
}

void Breakpoints::release() {
  ring_.reset();
  // The leader goes last, or the others would start without it.
  while (!registers_.empty()) registers_.pop_back();
}

BreakpointTrial try_breakpoint() {
  constexpr int kTraps = 12;
  alignas(perfdata::kWatchedWordSize) volatile uint64_t word = 0;
  const auto address = reinterpret_cast<uint64_t>(&word);
  BreakpointTrial trial;
  for (const bool sees_kernel : {true, false}) {
    Breakpoints own(static_cast<uint32_t>(::syscall(SYS_gettid)), sees_kernel);
    trial.refusal = own.aim(Trigger::kWrite, {&address, 1});
    if (trial.refusal != 0) continue;
    own.enable();
    for (int trap = 0; trap < kTraps; ++trap) word = trap;
    own.disable();
    std::vector<uint64_t> gaps;
    uint64_t latest = 0;
    own.take([&](const perfdata::Sample& trap, bool /*is_unbroken*/) {
      gaps.push_back(trap.time - std::exchange(latest, trap.time));
    });
    if (gaps.size() < kTraps) return {perfdata::BreakpointRefusal::kNeverTraps};
    std::sort(gaps.begin(), gaps.end());
    return {0, sees_kernel, static_cast<uint32_t>(gaps[kTraps / 2])};
  }
  return trial;
}

}  // namespace amdmem::record
