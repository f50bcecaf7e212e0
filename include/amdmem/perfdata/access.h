#pragma once

#include "amdmem/perfdata/sample.h"

namespace amdmem::perfdata {

// A load or store that a sample gives evidence of.
struct Access {
  uint64_t ip = 0, address = 0;
  uint8_t width = 0;  // bytes; 0 if the source does not say
  uint8_t flags = 0;  // AccessFlags; 0 if not a memory op
};

// Zeros for a sample that is no timer tick.
inline TickHeader tick_header(const Event& event, const Sample& sample) {
  if (!event.is_timer_tick() || sample.raw.size() < sizeof(TickHeader)) return {};
  return load<TickHeader>(sample.raw.data());
}

inline Access own_access(const Event& event, const Sample& sample) {
  const DataSource source = sample.data_src;
  Access access{sample.ip, sample.addr};
  access.flags = (source.is_load() ? kAccessLoad : 0) | (source.is_store() ? kAccessStore : 0);
  if (access.flags != 0 && source.is_locked()) access.flags |= kAccessLocked;
  if (event.role() == EventRole::kIbs) {
    access.width = packed_width(sample.cpu_reserved);
    access.flags |= packed_flags(sample.cpu_reserved);
  } else if (event.is_timer_tick()) {
    const TickHeader tick = tick_header(event, sample);
    access.width = tick.width;
    access.flags |= tick.flags;
  }
  return access;
}

// The other accesses of a timer tick's basic block.
template <class Visit>
void for_each_neighbour(const Event& event, const Sample& sample, Visit visit) {
  const size_t count = tick_header(event, sample).neighbour_count;
  if (count == 0) return;
  ByteCursor payload(sample.raw.subspan(sizeof(TickHeader)), "a software sample");
  for (size_t i = 0; i < count; ++i) {
    const auto neighbour = load<Neighbour>(payload.take(sizeof(Neighbour)).data());
    visit(Access{sample.ip + neighbour.ip_delta, neighbour.address, neighbour.width,
                 neighbour.flags});
  }
}

}  // namespace amdmem::perfdata
