#include "amdmem/symbols/build_id_cache.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "amdmem/base/text.h"
#include "amdmem/symbols/elf_file.h"

namespace amdmem::symbols {
namespace {

// A hard link is free, but does not survive a file that is overwritten in place.
constexpr uint64_t kLargestCopy = 64 << 20;

bool is_system_file(std::string_view path) {
  for (const char* prefix : {"/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/"}) {
    if (path.starts_with(prefix)) return !path.starts_with("/usr/local/");
  }
  return false;
}

}  // namespace

std::string default_build_id_cache() {
  if (const char* chosen = std::getenv("PERF_BUILDID_DIR")) return chosen;
  const char* home = std::getenv("HOME");
  return fmt::format("{}/.debug", home != nullptr ? home : "");
}

std::string build_id_path(std::string_view build_id) {
  return fmt::format(".build-id/{}/{}", to_hex(build_id.substr(0, 1)),
                     to_hex(build_id.substr(!build_id.empty())));
}

void add_to_build_id_cache(const perfdata::BuildIdEntry& binary) {
  namespace fs = std::filesystem;
  if (!binary.path.starts_with('/') || is_system_file(binary.path)) return;
  const auto file = ElfFile::open(binary.path);
  if (!file || binary.id.empty() || file->build_id() != binary.id) return;

  const fs::path cache = default_build_id_cache();
  const fs::path link = cache / build_id_path(binary.id);
  const fs::path home = fs::path(binary.path).relative_path() / to_hex(binary.id);
  const fs::path copy = cache / home / "elf";
  std::error_code failure;
  if (fs::exists(link / "elf", failure)) return;
  // The binaries may be private, and a copy would not have their directories' protection.
  if (fs::create_directories(cache, failure)) fs::permissions(cache, fs::perms::owner_all, failure);
  fs::create_directories(copy.parent_path(), failure);
  fs::remove(copy, failure);
  if (file->image().size() <= kLargestCopy) {
    fs::copy_file(binary.path, copy, failure);
  } else {
    fs::create_hard_link(binary.path, copy, failure);
  }
  if (failure) {
    fs::remove(copy, failure);
    return;
  }
  fs::create_directories(link.parent_path(), failure);
  fs::create_directory_symlink("../.." / home, link, failure);
}

}  // namespace amdmem::symbols
