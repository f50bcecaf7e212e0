#include "analysis/contention/judge/judge_line.h"

#include <algorithm>
#include <map>

#include "analysis/contention/judge/rounds.h"
#include "analysis/contention/naming/labels.h"

namespace amdmem::analysis {
namespace {

bool is_by_lock_code(const LineOffset& offset, const AccessRow& row) {
  return std::any_of(offset.code.begin(), offset.code.end(), [&](const CodeSite& site) {
    return site.works_on_locks && site.instruction->ip == row.code.address;
  });
}

std::vector<ByteUse> byte_uses(const DescribedLine& described, const RowWeight& weight_of) {
  const CacheLine& line = described.line;
  std::vector<ByteUse> uses;
  std::vector<size_t> by_lock_code;
  std::map<uint32_t, std::pair<uint32_t, uint32_t>> lock_span_of;
  for (size_t index = 0; index < line.offsets.size(); ++index) {
    const LineOffset& offset = line.offsets[index];
    uint32_t start = offset.offset;
    uint32_t end = start + std::max(offset.size, 1U);
    const bool is_known_lock = offset.fields.size() == 1 && is_lock(offset.fields.front());
    for (const LineField& field : line.layout) {
      if (is_known_lock && field.offset <= start && start < field.offset + field.size) {
        start = field.offset;
        end = field.offset + field.size;
      }
    }
    for (const AccessRow* row : described.rows[index]) {
      const uint64_t weight = weight_of(*row);
      if (weight == 0) continue;
      if (!is_known_lock && is_by_lock_code(offset, *row)) {
        by_lock_code.push_back(uses.size());
        auto& span = lock_span_of.try_emplace(row->tid, start, end).first->second;
        span = {std::min(span.first, start), std::max(span.second, end)};
      }
      uses.push_back({start, end, row->tid, row->writes, weight});
    }
  }
  for (const size_t index : by_lock_code) {
    std::tie(uses[index].start, uses[index].end) = lock_span_of[uses[index].tid];
  }
  return uses;
}

}  // namespace

SharingSplit judge_line(const LineEvidence& evidence, bool is_confirmed, DescribedLine& described) {
  const RowWeight by_samples = [&](const AccessRow& row) { return involvement(evidence, row); };
  const RowWeight by_hits = [&](const AccessRow& row) { return is_confirmed ? row.hits : 0; };
  const std::vector<bool> sampled = find_contended(described.rows, by_samples);
  const std::vector<bool> watched = find_contended(described.rows, by_hits);
  for (size_t index = 0; index < sampled.size(); ++index) {
    LineOffset& offset = described.line.offsets[index];
    offset.contended = sampled[index] || watched[index];
    for (const AccessRow* row : described.rows[index]) {
      if (row->writes && (!offset.contended || by_samples(*row) + by_hits(*row) > 0))
        insert_id(offset.writers, row->tid);
    }
  }
  // Watchpoints see every access, where samples see the slow ones.
  SharingSplit split =
      split_sharing(evidence, byte_uses(described, is_confirmed ? by_hits : by_samples));
  // Whichever of the loads are updates, no two threads use the same bytes.
  const std::vector<LineOffset>& offsets = described.line.offsets;
  if (evidence.may_hide_updates &&
      std::all_of(offsets.begin(), offsets.end(), [](const LineOffset& offset) {
        return !offset.contended || offset.tids.size() == 1;
      })) {
    split.falsely += double(evidence.transfers());
  }
  if (is_confirmed) {
    Moments moments = moments_of(evidence);
    split.same_byte_hits = moments.same_bytes;
    split.other_byte_hits = moments.other_bytes;
    described.line.clashes = std::move(moments.clashes);
  }
  return split;
}

}  // namespace amdmem::analysis
