#include "record/tasks/moved_text.h"

#include <elf.h>
#include <unistd.h>

#include "record/tasks/procfs.h"

namespace amdmem::record {
namespace {

using perfdata::MmapRecord;

// Segments that are aligned for huge pages leave holes between them.
constexpr uint64_t kLargestHole = 2 << 20, kComparedBytes = 4096;

uint64_t page_start(uint64_t address) { return address & -uint64_t(::sysconf(_SC_PAGESIZE)); }

// The file's code, if the file is loaded at `bias` and the process really holds those bytes.
std::optional<MmapRecord> text_within(const MmapRecord& map, const symbols::ElfFile& elf,
                                      uint64_t bias, MmapRecord file) {
  for (const symbols::ElfSegment& text : elf.segments()) {
    const uint64_t loaded = bias + text.address;
    const uint64_t start = std::max(map.start, loaded);
    const uint64_t end = std::min(map.start + map.length, loaded + text.file_size);
    if (text.type != PT_LOAD || !text.executable || start >= end) continue;
    const uint64_t offset = text.offset + (start - loaded);
    const uint64_t size = std::min(end - start, kComparedBytes);
    if (read_memory(map.pid, start, start + size) != as_text(elf.bytes_at(offset, size))) {
      continue;
    }
    file.pid = map.pid;
    file.tid = map.tid;
    file.prot = map.prot;
    file.start = page_start(start);
    file.page_offset = page_start(offset);
    file.length = round_up(end, ::sysconf(_SC_PAGESIZE)) - file.start;
    return file;
  }
  return std::nullopt;
}

}  // namespace

std::optional<MmapRecord> origin_of_moved_text(const MmapRecord& map, const ProcessTable& processes,
                                               Binaries& binaries) {
  for (const MmapRecord* neighbour :
       processes.neighbours(map.pid, map.start, map.start + map.length, kLargestHole)) {
    const Binary* binary = binaries.open(*neighbour, UINT64_MAX);
    const symbols::ElfFile* elf = binary != nullptr ? binary->code() : nullptr;
    if (elf == nullptr) continue;
    // Two segments may share the neighbour's page of the file.
    for (const symbols::ElfSegment& segment : elf->segments()) {
      if (segment.type != PT_LOAD || neighbour->page_offset < page_start(segment.offset) ||
          neighbour->page_offset >= segment.offset + segment.file_size) {
        continue;
      }
      const uint64_t bias =
          neighbour->start - neighbour->page_offset + segment.offset - segment.address;
      if (auto text = text_within(map, *elf, bias, *neighbour)) return text;
    }
  }
  return std::nullopt;
}

}  // namespace amdmem::record
