#include <algorithm>
#include <numeric>

#include "amdmem/analysis/type_heat.h"
#include "amdmem/base/bytes.h"
#include "analysis/loops/thresholds.h"

namespace amdmem::analysis {
namespace {

using LaidMember = symbols::TypeLayout::Member;

// The most that its size, its place and its struct allow, so never less than the truth.
uint64_t alignment_of(const LaidMember& member, const symbols::TypeLayout& layout) {
  return uint64_t{1} << std::countr_zero(member.size | member.offset | layout.alignment | 1 << 12);
}

// Bases, bit fields, a vtable pointer and a flexible array have their places, and an `alignas`, its
// reason. So has a struct whose holes natural alignment does not explain.
bool can_reorder(const symbols::TypeLayout& layout) {
  constexpr uint64_t kWidestScalar = 16;
  uint64_t end = 0;
  for (const LaidMember& member : layout.members) {
    if (member.name.empty() || member.is_bit_field || member.declared_size() == 0 ||
        member.offset < end || member.name.starts_with("_vptr") ||
        member.offset - end >= std::min(alignment_of(member, layout), kWidestScalar))
      return false;
    end = member.offset + member.size;
  }
  // Older code spells a flexible array with one element.
  return !layout.members.empty() && !layout.members.back().type.ends_with("[1]");
}

}  // namespace

std::optional<TypeHeat::BetterOrder> find_better_order(const TypeHeat& type, uint32_t line_size) {
  const symbols::TypeLayout& layout = *type.layout;
  std::set<uint32_t> tids;
  uint64_t busiest = 0, stores = 0;
  for (const TypeHeat::Member& member : type.members) {
    tids.insert(member.tids.begin(), member.tids.end());
    busiest = std::max(busiest, member.counts.accesses());
    stores += member.counts.stores;
  }
  // Bringing together what several threads write could start false sharing.
  if (!can_reorder(layout) || (tids.size() > 1 && stores > 0)) return std::nullopt;
  const auto is_used = [&](size_t index) {
    return double(type.members[index].counts.accesses()) >=
           loop_threshold::kUsedMemberShare * double(busiest);
  };
  TypeHeat::BetterOrder order{std::vector<size_t>(layout.members.size())};
  std::iota(order.members.begin(), order.members.end(), 0);
  const bool spans_lines = layout.size > line_size;
  std::stable_sort(order.members.begin(), order.members.end(), [&](size_t a, size_t b) {
    return std::pair(spans_lines && is_used(a), alignment_of(layout.members[a], layout)) >
           std::pair(spans_lines && is_used(b), alignment_of(layout.members[b], layout));
  });
  std::set<uint64_t> lines_now, lines;
  const auto add_lines = [&](std::set<uint64_t>& to, uint64_t offset, uint64_t size) {
    // An array may be huge, and two of its ends say as much.
    to.insert({offset / line_size, (offset + size - 1) / line_size});
  };
  for (const size_t index : order.members) {
    const LaidMember& member = layout.members[index];
    order.size = round_up(order.size, alignment_of(member, layout));
    if (is_used(index)) {
      add_lines(lines_now, member.offset, member.size);
      add_lines(lines, order.size, member.size);
    }
    order.size += member.size;
  }
  order.size = round_up(order.size, std::max<uint64_t>(layout.alignment, 1));
  order.used_lines_now = lines_now.size();
  order.used_lines = lines.size();
  const bool is_better = order.used_lines < order.used_lines_now ||
                         (order.used_lines == order.used_lines_now && order.size < layout.size);
  return is_better ? std::optional(order) : std::nullopt;
}

}  // namespace amdmem::analysis
