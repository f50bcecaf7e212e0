#pragma once

#include "amdmem/analysis/record_dump.h"

namespace amdmem::analysis {

// Throws FormatError.
void describe_sample(const perfdata::Recording& recording, const perfdata::Event& event,
                     perfdata::Record record, DumpedRecord& dumped);

// Adds a line for each register, if the event is IBS op or fetch. False if it is not, or if the
// payload is no valid set of registers.
bool describe_ibs_registers(const perfdata::Features& features, const perfdata::Event& event,
                            Bytes raw, std::vector<std::string>& lines);

std::string stamp_text(const perfdata::Event& event, uint32_t cpu, uint64_t time);

}  // namespace amdmem::analysis
