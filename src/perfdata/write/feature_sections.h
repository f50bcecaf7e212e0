#pragma once

#include <map>

#include "amdmem/perfdata/writer.h"

namespace amdmem::perfdata {

// The attr at the size that every perf since 6.1 accepts.
void put_attr(const perf_event_attr& attr, ByteBuffer& out);

// The section of each feature that has a value, by id.
std::map<uint32_t, ByteBuffer> encode_features(const Features& features,
                                               const std::vector<Event>& events,
                                               const WriteOptions& options);

}  // namespace amdmem::perfdata
