#pragma once

#include "amdmem/perfdata/features.h"
#include "amdmem/pmu/capabilities.h"

namespace amdmem::record {

// This machine's names and topology.
perfdata::Features read_machine_features(const pmu::Capabilities& capabilities);

}  // namespace amdmem::record
