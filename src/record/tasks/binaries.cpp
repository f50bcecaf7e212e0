#include "record/tasks/binaries.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cerrno>

#include "amdmem/base/text.h"
#include "amdmem/symbols/build_id_cache.h"
#include "record/kernel/event_set.h"
#include "record/tasks/procfs.h"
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

Binary::Binary(std::unique_ptr<symbols::ElfFile> elf, bool keeps_code, FileDescriptor file,
               std::string path, const struct stat& status)
    : build_id_(elf->build_id()),
      path_(file ? fmt::format("/proc/self/fd/{}", file.get()) : std::move(path)),
      file_(std::move(file)),
      status_(status),
      elf_(keeps_code ? std::move(elf) : nullptr) {}

const symbols::ElfFile* Binary::code() const {
  was_read_ = true;
  struct stat now {};
  const bool same_inode = (file_ ? ::fstat(file_.get(), &now) : ::stat(path_.c_str(), &now)) == 0 &&
                          now.st_ino == status_.st_ino && now.st_dev == status_.st_dev;
  const bool overwritten = same_inode && (now.st_size != status_.st_size ||
                                          nanoseconds(now.st_mtim) != nanoseconds(status_.st_mtim));
  return overwritten ? nullptr : elf_.get();
}

void Binary::note_name(const std::string& path) {
  if (recorded_path_.empty()) recorded_path_ = path;
}

void Binary::add_to_cache() const {
  symbols::add_to_build_id_cache({.id = build_id_, .path = recorded_path_}, path_, was_read_);
}

Binaries::Binaries(Diagnostics& diagnostics)
    : diagnostics_(diagnostics), start_time_(monotonic_time()), file_limit_(raise_file_limit()) {}

std::optional<std::string> Binaries::locate(const perfdata::MmapRecord& map, uint64_t time,
                                            struct stat& status) const {
  const uint64_t now = monotonic_time();
  const uint64_t age = now - std::clamp(time, start_time_, now);
  const auto exists = [&](const std::string& path) {
    return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  };
  const std::string process = proc_path(map.pid, "");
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
  return (map.prot & PROT_EXEC) != 0 ? open(map, time) : nullptr;
}

Binary* Binaries::open(const perfdata::MmapRecord& map, uint64_t time) {
  if (map.cpumode != PERF_RECORD_MISC_USER) return nullptr;
  struct stat status {};
  std::string path;
  // A 32-bit process has a vdso of its own.
  const bool is_vdso = map.path == "[vdso]" && map.start > UINT32_MAX;
  if (!is_vdso) {
    if (!map.path.starts_with('/') || map.path.starts_with("//")) return nullptr;
    // A jitdump is mapped as code only to be seen, and grows all the time.
    if (base_name(map.path).starts_with("jit-") && map.path.ends_with(".dump")) return nullptr;
    path = locate(map, time, status).value_or("");
    if (path.empty()) return nullptr;
  }
  const Version version{status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size),
                        nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
  const auto [entry, is_new] = binaries_.try_emplace(version);
  if (!is_new) return entry->second.get();
  FileDescriptor file = is_vdso ? FileDescriptor() : open_regular_file(path);
  if (!is_vdso && !file && errno == EMFILE) {
    diagnostics_.warn(fmt::format(
        "all {} open files that the limit allows are in use, so programs cannot be "
        "read, and names or samples may be missing; raise the hard limit (as root: ulimit -n)",
        file_limit_));
  }
  auto elf = is_vdso ? symbols::ElfFile::own_vdso() : symbols::ElfFile::open(file);
  if (!elf) return nullptr;
  const bool keeps_code = binaries_.size() <= kMaxKeptFiles;
  // Other work needs descriptors too.
  if (!keeps_code || static_cast<uint64_t>(file.get()) > file_limit_ / 4 * 3) file.close();
  entry->second =
      std::make_unique<Binary>(std::move(elf), keeps_code, std::move(file), path, status);
  return entry->second.get();
}

void Binaries::add_to_cache() const {
  for (const auto& entry : binaries_) {
    if (entry.second) entry.second->add_to_cache();
  }
}

}  // namespace amdmem::record
