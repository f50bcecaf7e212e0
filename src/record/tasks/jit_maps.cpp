#include "record/tasks/jit_maps.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "amdmem/symbols/build_id_cache.h"
#include "record/tasks/procfs.h"

namespace amdmem::record {
namespace {

constexpr size_t kMostProcesses = 256, kLargestKeptMap = 64 << 20;

}  // namespace

void JitMaps::watch(uint32_t pid) {
  if (places_.contains(pid) || places_.size() >= kMostProcesses) return;
  const std::string directory = fmt::format("/proc/{}/root/tmp", pid);
  Place place{FileDescriptor(::open(directory.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)),
              fmt::format("perf-{}.map", pid_in_own_namespace(pid)), start_time_of(pid)};
  if (place.directory) places_.emplace(pid, std::move(place));
}

std::vector<perfdata::BuildIdEntry> JitMaps::add_to_cache(Diagnostics& diagnostics) const {
  std::vector<perfdata::BuildIdEntry> entries;
  for (const auto& [pid, place] : places_) {
    // Anyone may write to /tmp, so a link there is not followed.
    const FileDescriptor map(
        ::openat(place.directory.get(), place.name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct stat status {};
    if (!map || ::fstat(map.get(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    auto text = read_file(fmt::format("/proc/self/fd/{}", map.get()), kLargestKeptMap);
    if (status.st_mtime < place.process_start) {
      diagnostics.warn(
          fmt::format("ignoring /tmp/{}, which is older than process {}", place.name, pid));
      text = "";
    }
    if (!text) continue;
    entries.push_back({PERF_RECORD_MISC_USER, -1, symbols::add_text_to_build_id_cache(*text),
                       fmt::format("/tmp/perf-{}.map", pid)});
  }
  return entries;
}

}  // namespace amdmem::record
