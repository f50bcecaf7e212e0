#pragma once

#include <string>
#include <vector>

#include "amdmem/render/record_dump.h"

namespace amdmem::render {

// One record in words, laid out as perf report -D has it. Not yet printable.
struct DumpedRecord {
  uint64_t offset = 0;
  uint32_t type = 0;
  Bytes bytes;
  std::string stamp;    // "CPU TIME ", as far as they are recorded
  std::string summary;  // "PERF_RECORD_COMM: sleep:12/12"
  std::vector<std::string> details;
  bool decoded = true;  // false if only its bytes can be shown
};

// Throws FormatError.
void describe_sample(const perfdata::Recording& recording, const perfdata::Event& event,
                     perfdata::Record record, DumpedRecord& dumped);

// Adds a line for each register, if the event is IBS op or fetch. False if it is not, or if the
// payload is no valid set of registers.
bool describe_ibs_registers(const perfdata::Features& features, const perfdata::Event& event,
                            Bytes raw, std::vector<std::string>& lines);

std::string stamp_text(const perfdata::Event& event, uint32_t cpu, uint64_t time);

}  // namespace amdmem::render
