#include "analysis/contention/judge/causes.h"

#include <map>
#include <numeric>
#include <tuple>

#include "analysis/contention/judge/thresholds.h"

namespace amdmem::analysis {

std::vector<EvidenceList> group_by_cause(const EvidenceList& lines,
                                         symbols::Symbolizer& symbolizer) {
  std::vector<size_t> parent(lines.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](size_t index) {
    while (parent[index] != index) index = parent[index] = parent[parent[index]];
    return index;
  };
  using Cause = std::tuple<uint64_t, uint64_t, uint64_t, uint64_t>;
  std::map<Cause, size_t> first_line_of;
  for (size_t index = 0; index < lines.size(); ++index) {
    const LineEvidence& line = *lines[index];
    const bool written = line.is_written();
    std::map<uint64_t, std::pair<const AccessRow*, uint64_t>> by_code;
    uint64_t total = 0;
    for (const AccessRow& row : line.rows) {
      if (written && !row.writes) continue;
      auto& [example, count] = by_code[row.code.address];
      if (example == nullptr || row.meetings > example->meetings) example = &row;
      count += row.counts.accesses() + row.hits;
      total += row.counts.accesses() + row.hits;
    }
    for (const auto& [ip, use] : by_code) {
      const AccessRow& row = *use.first;
      if (double(use.second) < threshold::kMinorShare * double(total)) continue;
      const auto variable =
          symbolizer.symbol_at({line.place.mapping, line.place.address + row.offset});
      const symbols::Mapping* code = row.code.mapping;
      const Cause cause{variable ? variable->id() + 1 : 0, row.block ? row.block.stack + 1 : 0,
                        code ? code->object : 0, code ? code->offset_of(ip) : ip};
      parent[root(index)] = root(first_line_of.try_emplace(cause, index).first->second);
    }
  }
  std::map<size_t, EvidenceList> by_root;
  for (size_t index = 0; index < lines.size(); ++index)
    by_root[root(index)].push_back(lines[index]);
  std::vector<EvidenceList> groups;
  for (auto& entry : by_root) groups.push_back(std::move(entry.second));
  return groups;
}

}  // namespace amdmem::analysis
