#pragma once

#include "contents.h"

namespace amdmem::perfdata {

// Well above the largest machine's topology or the longest list of build ids.
inline constexpr uint64_t kMaxFeatureSize = 64 << 20;

// Whether read_feature() looks at this section's bytes.
bool is_decoded_feature(uint64_t id);

// A damaged section costs a warning, not the samples.
void read_feature(uint64_t id, ByteCursor in, Recording::Contents& contents,
                  Diagnostics& diagnostics);

// `in` starts after the pid.
BuildIdEntry read_build_id(uint16_t misc, int32_t pid, ByteCursor in);

}  // namespace amdmem::perfdata
