#pragma once

#include <array>
#include <string_view>

namespace amdmem::perfdata {

// Where memory samples come from. amdmem records with the first two, and reads them all.
enum class SourceKind { kIbs, kSoftware, kPebs, kSpe, kOther };

inline std::string_view source_name(SourceKind source) {
  static constexpr std::array kNames{"ibs", "software", "pebs", "spe", "other"};
  return kNames[static_cast<size_t>(source)];
}

}  // namespace amdmem::perfdata
