#pragma once

#include <optional>

#include "amdmem/perfdata/sample.h"
#include "amdmem/x86/access_plan.h"

namespace amdmem::record {

// What pmu::request_machine_state() asked for; nothing unless the sample is of 64-bit user code.
inline std::optional<x86::MachineState> machine_state_of(const perfdata::Sample& sample) {
  constexpr size_t kSampledRegisters = 20;
  // Where each register, in encoding order, lies among those that the kernel saves.
  constexpr std::array<uint8_t, 16> kSampledAs{0,  2,  3,  1,  7,  6,  4,  5,
                                               12, 13, 14, 15, 16, 17, 18, 19};
  const perfdata::Registers& registers = sample.user_registers;
  if (sample.cpumode() != PERF_RECORD_MISC_USER || registers.abi != PERF_SAMPLE_REGS_ABI_64 ||
      registers.values.size() != kSampledRegisters) {
    return std::nullopt;
  }
  x86::MachineState state{.ip = sample.ip, .stack = sample.user_stack};
  for (size_t at = 0; at < kSampledAs.size(); ++at)
    state.registers[at] = registers.values[kSampledAs[at]];
  return state;
}

inline uint8_t access_flags(const x86::Access& access) {
  return (access.load ? perfdata::kAccessLoad : 0) | (access.store ? perfdata::kAccessStore : 0) |
         (access.locked ? perfdata::kAccessLocked : 0);
}

}  // namespace amdmem::record
