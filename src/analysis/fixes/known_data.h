#pragma once

#include <span>

#include "amdmem/analysis/owner.h"

namespace amdmem::analysis {

// All that amdmem knows of particular libraries and runtimes. The first that fits is meant.
std::span<const KnownData> known_data();
// For a runtime library's data that none of those fits, and for a JVM's card table, which only the
// shape of its accesses gives away.
const KnownData& other_library_data();
const KnownData& card_table();

// Whether a list of KnownData has the name.
bool lists(std::string_view list, std::string_view name);

}  // namespace amdmem::analysis
