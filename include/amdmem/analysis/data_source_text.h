#pragma once

#include <string>

#include "amdmem/perfdata/data_source.h"

// The labels of perf 6.12 for the fields of a sample's data_src.
namespace amdmem::analysis {

std::string op_text(perfdata::DataSource source);       // "LOAD"
std::string level_text(perfdata::DataSource source);    // "L1 hit"
std::string snoop_text(perfdata::DataSource source);    // "HitM"
std::string tlb_text(perfdata::DataSource source);      // "L1 or L2 hit"
std::string lock_text(perfdata::DataSource source);     // "Yes"
std::string blocked_text(perfdata::DataSource source);  // "Data"
// All of them: "|OP LOAD|LVL L1 hit|...".
std::string data_source_text(perfdata::DataSource source);

std::string page_size_text(uint64_t bytes);  // "4K"; "N/A" for 0

}  // namespace amdmem::analysis
