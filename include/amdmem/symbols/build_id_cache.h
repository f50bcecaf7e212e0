#pragma once

#include <string>

#include "amdmem/perfdata/features.h"

// perf's store of recorded binaries, which lets a recording outlive a rebuild.
namespace amdmem::symbols {

// $PERF_BUILDID_DIR, else ~/.debug.
std::string default_build_id_cache();

// ".build-id/ab/cdef..."
std::string build_id_path(std::string_view build_id);

// Copies the file into the cache, or links a large one. `held_at` reaches it even if its own path
// no longer does; a large one is then copied only if it `was_sampled`. Files of the system's
// packages, which can be had again, are left out. The cache is a convenience, so a failure is
// silent.
void add_to_build_id_cache(const perfdata::BuildIdEntry& binary, const std::string& held_at,
                           bool was_sampled);

// For names that come as text. Returns the id that it goes by, as "symbols" in that id's folder.
std::string add_text_to_build_id_cache(std::string_view text);

}  // namespace amdmem::symbols
