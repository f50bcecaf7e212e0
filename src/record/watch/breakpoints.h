#pragma once

#include <functional>
#include <memory>
#include <span>

#include "amdmem/base/file.h"
#include "amdmem/perfdata/sample.h"

namespace amdmem::record {

// x86 has four debug registers.
inline constexpr size_t kDebugRegisters = 4;

enum class Trigger { kWrite, kReadOrWrite, kExecute };

// One thread's debug registers, and the ring that their traps go to. Each disables itself after a
// few traps, so the thread pays little however hot the address. The kernel's own accesses, as in a
// read(), trap too, but are seen and counted only with `sees_kernel`, which needs privilege.
class Breakpoints {
 public:
  Breakpoints(uint32_t tid, bool sees_kernel) : tid_(tid), sees_kernel_(sees_kernel) {}
  Breakpoints(Breakpoints&&) = default;
  ~Breakpoints() { release(); }

  // Takes a register for each address, disabled. Returns a BreakpointRefusal's errno, or 0.
  int aim(Trigger trigger, std::span<const uint64_t> addresses);
  // Aims them as before, with all their traps to spend.
  void renew();
  void enable();
  void disable();
  // The event that starts and stops them all; -1 if they are not aimed.
  [[nodiscard]] int leader() const { return registers_.empty() ? -1 : registers_[0].event.get(); }
  [[nodiscard]] bool has_trapped() const;

  // Visits each trap, and says whether it came before any register had run out, so that none before
  // it is missing. A sample's `addr` is the register's. Call aim() before using them again.
  void take(const std::function<void(const perfdata::Sample&, bool is_unbroken)>& visit);
  // Gives the registers back to the thread.
  void release();

 private:
  struct Register {
    FileDescriptor event;
    uint64_t address = 0;
    int traps_left = 0;
  };
  struct Unmap {
    void operator()(perf_event_mmap_page* ring) const;
  };

  int open(std::span<const uint64_t> addresses);

  uint32_t tid_;
  bool sees_kernel_;
  Trigger trigger_ = Trigger::kWrite;
  std::vector<Register> registers_;
  std::unique_ptr<perf_event_mmap_page, Unmap> ring_;
};

// What a watchpoint on amdmem's own thread does.
struct BreakpointTrial {
  int refusal = 0;  // as aim() returns it
  bool sees_kernel = false;
  uint32_t trap_time = 0;  // nanoseconds, which a hypervisor makes several times more
};
BreakpointTrial try_breakpoint();

}  // namespace amdmem::record
