#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "amdmem/analysis/finding.h"

// Where all of a recording's time went. Percentages are of the account's basis.
namespace amdmem::analysis {

enum class Pattern : uint8_t {
  kUnknown,
  kContended,
  kSequential,
  kStrided,
  kRandom,
  kChained,
  kLocal,
};
std::string_view pattern_name(Pattern pattern);  // "sequential"

// One data object in one loop or function. The findings that explain it have its index.
struct AccountRow {
  // Why it is no finding.
  enum class Excuse : uint8_t {
    kPatternUnknown,
    kStaysInCache,
    kUsesAllItFetches,
    kLittleToGain,
    kSmallShare,
    kPrefetches,
    kInLibrary,
    kPointerFromElsewhere,
  };

  double percent = 0;
  std::string object, type;  // empty if unknown
  Region::Kind region = Region::Kind::kUnmapped;
  std::vector<std::string> functions;  // the busiest first
  std::string symbol;                  // which they may be inlined into
  symbols::SourceLine source;
  std::optional<uint64_t> bytes;  // that it covers
  uint32_t width = 0;             // of its busiest access; 0 if unknown
  Pattern pattern = Pattern::kUnknown;
  Excuse excuse = Excuse::kPatternUnknown;
  // From a hardware source: the level that takes most of its loads' time, and their mean cycles.
  std::optional<CacheLevel> level;
  std::optional<double> latency;
};

struct Account {
  struct Unseen {
    std::optional<double> kernel;  // nothing if its time is not in the account
    double unread_code = 0, no_address = 0, lost = 0;

    [[nodiscard]] double total() const {
      return kernel.value_or(0) + unread_code + no_address + lost;
    }
  };

  CostBasis basis = CostBasis::kSamples;
  double amount = 0;  // of the basis: seconds, cycles or samples
  double memory = 0, other = 0;
  Unseen unseen;
  std::vector<AccountRow> rows;  // of `memory`, the largest first
};

// Each part counts by its amount, and equal rows become one. Parts with another basis than the
// first's are left out. `new_rows` gets the new index of each part's rows.
Account merge_accounts(std::span<const Account> parts,
                       std::vector<std::vector<uint32_t>>& new_rows);

}  // namespace amdmem::analysis
