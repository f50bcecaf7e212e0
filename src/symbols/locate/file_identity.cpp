#include "symbols/locate/file_identity.h"

#include <elf.h>
#include <fmt/format.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <filesystem>

namespace amdmem::symbols {
namespace {

constexpr size_t kRecordedIdSize = 20;
constexpr uint64_t kSmallestPage = 4096;

uint64_t nanoseconds(timespec time) { return time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec; }

// File systems reuse an inode number at once, but give it a new generation.
bool generation_differs(const Object& object, const FileDescriptor& file) {
  long generation = 0;
  return object.inode_generation != 0 && ioctl(file.get(), FS_IOC_GETVERSION, &generation) == 0 &&
         static_cast<uint32_t>(generation) != static_cast<uint32_t>(object.inode_generation);
}

// A new link or mode changes a file's ctime too, but only a new name changes its directory.
bool was_put_in_place_after(uint64_t time, const FileDescriptor& file, const struct stat& status) {
  std::error_code failure;
  const auto path =
      std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", file.get()), failure);
  struct stat directory {};
  return nanoseconds(status.st_ctim) > time && (stat(path.parent_path().c_str(), &directory) != 0 ||
                                                nanoseconds(directory.st_mtim) > time);
}

// Whether the mapping is this file's code segment, or the whole file.
bool fits_code(const Mapping& mapping, const ElfFile& elf) {
  const uint64_t end = round_up(mapping.offset_of(mapping.end), kSmallestPage);
  return std::any_of(elf.segments().begin(), elf.segments().end(), [&](const ElfSegment& segment) {
    const uint64_t segment_end = round_up(segment.offset + segment.file_size, kSmallestPage);
    return segment.type == PT_LOAD && segment.executable &&
           (mapping.file_offset == 0 ? end >= segment_end : end == segment_end);
  });
}

}  // namespace

bool same_build_id(std::string_view recorded, std::string_view actual) {
  const auto padded = [](std::string_view id) {
    std::string result(id);
    result.resize(kRecordedIdSize);
    return result;
  };
  return !actual.empty() && padded(recorded) == padded(actual);
}

std::optional<uint64_t> modification_time(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return nanoseconds(status.st_mtim);
}

Identity judge_by_circumstance(const AddressSpaces& spaces, ObjectId id, const FileDescriptor& file,
                               const ElfFile& elf, std::optional<uint64_t> recording_time) {
  const Object& object = spaces.objects()[id];
  struct stat status {};
  if (fstat(file.get(), &status) != 0) return Identity::kDifferent;
  const uint64_t recorded = recording_time.value_or(UINT64_MAX);
  if (nanoseconds(status.st_mtim) > recorded) return Identity::kDifferent;
  if (object.inode == 0) return Identity::kSame;
  // An overlay file system may add high bits to the number that the kernel recorded.
  if (static_cast<uint32_t>(status.st_ino) == static_cast<uint32_t>(object.inode))
    return generation_differs(object, file) ? Identity::kDifferent : Identity::kSame;

  // Another file, though perhaps a true copy, as on a second machine with the same packages.
  if (was_put_in_place_after(recorded, file, status)) return Identity::kDifferent;
  for (const Mapping& mapping : spaces.mappings()) {
    if (mapping.object != id) continue;
    if (makedev(mapping.major, mapping.minor) == status.st_dev) return Identity::kDifferent;
    if ((mapping.prot & PROT_EXEC) != 0 && !fits_code(mapping, elf)) return Identity::kDifferent;
  }
  return Identity::kUnproven;
}

}  // namespace amdmem::symbols
