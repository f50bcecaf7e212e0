#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "amdmem/analysis/cache_line.h"
#include "amdmem/analysis/run_seconds.h"

// Which cache lines threads fight over, why, and what to change.
namespace amdmem::analysis {

class Session;
struct Advice;  // see fix.h

// What a cost is a share of.
enum class CostBasis { kCpuTime, kLoadLatency, kSamples };
std::string_view cost_basis_text(CostBasis basis);  // "CPU time"

// What tells a contended object from the others, in any build of the program.
struct ObjectKey {
  enum class Kind { kVariable, kType, kAllocatingFunction };

  Kind kind = Kind::kVariable;
  std::string name;

  auto operator<=>(const ObjectKey&) const = default;
};

// Whether watchpoints saw the threads alternate, or there are only samples to go by.
enum class Confidence { kSuspected, kConfirmed };

// The share of CPU time that control runs show a finding to cost.
struct MeasuredCost {
  double percent = 0, error_percent = 0;

  [[nodiscard]] bool is_nothing() const;
};

// Why control runs gave no figure.
enum class NoFigure {
  kFailed,
  kInterrupted,
  kStalled,
  kTooShort,
  kLeftItsCpu,
  kUsedOneCpu,
  kFewerThreads,
  kRunsByTheClock,
  kWorkVaries,
};

// The lines that have one cause.
struct Finding {
  Verdict verdict = Verdict::kUnknown;
  std::string object, type, allocated_at;
  std::vector<uint32_t> lines;  // indices into SharingReport::lines, worst first
  double cost_percent = 0;      // the share in its instructions; not what a fix would save
  CostBasis cost_basis = CostBasis::kSamples;
  std::optional<MeasuredCost> measured;
  Confidence confidence = Confidence::kSuspected;
  uint64_t signs = 0;              // meetings and HITMs
  bool needs_watchpoints = false;  // samples alone would not have shown it
  Travel travel = Travel::kUnknown;
  std::shared_ptr<const Advice> advice;
  // These outlast a rebuild: no addresses, array indices or line numbers. Sorted.
  std::vector<ObjectKey> identity;
  std::vector<std::string> fields, functions;
  uint32_t recordings = 1;  // how many of the inputs have it

  [[nodiscard]] double best_known_cost() const {
    return measured ? measured->percent : cost_percent;
  }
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

// Something that a recording cannot show, or that its report leaves out.
struct Note {
  enum class Kind {
    kSoftwareSource,
    kCpuReportsNoHitm,
    kFewSamples,   // `count` of them
    kHiddenTicks,  // `count` of `total`
    kOneCpu,
    kNoStores,
    kReadOnlyLines,  // `count` of them
    kNamelessMemory,
    kMatricesOfFirstInput,
    kUnreadableCode,  // `count` ticks of `total`
    kNeverAtOnce,
    kNotWatched,
    kBreakpointsRefused,  // `count` is the errno
    kClearedLines,        // `count` of them
    kNotMeasured,         // `count` is a NoFigure
  };

  Kind kind = Kind::kSoftwareSource;
  uint64_t count = 0, total = 0;

  bool operator==(const Note&) const = default;
};

struct SharingReport {
  std::string source;  // "ibs", "software", ...
  uint32_t line_size = 64;
  bool sees_hitm = false, sees_latency = false;  // if not, those counts are N/A
  uint64_t samples = 0, lost = 0;
  uint64_t time_samples = 0;  // those, or all ticks, whether stored or not
  RunSeconds seconds;
  bool was_watched = false;       // breakpoints were on, and not refused
  std::optional<Note> undecided;  // why the lack of a finding would mean nothing
  AccessCounts totals;
  std::vector<CacheLine> lines;   // worst first
  std::vector<Finding> findings;  // worst first
  std::vector<Note> notes;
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
  // Findings that one recording has, and that the other is too thin to rule out.
  std::vector<uint32_t> unclear_before, unclear_after;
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
