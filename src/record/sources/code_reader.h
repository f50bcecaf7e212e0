#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <optional>

#include "amdmem/base/diagnostics.h"
#include "amdmem/x86/access_plan.h"
#include "record/tasks/process_table.h"

namespace amdmem::record {

// An instruction that a process was at, and when.
struct CodePoint {
  uint32_t pid = 0;
  uint64_t ip = 0, time = 0;
};

// Decodes the user code of 64-bit processes: from the mapped file, or where there is none, as for
// a JIT's code, from the live process. Only on x86-64. What it returns lasts until the next call,
// and is null or nothing if the code cannot be read.
class CodeReader {
 public:
  // `processes` must be current as of each question.
  CodeReader(const ProcessTable& processes, Diagnostics& diagnostics)
      : processes_(processes), diagnostics_(diagnostics) {}

  // Where the function's bounds are unknown, this is the code around the instruction.
  struct InFunction {
    const x86::FunctionCode* code;
    size_t offset;
  };
  std::optional<InFunction> function_at(const CodePoint& point);
  // For an interrupt taken there.
  const x86::AccessPlan* plan_at(const CodePoint& point);
  // What that one instruction loads and stores, without addresses.
  const std::vector<x86::Access>* accesses_at(const CodePoint& point);
  // False if that is not known.
  [[nodiscard]] bool are_in_one_function(uint32_t pid, uint64_t first, uint64_t second) const;

 private:
  // A file and an offset in it; or, without a file, a process and an address.
  struct Origin {
    const Binary* binary = nullptr;
    uint32_t pid = 0;
    uint64_t offset = 0;

    auto operator<=>(const Origin&) const = default;
    template <class Hash>
    friend Hash AbslHashValue(Hash hash, const Origin& origin) {  // NOLINT: Abseil's name
      return Hash::combine(std::move(hash), origin.binary, origin.pid, origin.offset);
    }
  };
  struct Decoding {
    std::optional<x86::AccessPlan> plan;
    std::optional<std::vector<x86::Access>> accesses;
    bool unreadable = false;
    // Live code only: when it was last read, what it was, and since when.
    uint64_t read_time = 0, fingerprint = 0, valid_from = 0;
  };
  struct Excerpt {
    std::string bytes;
    size_t offset = 0;  // of the instruction asked about
  };
  // A copy, since the file may be overwritten at any time.
  struct Function {
    // Its jump tables are read if it is at `offset` in a binary.
    explicit Function(std::string copy, const Binary* binary = nullptr, uint64_t offset = 0);
    std::string bytes;
    x86::FunctionCode code;
  };

  [[nodiscard]] Origin origin_of(uint32_t pid, uint64_t ip) const;
  std::optional<Excerpt> read(const Origin& origin, uint64_t reach);
  std::optional<InFunction> decode_function(const Origin& origin);
  Decoding* decoding_at(const Origin& origin, uint64_t time);

  const ProcessTable& processes_;
  Diagnostics& diagnostics_;
  absl::flat_hash_map<Origin, Decoding> decodings_;
  std::map<Origin, Function> functions_;
  std::optional<Function> surroundings_;
};

}  // namespace amdmem::record
