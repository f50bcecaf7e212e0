#include "analysis/account/loop_rows.h"

#include <numeric>

namespace amdmem::analysis {
namespace {

// One loop may go through one object in several ways, as in `a[i][k] * a[k][j]`.
enum class Gait { kInFrame, kFixed, kDense, kStepped, kOther };

Gait gait_of(const HotAccess& access) {
  using enum x86::LoopAccess::Motion;
  if (!access.loop) return Gait::kOther;
  const x86::LoopAccess& loop = *access.loop;
  if (loop.is_in_frame) return Gait::kInFrame;
  if (loop.motion != kStepped) return loop.motion == kFixed ? Gait::kFixed : Gait::kOther;
  const uint64_t stride = magnitude(loop.stride.value_or(INT64_MAX));
  uint64_t used = 0;
  for (const auto& sibling : loop.siblings)
    used += magnitude(sibling.distance) < stride ? sibling.size : 0;
  return used * 2 >= stride ? Gait::kDense : Gait::kStepped;
}

// Memory without a name goes by its type, or else by its kind.
std::string identity_of(const HotAccess& access) {
  if (gait_of(access) == Gait::kInFrame) return "";
  if (!access.data.object.empty()) return access.data.object;
  if (!access.data.structs.empty()) return " " + access.data.type;
  const symbols::Mapping* mapping = access.address.mapping;
  return "  " + (mapping != nullptr ? std::to_string(int(mapping->kind)) : "");
}

bool addresses_overlap(const HotAccess& a, const HotAccess& b) {
  const auto by_address = [](const SeenAddress& x, const SeenAddress& y) {
    return x.address < y.address;
  };
  const std::vector<SeenAddress>& seen = b.sampled->seen;
  if (seen.empty()) return false;
  const auto [lowest, highest] = std::minmax_element(seen.begin(), seen.end(), by_address);
  return a.address.address >= lowest->address && a.address.address <= highest->address;
}

class RowSets {
 public:
  explicit RowSets(size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  size_t root(size_t index) {
    while (parents_[index] != index) index = parents_[index] = parents_[parents_[index]];
    return index;
  }
  // Those that are given one key are one row.
  template <class Key>
  void join(std::map<Key, size_t>& firsts, Key key, size_t index) {
    parents_[root(index)] = root(firsts.try_emplace(std::move(key), index).first->second);
  }

 private:
  std::vector<size_t> parents_;
};

// Debug information often loses track of a pointer in some copies of an unrolled loop.
const HotAccess& named_copy_of(const HotAccess& access, const HotFunction& function) {
  if (!access.data.object.empty() || !access.loop) return access;
  for (const HotAccess& other : function.accesses) {
    if (other.data.object.empty() || other.frame.source.line != access.frame.source.line ||
        gait_of(other) != gait_of(access))
      continue;
    if (addresses_overlap(access, other)) return other;
  }
  return access;
}

}  // namespace

std::vector<LoopRow> rows_of(const HotFunction& function,
                             std::span<const std::optional<size_t>> contention) {
  const std::vector<HotAccess>& accesses = function.accesses;
  using Data = std::tuple<std::string, Gait, std::optional<size_t>>;
  std::map<std::tuple<Data, uint64_t, std::string>, size_t> by_loop, by_line;
  RowSets sets(accesses.size());
  for (size_t index = 0; index < accesses.size(); ++index) {
    const HotAccess& access = accesses[index];
    if (access.sampled->tally.all.count == 0) continue;
    const bool is_contended = contention[index].has_value();
    const Data data{identity_of(named_copy_of(access, function)),
                    is_contended ? Gait::kOther : gait_of(access), contention[index]};
    const uint64_t loop = access.loop && !access.loop->is_in_frame ? access.loop->loop : 0;
    sets.join(by_loop, {data, loop, ""}, index);
    // A vectorised loop has a scalar one for its remainder.
    if (const symbols::SourceLine& line = access.frame.source; line.line != 0 && loop != 0)
      sets.join(by_line, {data, line.line, line.file}, index);
  }
  std::map<size_t, LoopRow> by_root;
  for (size_t index = 0; index < accesses.size(); ++index) {
    if (accesses[index].sampled->tally.all.count == 0) continue;
    LoopRow& row = by_root[sets.root(index)];
    row.function = &function;
    row.accesses.push_back(&accesses[index]);
    row.tally += accesses[index].sampled->tally;
    row.contention = contention[index];
  }
  std::vector<LoopRow> rows;
  for (auto& [root, row] : by_root) {
    std::stable_sort(row.accesses.begin(), row.accesses.end(), [](const auto* a, const auto* b) {
      const AccessTally::Part &one = a->sampled->tally.all, &other = b->sampled->tally.all;
      return std::tie(one.latency, one.count) > std::tie(other.latency, other.count);
    });
    // The frame is many variables.
    const bool is_frame = gait_of(row.lead()) == Gait::kInFrame && !row.contention;
    if (!is_frame) row.data = row.lead().data;
    for (const HotAccess* access : row.accesses) {
      if (row.data.object.empty() && !is_frame) row.data.object = access->data.object;
      if (row.data.type.empty() && !is_frame) row.data.type = access->data.type;
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace amdmem::analysis
