#pragma once

#include <linux/perf_event.h>

#include <cstdint>

#include "amdmem/base/byte_cursor.h"

// What amdmem adds to perf.data. Recordings must open in every later release, so the layouts
// here may grow but never change. docs/file-format.md describes them.
namespace amdmem::perfdata {

inline constexpr uint16_t kFormatVersion = 1;

enum class EventRole : uint16_t {
  kForeign = 0,   // not written by amdmem
  kIbs = 1,       // IBS loads and stores
  kSoftware = 2,  // timer ticks that landed just after a load or store
  kNearby = 3,    // timer ticks that only landed near one: evidence for c2c, not time in report
  kHeapLog = 4,
  kCompanion = 5,  // any other event, such as the one that carries branch stacks
  kWatchLog = 6,   // see watch_log.h
  kJitLog = 7,     // see jit_log.h
};

// The value of attr.sig_data, which means nothing to perf or the kernel without `sigtrap`.
// The attr is written first, so the tag outlives a recorder that is killed.
inline constexpr uint32_t kEventTagMagic = 0x414d444d;  // "AMDM"
constexpr uint64_t event_tag(EventRole role) {
  return uint64_t{kEventTagMagic} << 32 | uint64_t{kFormatVersion} << 16 |
         static_cast<uint16_t>(role);
}

// In such an event's samples WEIGHT is no latency, but Sample::ticks; 0 stands for 1.
constexpr bool is_of_timer(const perf_event_attr& attr) {
  return attr.sig_data == event_tag(EventRole::kSoftware) ||
         attr.sig_data == event_tag(EventRole::kNearby);
}

enum AccessFlags : uint8_t { kAccessLoad = 1, kAccessStore = 2, kAccessLocked = 4 };

// kIbs: the reserved upper half of a sample's CPU field. Bits 0-7 are the width in bytes
// (0: unknown), bits 8-15 are AccessFlags, since data_src hides the store of a load-and-store op.
constexpr uint32_t pack_access(uint8_t width, uint8_t flags) { return width | flags << 8; }
constexpr uint8_t packed_width(uint32_t packed) { return packed & 0xff; }
constexpr uint8_t packed_flags(uint32_t packed) { return packed >> 8 & 0xff; }

// What else is known of a tick. The size of ADDR's page is looked up for only a few.
enum TickFacts : uint8_t { kTickOnSmallPage = 1, kTickOnHugePage = 2, kTickInUnreadCode = 4 };

// kSoftware and kNearby: RAW holds a TickHeader, then `neighbour_count` Neighbours. With RAW's
// own length, that is a multiple of 8 bytes.
struct TickHeader {
  uint8_t width;  // of the access in the sample's ADDR
  uint8_t flags;  // its AccessFlags
  uint8_t neighbour_count;
  uint8_t facts;           // TickFacts
  uint32_t skipped_ticks;  // that the samples dropped since this ring's previous one stood for
  uint32_t hidden_ticks;   // those of them in code that could not be read or decoded
};
struct Neighbour {
  uint64_t address;
  int32_t ip_delta;  // from the sample's IP
  uint8_t width;
  uint8_t flags;
  uint16_t reserved;
};
static_assert(sizeof(TickHeader) == 12 && sizeof(Neighbour) == 16);

// kHeapLog: RAW holds whole entries of the sample's process, as 64-bit words after four bytes of
// padding. An entry's first word has its kind in bits 56-63 and the value below:
//   kStack     frame count | stack id, then return addresses, innermost first
//   kAllocate  size        | time, address, stack id
//   kFree      0           | time, address
// A stack id is a hash of the frames. Entries and chunks may come in any order.
enum class HeapEntryKind : uint8_t { kStack = 1, kAllocate = 2, kFree = 3 };
inline constexpr size_t kHeapLogPadding = 4;
constexpr uint64_t heap_entry_head(HeapEntryKind kind, uint64_t value) {
  return uint64_t{static_cast<uint8_t>(kind)} << 56 | bit_field(value, 0, 56);
}

struct HeapEntry {
  HeapEntryKind kind;
  uint64_t time, address, size, stack_id;
  Words frames;
};

// Reads one entry; the caller has skipped kHeapLogPadding. Throws FormatError.
HeapEntry read_heap_entry(ByteCursor& log);

}  // namespace amdmem::perfdata
