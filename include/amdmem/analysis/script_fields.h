#pragma once

#include <string>
#include <vector>

#include "amdmem/perfdata/recording.h"

namespace amdmem::analysis {

enum class ScriptField {
  kComm,
  kPid,
  kTid,
  kCpu,
  kMisc,
  kTime,
  kPeriod,
  kEvent,
  kAddr,
  kDataSrc,
  kWeight,
  kInsLat,
  kRetireLat,
  kCgroup,
  kIp,
  kSym,
  kSymOff,
  kDso,
  kDsoOff,
  kSrcLine,
  kIRegs,
  kURegs,
  kBrStack,
  kBrStackSym,
  kBrStackOff,
  kPhysAddr,
  kDataPageSize,
  kCodePageSize,
};

// What script prints for one event.
struct ScriptEvent {
  uint32_t fields = 0;  // a bit for each ScriptField; with none, the event is not printed
  std::string name;
  bool has_call_chain = false, has_saved_stack = false;
  bool names_its_address = false;  // a page fault's address gets a symbol too
  std::vector<std::string> user_registers, interrupt_registers;

  [[nodiscard]] bool has(ScriptField field) const {
    return (fields >> static_cast<int>(field) & 1) != 0;
  }
};

std::vector<std::string> script_field_names();

// By event. Each request is a value of perf's -F: "[TYPE:]FIELD,..." or "[TYPE:]+FIELD,-FIELD".
// Throws UsageError for a bad request, and Error for a field that no sample has.
std::vector<ScriptEvent> choose_script_fields(const perfdata::Recording& recording,
                                              const std::vector<std::string>& requests);

// The names of the registers that `mask` selects, on the recording's architecture.
std::vector<std::string> register_names(const perfdata::Recording& recording, uint64_t mask);

}  // namespace amdmem::analysis
