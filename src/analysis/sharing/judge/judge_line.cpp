#include "analysis/sharing/judge/judge_line.h"

#include <algorithm>
#include <map>

#include "analysis/sharing/naming/labels.h"

namespace amdmem::analysis {
namespace {

bool is_by_lock_code(const LineOffset& offset, const AccessRow& row) {
  return std::any_of(offset.code.begin(), offset.code.end(), [&](const CodeSite& site) {
    return site.works_on_locks && site.instruction->ip == row.code.address;
  });
}

std::vector<ByteUse> byte_uses(const LineEvidence& evidence, const DescribedLine& described) {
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
      const uint64_t weight = involvement(evidence, *row);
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

SharingSplit judge_line(const LineEvidence& evidence, DescribedLine& described) {
  const std::vector<bool> contended = find_contended(evidence, described.rows);
  for (size_t index = 0; index < contended.size(); ++index) {
    LineOffset& offset = described.line.offsets[index];
    offset.contended = contended[index];
    for (const AccessRow* row : described.rows[index]) {
      if (row->writes && (!offset.contended || involvement(evidence, *row) > 0))
        insert_id(offset.writers, row->tid);
    }
  }
  return split_sharing(evidence, byte_uses(evidence, described));
}

}  // namespace amdmem::analysis
