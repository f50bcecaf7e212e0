#pragma once

#include "amdmem/perfdata/features.h"
#include "amdmem/perfdata/side_band.h"

// Each function appends one whole record. Those that take an attr lay it out as the attr says,
// and undo the decoder of the same name.
namespace amdmem::perfdata {

// RAW is padded as the kernel pads it. Throws Error if the record would pass 65535 bytes.
void encode_sample(const perf_event_attr& attr, const Sample& sample, ByteBuffer& out);

// A mapping becomes MMAP2. The trailer has the record's own task and time, and `cpu` and `id`.
void encode_side_band(const perf_event_attr& attr, const SideBand& side_band, ByteBuffer& out,
                      uint32_t cpu = 0, uint64_t id = 0);

// Any other kernel record, from its body without the trailer.
void encode_record(const perf_event_attr& attr, uint32_t type, uint16_t misc, Bytes body,
                   const SampleId& id, ByteBuffer& out);

void encode_lost(const perf_event_attr& attr, uint64_t count, const SampleId& id, ByteBuffer& out);

void encode_build_id(const BuildIdEntry& entry, ByteBuffer& out);

}  // namespace amdmem::perfdata
