#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "amdmem/analysis/cache_line.h"
#include "amdmem/analysis/locality.h"
#include "amdmem/analysis/owner.h"

// One change that is worth making, of any kind. Ranking, merging, diffs, gates and every view work
// on this type.
namespace amdmem::analysis {

struct Advice;  // see fix.h

// What a share is a share of.
enum class CostBasis { kCpuTime, kLoadLatency, kSamples };
std::string_view cost_basis_text(CostBasis basis);  // "CPU time"

// The part of a recording that is in some instructions; not what a fix would save.
struct Share {
  double percent = 0;
  CostBasis basis = CostBasis::kSamples;
};

// What a fix would save, in percent of the share's basis.
struct Estimate {
  double percent = 0, low = 0, high = 0;

  Estimate& operator+=(const Estimate& other);  // none passes 100
  [[nodiscard]] Estimate scaled(double factor) const {
    return {percent * factor, low * factor, high * factor};
  }
};

// The share of CPU time that control runs show a finding to cost.
struct MeasuredCost {
  double percent = 0, error_percent = 0;

  [[nodiscard]] bool is_nothing() const;
};

// What tells an object from the others, in any build of the program.
struct ObjectKey {
  enum class Kind { kVariable, kType, kAllocatingFunction };

  Kind kind = Kind::kVariable;
  std::string name;

  auto operator<=>(const ObjectKey&) const = default;
};

// Unknown strings are empty.
struct FindingData {
  std::string object, type, allocated_at;
  std::vector<std::string> fields;  // "hits"
  // These outlast a rebuild: no addresses, array indices or line numbers. Sorted.
  std::vector<ObjectKey> identity;
  std::vector<std::string> members;  // "Stats::hits"
  Owner owner = Owner::kProgram;
};

struct FindingCode {
  std::vector<std::string> functions;
  symbols::SourceLine source;  // of the busiest instruction
  symbols::Language language = symbols::Language::kUnknown;
};

// Whether watchpoints saw the threads alternate, or there are only samples to go by.
enum class Confidence { kSuspected, kConfirmed };

// Threads fight over some lines, for one cause.
struct Contention {
  Verdict verdict = Verdict::kUnknown;
  std::vector<uint32_t> lines;  // indices into FindingReport::lines, worst first
  Confidence confidence = Confidence::kSuspected;
  uint64_t signs = 0;              // meetings and HITMs
  bool needs_watchpoints = false;  // samples alone would not have shown it
  Travel travel = Travel::kUnknown;
  std::shared_ptr<const Advice> advice;
};

// Each but the first has a name, `kKind`.
using Problem =
    std::variant<Contention, SparseStruct, PaddedStruct, Strided, SetConflict, RandomAccess,
                 ScatteredObjects, PointerChasing, SplitAccess, RemoteMemory, PageWalks>;

struct Finding {
  Problem problem;
  FindingData data;
  FindingCode code;
  Share share;
  std::optional<Estimate> estimate;
  std::optional<MeasuredCost> measured;
  std::vector<uint32_t> rows;       // the account's, which it explains
  std::vector<uint32_t> inputs{0};  // which of several recordings have it

  // Null for a finding of another kind.
  [[nodiscard]] const Contention* contention() const { return std::get_if<Contention>(&problem); }
  [[nodiscard]] Contention* contention() { return std::get_if<Contention>(&problem); }
  [[nodiscard]] std::string_view kind() const;  // "false-sharing", "strided"
  // As measured, else as estimated, else anything up to its share. Ranks and gates go by it.
  [[nodiscard]] Estimate saving() const;
};

// Those of the kinds other than contention.
std::vector<std::string> loop_kind_names();

// Whether two findings, perhaps from different builds, are about the same thing.
bool same_cause(const Finding& a, const Finding& b);

}  // namespace amdmem::analysis
