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
// few traps, so the thread pays little however hot the address, even if amdmem dies.
class Breakpoints {
 public:
  explicit Breakpoints(uint32_t tid) : tid_(tid) {}
  ~Breakpoints() { release(); }

  // Sets a register for each address, disabled. Returns an errno, or 0.
  int aim(Trigger trigger, std::span<const uint64_t> addresses);
  void enable();
  void disable();
  [[nodiscard]] bool has_trapped() const;

  // Visits the traps up to the one with which a register ran out, so that none between them is
  // missing. A sample's `addr` is the register's. Call aim() before using them again.
  void take(const std::function<void(const perfdata::Sample&)>& visit);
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
  Trigger trigger_ = Trigger::kWrite;
  std::vector<Register> registers_;
  std::unique_ptr<perf_event_mmap_page, Unmap> ring_;
};

// Nanoseconds that a trap takes here, which a hypervisor makes several times more; 0 if none came.
uint32_t measure_trap_time();

}  // namespace amdmem::record
