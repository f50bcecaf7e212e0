#pragma once

#include <cerrno>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "amdmem/base/byte_cursor.h"

// What hardware breakpoints saw during a recording: the RAW data of EventRole::kWatchLog, one entry
// a sample. docs/file-format.md describes the layout.
namespace amdmem::perfdata {

// Watchpoints cover aligned words of this size, in lines of the next.
inline constexpr uint32_t kWatchedWordSize = 8, kWatchedLineSize = 64;
inline constexpr uint32_t kWordsPerWatchedLine = kWatchedLineSize / kWatchedWordSize;

// One access that a watchpoint caught.
struct WatchHit {
  // Beside AccessFlags. The instruction overwrote its address, so only the word is known.
  static constexpr uint8_t kOnlyWordKnown = 0x80;

  uint64_t ip = 0, address = 0;
  uint32_t delay = 0;  // nanoseconds into the round
  uint32_t pid = 0, tid = 0;
  uint16_t cpu = 0;
  uint8_t width = 0;
  uint8_t flags = 0;  // 0: the code could not be read
};
static_assert(sizeof(WatchHit) == 32);

// A few milliseconds of watching some words of one line.
struct WatchRound {
  uint32_t pid = 0;
  uint64_t time = 0, address = 0;
  // If not 0, the line is that of a random sample of this instruction, and stands for its others.
  uint64_t picked_by = 0;
  uint8_t words = 0;             // a bit each
  bool on_every_thread = false;  // that was busy
  bool was_starved = false;      // a user of the line spent much of it waiting for a CPU
  uint32_t trap_time = 0;        // nanoseconds that a hit holds its thread up
  std::vector<WatchHit> hits;    // by time
};

// The addresses that one instruction used in consecutive runs by one thread.
struct Burst {
  uint32_t pid = 0, tid = 0;
  uint64_t time = 0, ip = 0;
  std::vector<uint64_t> addresses;
  std::optional<bool> is_on_huge_page;  // the last of them
};

struct BreakpointRefusal {
  // Beside what perf_event_open gives: a ring could not be locked, or a breakpoint opens but is
  // dead.
  static constexpr int kNoLockedMemory = ENOBUFS, kNeverTraps = ENODATA;

  uint32_t error_number = 0;

  // What follows "Hardware breakpoints", and what to do about it.
  [[nodiscard]] std::string cause() const;
  [[nodiscard]] std::string remedy() const;
};

// In nanoseconds. CPU time is that of the recorded tasks, in user and kernel code.
struct RunTimes {
  uint64_t wall = 0, cpu = 0;
  std::optional<uint64_t> kernel;  // the part of `cpu`
};

using WatchEntry = std::variant<std::monostate, WatchRound, Burst, BreakpointRefusal, RunTimes>;

// So many fit in one record.
inline constexpr size_t kMaxHitsPerRound = 2000;

void write_watch_entry(const WatchEntry& entry, ByteBuffer& raw);
// A kind that a later release adds comes back as monostate. Throws FormatError.
WatchEntry read_watch_entry(Bytes raw);

}  // namespace amdmem::perfdata
