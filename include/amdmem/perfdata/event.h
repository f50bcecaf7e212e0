#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <string>
#include <vector>

#include "amdmem/perfdata/extensions.h"

namespace amdmem::perfdata {

struct Event {
  perf_event_attr attr{};
  std::vector<uint64_t> ids;
  std::string name;
  uint64_t sample_count = 0;  // filled by the reader

  [[nodiscard]] bool has(uint64_t sample_fields) const {
    return (attr.sample_type & sample_fields) != 0;
  }
  [[nodiscard]] EventRole role() const {
    return attr.sig_data >> 32 == kEventTagMagic ? static_cast<EventRole>(attr.sig_data & 0xffff)
                                                 : EventRole::kForeign;
  }
  // Its samples only carry entries, and say nothing of where or when they were taken.
  [[nodiscard]] bool is_log() const {
    return role() == EventRole::kHeapLog || role() == EventRole::kWatchLog ||
           role() == EventRole::kJitLog;
  }
  [[nodiscard]] bool is_timer_tick() const {
    return role() == EventRole::kSoftware || role() == EventRole::kNearby;
  }
  [[nodiscard]] bool has_latency() const {
    return has(PERF_SAMPLE_WEIGHT_TYPE) && !is_timer_tick();
  }
};

}  // namespace amdmem::perfdata
