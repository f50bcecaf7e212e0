#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "amdmem/analysis/call_tree.h"
#include "amdmem/symbols/data_layout.h"

// Which cache lines threads fight over, why, and what to change.
namespace amdmem::analysis {

class Session;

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
  std::string symbol, dso;      // empty if unknown
  std::string function;         // the user's function, which may be inlined into `symbol`
  symbols::SourceLine source;   // the user's line
  bool works_on_locks = false;  // it is the C library's, which alone knows the inside of one
};

// An instruction's accesses to one offset.
struct CodeSite {
  std::shared_ptr<const NamedInstruction> instruction;  // one may touch thousands of offsets
  bool writes = false;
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
  std::string allocated_in;  // the function
};

// Accesses of one width at one offset.
struct LineOffset {
  uint32_t offset = 0, size = 0;  // size 0: the source gives no width
  uint32_t object = 0;            // index into CacheLine::objects
  std::vector<symbols::Field> fields;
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

struct CacheLine {
  uint64_t address = 0;
  uint32_t pid = 0;
  uint32_t input = 0;  // which of several recordings
  Verdict verdict = Verdict::kUnknown;
  bool proven_by_hitm = false;
  double cost_percent = 0;
  Travel travel = Travel::kUnknown;
  std::string region;  // "the heap", "a stack", "shared memory", "libc.so.6", ...
  // Of the contended objects, joined by ", "; empty if unknown.
  std::string object, type, allocated_at;
  std::vector<uint32_t> cpus, cpu_nodes, memory_nodes;
  std::optional<uint64_t> physical_address;
  AccessCounts counts;
  std::vector<DataObject> objects;
  std::vector<LineOffset> offsets;  // rising
  std::vector<LineField> layout;    // rising
};

// What a cost is a share of.
enum class CostBasis { kCpuTime, kLoadLatency, kSamples };
std::string_view cost_basis_text(CostBasis basis);  // "CPU time"

// The lines that have one cause.
struct Finding {
  Verdict verdict = Verdict::kUnknown;
  std::string object, type, allocated_at;
  std::vector<uint32_t> lines;  // indices into SharingReport::lines, worst first
  double cost_percent = 0;      // a lower bound
  CostBasis cost_basis = CostBasis::kSamples;
  Travel travel = Travel::kUnknown;
  std::string summary, advice;  // names are in `backquotes`
  // These outlast a rebuild: no addresses, array indices or line numbers. Sorted.
  std::string identity;
  std::vector<std::string> fields, functions;
  uint32_t recordings = 1;  // how many of the inputs have it
};

// How often each pair met on a listed line; or, for memory, who used what.
struct Matrix {
  std::vector<uint32_t> rows, columns;  // ids, rising
  std::vector<uint64_t> cells;          // row by row
  size_t left_out = 0;                  // the least busy, past the size limit

  [[nodiscard]] uint64_t at(size_t row, size_t column) const {
    return cells[row * columns.size() + column];
  }
};

struct SharingMatrices {
  Matrix threads, l3s, nodes;  // symmetric
  Matrix memory;               // CPU node by memory node, over all samples with a physical address
};

struct SharingReport {
  std::string source;  // "ibs", "software", ...
  uint32_t line_size = 64;
  bool sees_hitm = false, sees_latency = false;  // if not, those counts are N/A
  uint64_t samples = 0, lost = 0;
  AccessCounts totals;
  std::vector<CacheLine> lines;    // worst first
  std::vector<Finding> findings;   // worst first
  std::vector<std::string> notes;  // what this recording cannot show
  std::optional<SharingMatrices> matrices;
};

struct SharingOptions {
  uint32_t line_size = 0;  // 0: the recorded machine's; else 32, 64 or 128
  bool double_line = false;
  std::optional<HitKind> rank_by;  // else by cost
  bool show_all = false;           // also list what is too rare to matter
  bool source_lines = true, call_graphs = true, matrices = false;
};

// Throws Error if the recording has no memory samples.
SharingReport find_sharing(Session& session, const SharingOptions& options);
// Several recordings rank together; findings with one cause become one.
SharingReport find_sharing(const std::vector<std::unique_ptr<Session>>& sessions,
                           const SharingOptions& options);

// Whether two findings, perhaps from different builds, are about the same thing.
bool same_cause(const Finding& a, const Finding& b);

struct SharingDiff {
  SharingReport before, after;
  std::vector<uint32_t> gone, added;                // findings of `before`, and of `after`
  std::vector<std::pair<uint32_t, uint32_t>> kept;  // of both
};
SharingDiff compare_sharing(SharingReport before, SharingReport after);

// A function whose accesses suffer, and the functions whose writes disturb them.
struct DisturbedFunction {
  struct Writer {
    std::string function;
    uint64_t writes = 0;
    std::vector<uint32_t> lines;
  };

  std::string function;
  double cost_percent = 0;
  AccessCounts counts;
  std::vector<Writer> writers;  // busiest first
};
std::vector<DisturbedFunction> disturbed_functions(const SharingReport& report);

}  // namespace amdmem::analysis
