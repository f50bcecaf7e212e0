#include "symbols/locate/open_binaries.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <atomic>
#include <map>

#include "amdmem/base/error.h"
#include "amdmem/symbols/open_binaries.h"
#include "symbols/elf/shrunk_files.h"

namespace amdmem::symbols {
namespace {

struct FileState {
  std::string inode, contents;  // both empty for a file that is not on disk

  explicit FileState(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return;
    inode = fmt::format("{}:{}", status.st_dev, status.st_ino);
    contents =
        fmt::format("{} {}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  }
};

struct KeptBinary {
  std::unique_ptr<ElfFile> file;
  std::string path;
  FileState state;
};

struct KeptBinaries {
  std::mutex mutex;
  std::map<std::pair<std::string, size_t>, KeptBinary> by_build;
  uint64_t pages_lost_before = lost_pages();
};

std::atomic<bool> keeps_any;

KeptBinaries& kept_binaries() {
  static auto* const kept = new KeptBinaries;  // the exit unmaps them more quickly
  return *kept;
}

}  // namespace

const ElfFile* keep_binary(std::unique_ptr<ElfFile> file, const std::string& path) {
  if (!file) return nullptr;
  const FileState state(path);
  // The size tells a stripped file and a debug file from their original.
  std::pair build(file->build_id(), file->image().size());
  if (build.first.empty()) {
    build.first = state.inode.empty()
                      ? std::to_string(std::hash<std::string_view>()(as_text(file->image())))
                      : state.inode + " " + state.contents;
  }
  KeptBinaries& kept = kept_binaries();
  const std::scoped_lock lock(kept.mutex);
  keeps_any = true;
  return kept.by_build.try_emplace(build, KeptBinary{std::move(file), path, state})
      .first->second.file.get();
}

void check_binaries_unchanged() {
  if (!keeps_any) return;
  const auto overwritten = [](const std::string& name) {
    return Error(
        name + " was overwritten while it was being read, so its names cannot be trusted",
        "run the command again: it will look for the recorded build in the build-id cache");
  };
  KeptBinaries& kept = kept_binaries();
  const std::scoped_lock lock(kept.mutex);
  for (const auto& [build, binary] : kept.by_build) {
    // A file that was renamed over, or deleted, stays whole for those who have it open.
    const FileState now(binary.path);
    if (now.inode == binary.state.inode && now.contents != binary.state.contents)
      throw overwritten(binary.path);
  }
  if (lost_pages() > kept.pages_lost_before) throw overwritten("a binary or its debug information");
}

}  // namespace amdmem::symbols
