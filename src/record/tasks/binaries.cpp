#include "record/tasks/binaries.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include "record/tasks/signal_watch.h"

namespace amdmem::record {
namespace {

// Each kept file takes one of the process's limited mappings.
constexpr size_t kMaxKeptFiles = 20000;

uint64_t nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000ULL + time.tv_nsec; }

// A time in the future is some other machine's clock, and says nothing.
bool happened_within(const timespec& when, uint64_t last_nanoseconds) {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  return nanoseconds(now) - nanoseconds(when) < last_nanoseconds;
}

}  // namespace

Binary::Binary(std::unique_ptr<symbols::ElfFile> elf, bool keeps_code, std::string path,
               const struct stat& status)
    : build_id_(elf->build_id()),
      path_(std::move(path)),
      status_(status),
      elf_(keeps_code ? std::move(elf) : nullptr) {}

const symbols::ElfFile* Binary::code() const {
  struct stat now {};
  const bool same_inode = ::stat(path_.c_str(), &now) == 0 && now.st_ino == status_.st_ino &&
                          now.st_dev == status_.st_dev;
  const bool overwritten = same_inode && (now.st_size != status_.st_size ||
                                          nanoseconds(now.st_mtim) != nanoseconds(status_.st_mtim));
  return overwritten ? nullptr : elf_.get();
}

Binaries::Binaries(bool keeps_code, Diagnostics& diagnostics)
    : keeps_code_(keeps_code), diagnostics_(diagnostics), start_time_(monotonic_time()) {}

std::optional<std::string> Binaries::locate(const perfdata::MmapRecord& map, uint64_t time,
                                            struct stat& status) const {
  const uint64_t now = monotonic_time();
  const uint64_t age = now - std::clamp(time, start_time_, now);
  const auto exists = [&](const std::string& path) {
    return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  };
  const std::string process = fmt::format("/proc/{}/", map.pid);
  const std::string in_container = process + "root" + map.path;
  for (const std::string& path :
       {map.path, in_container, process + "exe",
        fmt::format("{}map_files/{:x}-{:x}", process, map.start, map.start + map.length)}) {
    if (exists(path) && status.st_ino == map.inode && !happened_within(status.st_mtim, age)) {
      return path;
    }
  }
  // Layered file systems report other inodes to the kernel's records than to stat.
  for (const std::string& path : {in_container, map.path}) {
    if (!exists(path)) continue;
    if (!happened_within(status.st_ctim, age)) return path;
    diagnostics_.warn(
        fmt::format("{} changed before it could be read, so its names may be wrong", map.path));
    break;
  }
  return std::nullopt;
}

Binary* Binaries::find(const perfdata::MmapRecord& map, uint64_t time) {
  if ((map.prot & PROT_EXEC) == 0 || map.cpumode != PERF_RECORD_MISC_USER) return nullptr;
  struct stat status {};
  std::string path;
  // A 32-bit process has a vdso of its own.
  const bool is_vdso = map.path == "[vdso]" && map.start > UINT32_MAX;
  if (!is_vdso) {
    if (!map.path.starts_with('/') || map.path.starts_with("//")) return nullptr;
    path = locate(map, time, status).value_or("");
    if (path.empty()) return nullptr;
  }
  const Version version{status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size),
                        nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
  const auto [entry, is_new] = binaries_.try_emplace(version);
  if (!is_new) return entry->second.get();
  if (auto elf = is_vdso ? symbols::ElfFile::own_vdso() : symbols::ElfFile::open(path)) {
    const bool keeps_code = keeps_code_ && binaries_.size() <= kMaxKeptFiles;
    entry->second = std::make_unique<Binary>(std::move(elf), keeps_code, path, status);
  }
  return entry->second.get();
}

}  // namespace amdmem::record
