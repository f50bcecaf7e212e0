#include "analysis/fixes/work_division.h"

#include <algorithm>
#include <set>

#include "analysis/contention/judge/thresholds.h"

namespace amdmem::analysis {
namespace {

struct Shares {
  std::set<uint32_t> threads;
  size_t written = 0;  // offsets
  size_t runs = 0;     // of neighbouring offsets with one and the same writer
  uint32_t width = 0;
  bool is_openmp = false;
};

Shares count_shares(std::span<const CacheLine* const> lines) {
  Shares shares;
  for (const CacheLine* line : lines.first(std::min(lines.size(), threshold::kLinesCounted))) {
    const LineOffset* previous = nullptr;
    for (const LineOffset& offset : line->offsets) {
      if (!offset.contended || offset.writers.empty()) continue;
      shares.threads.insert(offset.writers.begin(), offset.writers.end());
      ++shares.written;
      shares.width = offset.size;
      shares.runs += offset.writers.size() == 1 &&
                     (previous == nullptr || previous->writers != offset.writers);
      previous = &offset;
      for (const CodeSite& site : offset.code) {
        const std::string& symbol = site.instruction->symbol;
        shares.is_openmp |=
            symbol.find("_omp_fn") != symbol.npos || symbol.find("omp_outlined") != symbol.npos;
      }
    }
  }
  return shares;
}

// Whether many lines between them leave some words unwritten, as rows from an allocator do, where
// each has an element for each thread and then the next one's header.
bool keeps_to_rows(std::span<const CacheLine* const> lines, size_t threads) {
  std::set<uint32_t> starts;
  uint32_t width = 0;
  for (const CacheLine* line : lines.first(std::min(lines.size(), threshold::kLinesCounted))) {
    for (const LineOffset& offset : line->offsets) {
      if (!offset.contended || offset.writers.empty()) continue;
      starts.insert(offset.offset);
      width = offset.size;
    }
  }
  size_t run = 0, longest = 0;
  for (const uint32_t start : starts) {
    run = starts.contains(start - width) ? run + 1 : 1;
    longest = std::max(longest, run);
  }
  return longest == threads && starts.size() > threads;
}

}  // namespace

std::optional<DivideWork> find_work_division(std::span<const CacheLine* const> lines,
                                             const PadElement* padding) {
  const Shares shares = count_shares(lines);
  const size_t threads = shares.threads.size();
  if (threads < 2) return std::nullopt;
  DivideWork division{padding != nullptr ? padding->array : "",
                      padding != nullptr ? padding->element->size : shares.width, true,
                      shares.is_openmp};
  // A schedule deals out every element. Rows that have one for each thread do not.
  const auto is_row_of_threads = [&](const LineOffset& offset) {
    if (offset.fields.empty()) return false;
    const auto& arrays = offset.fields.front().arrays;
    return arrays.size() > 1 && arrays.back().count == threads;
  };
  const std::vector<LineOffset>& offsets = lines.front()->offsets;
  division.is_by_thread_number = std::any_of(offsets.begin(), offsets.end(), is_row_of_threads) ||
                                 keeps_to_rows(lines, threads);
  if (lines.size() >= 2 * threads && (shares.is_openmp || lines.size() >= threshold::kManyLines))
    return division;
  // Only where each offset is an element do offsets count them.
  const bool is_scalar = padding != nullptr
                             ? padding->element->kind == symbols::TypeLayout::Kind::kLeaf &&
                                   padding->element->size <= std::max(shares.width, 8U)
                             : shares.is_openmp;
  if (!is_scalar) return std::nullopt;
  if (shares.runs >= 3 * threads ||
      (shares.is_openmp && shares.runs < threads && shares.written >= 4 * threads))
    return division;
  const bool is_small =
      padding != nullptr && padding->count > 0 && padding->count <= threshold::kFewElements;
  division.is_interleaved = false;
  if (!is_small && shares.runs >= threads && shares.written >= 2 * shares.runs) return division;
  return std::nullopt;
}

}  // namespace amdmem::analysis
