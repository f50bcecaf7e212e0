#pragma once

#include <string>
#include <variant>
#include <vector>

#include "amdmem/base/byte_cursor.h"

// What was read from a live runtime: the RAW data of EventRole::kJitLog, one entry a sample, of the
// sample's process. docs/file-format.md describes the layout.
namespace amdmem::perfdata {

// A function that was generated at run time; or, if its bounds are not known, a run of whole
// instructions.
struct JitCode {
  uint64_t start = 0, size = 0;
  std::string name;  // empty if unknown
  uint64_t bytes_start = 0;
  std::string bytes;  // of hot code only; they may reach beyond the function, or fall short of it
};

// An object of a managed heap, as far as it lies in a line that several threads use.
struct ManagedObject {
  struct Field {
    uint32_t offset = 0, size = 0;
    std::string name, type, owner;  // an array's element is named "[3]", and has no owner
  };

  uint64_t start = 0, size = 0;
  uint64_t line = 0;
  std::string type;
  std::vector<Field> fields;  // by offset
};

using JitEntry = std::variant<std::monostate, JitCode, ManagedObject>;

inline constexpr uint64_t kManagedLineSize = 64;
// So that an entry fits in one record.
inline constexpr size_t kMostJitBytes = 48 << 10, kLongestJitName = 256;

void write_jit_entry(const JitEntry& entry, ByteBuffer& raw);
// A kind that a later release adds comes back as monostate. Throws FormatError.
JitEntry read_jit_entry(Bytes raw);

}  // namespace amdmem::perfdata
