#pragma once

#include <optional>

#include "amdmem/symbols/address_spaces.h"
#include "amdmem/symbols/elf_file.h"

// Whether a file on this machine is the one that was recorded.
namespace amdmem::symbols {

enum class Identity { kSame, kUnproven, kDifferent };

// Old perf pads a short id with zeros, and every perf cuts a long one to 20 bytes.
bool same_build_id(std::string_view recorded, std::string_view actual);

// When a file was last written, in nanoseconds; nothing if it is no regular file.
std::optional<uint64_t> modification_time(const std::string& path);

// For an object recorded without a build id: goes by inode, file times and layout.
Identity judge_by_circumstance(const AddressSpaces& spaces, ObjectId object,
                               const FileDescriptor& file, const ElfFile& elf,
                               std::optional<uint64_t> recording_time);

}  // namespace amdmem::symbols
