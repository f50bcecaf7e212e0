#include "record/tasks/jit_maps.h"

#include <fcntl.h>
#include <fmt/format.h>

#include "amdmem/symbols/build_id_cache.h"
#include "amdmem/symbols/perf_map.h"
#include "record/kernel/event_set.h"
#include "record/tasks/procfs.h"

namespace amdmem::record {
namespace {

constexpr size_t kMostProcesses = 256;

}  // namespace

void JitMaps::watch(uint32_t pid) {
  if (places_.contains(pid) || places_.size() >= kMostProcesses) return;
  const std::string directory = proc_is_foreign() ? "/tmp" : proc_path(pid, "root/tmp");
  Place place{FileDescriptor(::open(directory.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)),
              fmt::format("perf-{}.map", pid_in_own_namespace(pid)), start_time_of(pid)};
  if (place.directory && !is_among_last_descriptors(place.directory))
    places_.emplace(pid, std::move(place));
}

std::vector<perfdata::BuildIdEntry> JitMaps::add_to_cache(Diagnostics& diagnostics) const {
  std::vector<perfdata::BuildIdEntry> entries;
  for (const auto& [pid, place] : places_) {
    auto map = symbols::read_perf_map(
        fmt::format("/proc/self/fd/{}/{}", place.directory.get(), place.name));
    if (!map) continue;
    if (map->modified < place.process_start) {
      diagnostics.warn(
          fmt::format("ignoring /tmp/{}, which is older than process {}", place.name, pid));
      map->text.clear();
    }
    entries.push_back({PERF_RECORD_MISC_USER, -1, symbols::add_text_to_build_id_cache(map->text),
                       fmt::format("/tmp/perf-{}.map", pid)});
  }
  return entries;
}

}  // namespace amdmem::record
