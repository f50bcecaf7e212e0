#include "amdmem/perfdata/source_defect.h"

#include <fmt/format.h>

#include <array>

namespace amdmem::perfdata {

std::string defect_text(SourceDefect defect) {
  static constexpr std::array kLacks{"", "no samples", "no loads or stores", "no data addresses"};
  return fmt::format(
      "IBS opened but gave {}, so this recording can show nothing: record with --source software, "
      "and check the machine with amdmem doctor --self-test",
      kLacks.at(static_cast<size_t>(defect)));
}

SourceDefect defect_of(std::span<const Event> events) {
  for (const Event& event : events) {
    const auto defect = static_cast<SourceDefect>(event.attr.aux_sample_size);
    if (event.role() == EventRole::kIbs && defect <= SourceDefect::kNoAddresses) return defect;
  }
  return SourceDefect::kNone;
}

}  // namespace amdmem::perfdata
