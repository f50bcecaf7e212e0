#pragma once

#include <optional>

#include "amdmem/perfdata/data_source.h"
#include "amdmem/pmu/capabilities.h"

namespace amdmem::pmu {

// The registers in the RAW payload of an ibs_op sample.
struct IbsOp {
  uint32_t caps = 0;
  uint64_t data = 0, data2 = 0, data3 = 0;
  uint64_t linear_address = 0, physical_address = 0, branch_target = 0;

  // Nothing if `raw` is too short.
  static std::optional<IbsOp> parse(Bytes raw);

  [[nodiscard]] bool is_load() const { return flag(0); }
  [[nodiscard]] bool is_store() const { return flag(1); }
  [[nodiscard]] bool is_locked() const { return flag(15); }
  [[nodiscard]] bool has_address() const { return flag(17); }
  [[nodiscard]] bool has_physical_address() const { return flag(18); }
  [[nodiscard]] bool is_retired_branch() const { return bit_field(data, 37, 1) != 0; }
  // Only such a load has a latency.
  [[nodiscard]] bool is_missing_load() const { return is_load() && flag(7); }
  [[nodiscard]] uint32_t miss_latency() const { return bit_field(data3, 32, 16); }
  [[nodiscard]] uint16_t tag_to_retire() const { return bit_field(data, 16, 16); }
  // In bytes; 0 if not given.
  [[nodiscard]] uint8_t width() const {
    const uint64_t code = bit_field(data3, 22, 4);
    return code == 0 || code > 8 ? 0 : 1 << (code - 1);
  }
  // In bytes; 0 if not given.
  [[nodiscard]] uint64_t page_size() const;
  // What Linux 6.12 makes of these registers, for the kernels that make nothing of them.
  [[nodiscard]] perfdata::DataSource data_source(const CpuModel& cpu) const;

  [[nodiscard]] bool flag(unsigned data3_bit) const { return bit_field(data3, data3_bit, 1) != 0; }
};

}  // namespace amdmem::pmu
