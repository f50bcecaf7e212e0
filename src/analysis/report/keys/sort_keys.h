#pragma once

#include <span>
#include <string_view>

#include "analysis/report/keys/keyed_sample.h"

namespace amdmem::analysis {

// What is cheap to learn of a sample. Within one recording, equal tokens mean equal labels, so a
// label is worked out once for each token rather than for each sample.
struct Probe {
  uint64_t token = 0, second_token = 0;
  uint64_t number = 0;
};

inline constexpr uint8_t kNameBits = 22;

// One row serves --sort, --fields and completion.
struct SortKey {
  std::string_view name, header;
  Probe (*probe)(KeyedSample&);
  Label (*label)(KeyedSample&);
  uint8_t label_bits = kNameBits, number_bits = 0;
  bool needs_branches = false;
};

std::span<const SortKey> sample_keys();   // from the sample's own fields
std::span<const SortKey> address_keys();  // from what its addresses name

// By name, or by prefix as in perf; null if there is none.
const SortKey* find_sort_key(std::string_view typed);

}  // namespace amdmem::analysis
