#include "analysis/fixes/work_division.h"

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

}  // namespace

std::optional<DivideWork> find_work_division(std::span<const CacheLine* const> lines,
                                             const PadElement* padding) {
  const Shares shares = count_shares(lines);
  const size_t threads = shares.threads.size();
  if (threads < 2) return std::nullopt;
  DivideWork division{padding != nullptr ? padding->array : "",
                      padding != nullptr ? padding->element->size : shares.width, true,
                      shares.is_openmp};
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
