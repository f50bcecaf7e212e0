#include "symbols/locate/jit_dump.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "amdmem/base/byte_cursor.h"

namespace amdmem::symbols {
namespace {

constexpr uint32_t kDumpMagic = 0x4a695444, kSwappedDumpMagic = 0x4454694a;
enum DumpRecord : uint32_t { kCodeLoad = 0, kCodeMove = 1 };
// Kind, size and time; then, for those two, process, thread and an address that is not needed.
constexpr size_t kRecordPrefix = 16, kTaskAndVma = 16;
// A load's code follows its name, and is never read.
constexpr size_t kMostOfARecord = 2048, kLargestMap = size_t{1} << 28;

}  // namespace

std::string jit_dump_as_map(const FileDescriptor& file) {
  std::vector<std::byte> buffer(kMostOfARecord);
  const auto read = [&](uint64_t offset) {
    return Bytes(buffer).first(read_at(file.get(), offset, buffer, "a jitdump"));
  };
  std::string map;
  std::map<uint64_t, std::string> names;  // by the runtime's index
  try {
    const uint32_t magic = ByteCursor(read(0), "a jitdump").u32();
    if (magic != kDumpMagic && magic != kSwappedDumpMagic) return {};
    const bool swapped = magic == kSwappedDumpMagic;
    ByteCursor header(read(0), "a jitdump", swapped);
    header.skip(8);
    for (uint64_t offset = header.u32(); map.size() < kLargestMap;) {
      ByteCursor record(read(offset), "a jitdump", swapped);
      const uint32_t kind = record.u32(), size = record.u32();
      if (size < kRecordPrefix) break;
      offset += size;
      if (kind != kCodeLoad && kind != kCodeMove) continue;
      record.skip(8 + kTaskAndVma + (kind == kCodeMove ? 8 : 0));
      const uint64_t start = record.u64(), length = record.u64();
      std::string& name = names[record.u64()];
      if (kind == kCodeLoad) name = record.text(record.remaining());
      std::replace_if(
          name.begin(), name.end(), [](char letter) { return letter == '\n' || letter == '\r'; },
          ' ');
      map += fmt::format("{:x} {:x} {}\n", start, length, name);
    }
  } catch (const Error&) {
    // The file has ended.
  }
  return map;
}

}  // namespace amdmem::symbols
