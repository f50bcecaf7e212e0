#pragma once

#include <linux/perf_event.h>

#include "amdmem/base/bytes.h"

namespace amdmem::perfdata {

// A sample's data_src word. Each field holds unshifted PERF_MEM_* values.
struct DataSource {
  // Every field says "not available", as the kernel spells it.
  static constexpr uint64_t kUnknown = 0x1e05080021;

  uint64_t word = kUnknown;

  [[nodiscard]] constexpr uint32_t op() const { return bit_field(word, 0, 5); }
  [[nodiscard]] constexpr uint32_t level() const { return bit_field(word, 5, 14); }
  [[nodiscard]] constexpr uint32_t snoop() const { return bit_field(word, 19, 5); }
  [[nodiscard]] constexpr uint32_t lock() const { return bit_field(word, 24, 2); }
  [[nodiscard]] constexpr uint32_t tlb() const { return bit_field(word, 26, 7); }
  [[nodiscard]] constexpr uint32_t level_number() const { return bit_field(word, 33, 4); }
  [[nodiscard]] constexpr bool remote() const { return bit_field(word, 37, 1) != 0; }
  [[nodiscard]] constexpr uint32_t snoop_extension() const { return bit_field(word, 38, 2); }
  [[nodiscard]] constexpr uint32_t blocked() const { return bit_field(word, 40, 3); }
  [[nodiscard]] constexpr uint32_t hops() const { return bit_field(word, 43, 3); }

  [[nodiscard]] constexpr bool is_load() const { return (op() & PERF_MEM_OP_LOAD) != 0; }
  [[nodiscard]] constexpr bool is_store() const { return (op() & PERF_MEM_OP_STORE) != 0; }
  [[nodiscard]] constexpr bool is_locked() const { return (lock() & PERF_MEM_LOCK_LOCKED) != 0; }
  [[nodiscard]] constexpr bool is_hitm() const { return (snoop() & PERF_MEM_SNOOP_HITM) != 0; }
};

}  // namespace amdmem::perfdata
