#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "amdmem/perfdata/event.h"

namespace amdmem::perfdata {

// How an IBS event that opened gave nothing usable. amdmem's first attr keeps it in
// aux_sample_size, which means nothing without PERF_SAMPLE_AUX.
enum class SourceDefect : uint32_t { kNone, kNoSamples, kNoLoadsOrStores, kNoAddresses };

// The cause and its remedy.
std::string defect_text(SourceDefect defect);
SourceDefect defect_of(std::span<const Event> events);

}  // namespace amdmem::perfdata
