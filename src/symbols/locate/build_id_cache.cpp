#include "amdmem/symbols/build_id_cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/sendfile.h>

#include <cstdlib>
#include <filesystem>
#include <functional>

#include "amdmem/base/error.h"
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

// Not with its mode, which may be setuid.
bool copy_privately(const std::string& from, const std::string& to) {
  const FileDescriptor input = open_regular_file(from);
  const FileDescriptor output(::open(to.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  ssize_t count = 1;
  while (count > 0) count = ::sendfile(output.get(), input.get(), nullptr, kLargestCopy);
  return count == 0;
}

// What it holds may be private, and a copy would not have its own directory's protection.
std::filesystem::path private_cache() {
  namespace fs = std::filesystem;
  fs::path cache = default_build_id_cache();
  std::error_code failure;
  if (fs::create_directories(cache, failure)) fs::permissions(cache, fs::perms::owner_all, failure);
  return cache;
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

void add_to_build_id_cache(const perfdata::BuildIdEntry& binary, const std::string& held_at,
                           bool was_sampled) {
  namespace fs = std::filesystem;
  std::error_code failure;
  if (!binary.path.starts_with('/') || binary.id.empty()) return;
  const bool is_in_place = fs::equivalent(binary.path, held_at, failure);
  if (is_in_place && is_system_file(binary.path)) return;

  const fs::path cache = private_cache();
  const fs::path link = cache / build_id_path(binary.id);
  const fs::path home = fs::path(binary.path).relative_path() / to_hex(binary.id);
  const fs::path copy = cache / home / "elf";
  if (fs::exists(link / "elf", failure)) return;
  const auto file = ElfFile::open(held_at);
  if (!file || file->build_id() != binary.id) return;
  fs::create_directories(copy.parent_path(), failure);
  fs::remove(copy, failure);
  const bool is_large = file->image().size() > kLargestCopy;
  if (is_large && is_in_place) fs::create_hard_link(binary.path, copy, failure);
  const bool is_kept = is_large && is_in_place
                           ? !failure
                           : (!is_large || was_sampled) && copy_privately(held_at, copy);
  if (!is_kept) {
    fs::remove(copy, failure);
    return;
  }
  fs::create_directories(link.parent_path(), failure);
  fs::create_directory_symlink("../.." / home, link, failure);
}

std::string add_text_to_build_id_cache(std::string_view text) {
  constexpr size_t kIdBytes = 20;
  ByteBuffer digest;
  digest.put(uint64_t{std::hash<std::string_view>()(text)}).put(uint64_t{text.size()});
  std::string id(as_text(digest.bytes()));
  id.resize(kIdBytes);
  const std::filesystem::path folder = private_cache() / build_id_path(id);
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  try {
    write_all(create_file(folder / "symbols", 0600).get(), bytes_of(text), "the cache");
  } catch (const Error&) {
    std::filesystem::remove(folder / "symbols", failure);
  }
  return id;
}

}  // namespace amdmem::symbols
