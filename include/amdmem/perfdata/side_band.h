#pragma once

#include <optional>
#include <string>
#include <variant>

#include "amdmem/perfdata/sample.h"

namespace amdmem::perfdata {

// MMAP or MMAP2. The former has no device, inode or flags, and `prot` comes from its misc.
struct MmapRecord {
  uint32_t pid = 0, tid = 0;
  uint16_t cpumode = PERF_RECORD_MISC_USER;
  uint64_t start = 0, length = 0, page_offset = 0;
  uint32_t major = 0, minor = 0;
  uint64_t inode = 0, inode_generation = 0;
  std::string build_id;  // raw bytes; replaces device and inode
  uint32_t prot = 0, flags = 0;
  std::string path;
};

// What all processes that share a file's pages agree on.
constexpr uint64_t file_identity(uint32_t major, uint32_t minor, uint64_t inode) {
  return uint64_t{1} << 63 | (inode ^ uint64_t{major} << 51 ^ uint64_t{minor} << 36);
}

struct CommRecord {
  uint32_t pid = 0, tid = 0;
  bool exec = false;
  std::string comm;
};

// FORK or EXIT.
struct TaskRecord {
  uint32_t pid = 0, parent_pid = 0, tid = 0, parent_tid = 0;
  bool exit = false;
  bool already_running = false;  // synthesized (FORK_EXEC): does not inherit the parent's maps
};

struct KsymbolRecord {
  uint64_t address = 0;
  uint32_t length = 0;
  bool unregistered = false;
  std::string name;
};

struct CgroupRecord {
  uint64_t id = 0;
  std::string path;
};

// A record that says what samples' numbers mean.
struct SideBand {
  uint64_t time = 0;  // 0: from before the recording
  std::variant<MmapRecord, CommRecord, TaskRecord, KsymbolRecord, CgroupRecord> record;
};

// Nothing for other record types. Throws FormatError.
std::optional<SideBand> decode_side_band(const perf_event_attr& attr, Record record);

}  // namespace amdmem::perfdata
