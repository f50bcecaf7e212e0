#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "amdmem/analysis/call_tree.h"
#include "amdmem/symbols/data_layout.h"
#include "amdmem/symbols/language.h"

namespace amdmem::symbols {
struct Declaration;
struct Route;
}  // namespace amdmem::symbols

// A contended cache line: what lies in it, and who uses which bytes from where.
namespace amdmem::analysis {

enum class Verdict { kUnknown, kFalseSharing, kTrueSharing, kMixed };
std::string_view verdict_name(Verdict verdict);  // "false-sharing"

// How far a line moves between the CPUs that fight over it.
enum class Travel { kUnknown, kWithinL3, kBetweenL3s, kBetweenSockets };

// perf's -d: which hits rank the lines.
enum class HitKind { kTotal, kLocal, kRemote, kPeer };

struct AccessCounts {
  // Under the software source these include the accesses seen beside a sample.
  uint64_t loads = 0, stores = 0;
  uint64_t local_hitm = 0, remote_hitm = 0, peer_hits = 0;
  uint64_t latency = 0, timed_loads = 0;  // cycles, summed over the loads that have any

  [[nodiscard]] uint64_t accesses() const { return loads + stores; }
  [[nodiscard]] uint64_t hitm() const { return local_hitm + remote_hitm; }
  [[nodiscard]] uint64_t hits(HitKind kind) const;
  AccessCounts& operator+=(const AccessCounts& other);
};

struct NamedInstruction {
  uint64_t ip = 0;
  std::string symbol, dso;     // empty if unknown
  std::string function;        // the user's function, which may be inlined into `symbol`
  symbols::SourceLine source;  // the user's line
  symbols::Language language = symbols::Language::kUnknown;
  // In a runtime library, or in Go's runtime. With a call stack, `callee` is what the user's
  // function called to get there.
  bool is_library = false;
  std::string callee;
  bool is_nil_check = false;  // Go's, which reads byte 0 of an object only to fault
};

// An instruction's accesses to one offset.
struct CodeSite {
  std::shared_ptr<const NamedInstruction> instruction;  // one may touch thousands of offsets
  bool writes = false;
  bool works_on_locks = false;  // it is the C library's, which alone knows the inside of one
  std::vector<uint32_t> tids;
  AccessCounts counts;
};

// What a line, or a part of it, belongs to. Unknown strings are empty.
struct DataObject {
  enum class Kind { kUnknown, kVariable, kHeapBlock, kPointedTo };

  Kind kind = Kind::kUnknown;
  std::string name;  // the variable, or the pointer through which the code reaches it
  symbols::Type type;
  int64_t start = 0;  // from the line's first byte
  uint64_t size = 0;
  symbols::SourceLine allocated_at;
  std::string allocated_in;                              // the function
  std::shared_ptr<const symbols::Declaration> declared;  // of a variable, if known
};

// Accesses of one width at one offset.
struct LineOffset {
  uint32_t offset = 0, size = 0;  // size 0: the source gives no width
  uint32_t object = 0;            // index into CacheLine::objects
  std::vector<symbols::Field> fields;
  std::shared_ptr<const symbols::Route> route;  // to the first of them, if known
  std::string field;  // within the object: "hits", "hits, misses"; empty if unknown
  std::string label;  // the best name there is: "stats.hits", "stats+0x8", "offset 8"
  std::vector<uint32_t> tids, writers;
  bool contended = false;  // not just an access before or after the fight
  AccessCounts counts;
  std::vector<CodeSite> code;  // busiest first
  CallTree callers;            // empty without call graphs
};

// A field that lies in a line, touched or not; cut to the line.
struct LineField {
  uint32_t offset = 0, size = 0;
  std::string label;
};

// The kind of memory that a line is in.
struct Region {
  enum class Kind { kUnmapped, kKernel, kShared, kHeap, kStack, kAnonymous, kFile };

  Kind kind = Kind::kUnmapped;
  std::string file;  // for kFile: "libc.so.6"; for kShared, the path of any file behind it

  bool operator==(const Region&) const = default;
};

struct LineThread {
  uint32_t tid = 0, pid = 0;
  std::string name;  // empty if unknown
};

struct CacheLine {
  uint64_t address = 0;
  uint32_t pid = 0;
  uint32_t input = 0;  // which of several recordings
  Verdict verdict = Verdict::kUnknown;
  bool proven_by_hitm = false;
  double cost_percent = 0;
  Travel travel = Travel::kUnknown;
  Region region;
  std::string library;              // the runtime library whose static data it is; else empty
  std::vector<LineThread> threads;  // by id
  // Of the contended objects, joined by ", "; empty if unknown.
  std::string object, type, allocated_at;
  std::vector<uint32_t> cpus, cpu_nodes, memory_nodes;
  std::optional<uint64_t> physical_address;
  AccessCounts counts;
  std::vector<DataObject> objects;
  std::vector<LineOffset> offsets;  // rising
  std::vector<LineField> layout;    // rising
  // Indices of the offsets that are worth parting, the earlier first.
  std::vector<std::pair<uint32_t, uint32_t>> rivals;
};

}  // namespace amdmem::analysis
