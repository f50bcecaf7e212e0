#include "analysis/advice/false_sharing_fix.h"

#include <algorithm>

#include "analysis/sharing/naming/labels.h"

namespace amdmem::analysis {
namespace {

using Kind = DataObject::Kind;
using symbols::ArrayStep;
using symbols::Field;

constexpr size_t kLinesConsulted = 8;

bool contains(const std::vector<uint32_t>& tids, uint32_t tid) {
  return std::binary_search(tids.begin(), tids.end(), tid);
}

// Whether a writer of `written` takes the line from another thread that wants `wanted`, which the
// writer does not change.
bool disturbs(const LineOffset& written, const LineOffset& wanted) {
  return std::any_of(written.writers.begin(), written.writers.end(), [&](uint32_t writer) {
    return !contains(wanted.writers, writer) &&
           (wanted.tids.size() != 1 || wanted.tids[0] != writer);
  });
}

// The array in which the two accesses go to different elements, if there is one.
const ArrayStep* diverging_array(const LineOffset& a, const LineOffset& b) {
  if (a.fields.empty() || b.fields.empty()) return nullptr;
  const Field& first = a.fields.back();
  const Field& second = b.fields.front();
  for (size_t depth = 0; depth < std::min(first.arrays.size(), second.arrays.size()); ++depth) {
    if (first.arrays[depth].path != second.arrays[depth].path) return nullptr;
    if (first.arrays[depth].index != second.arrays[depth].index) return &second.arrays[depth];
  }
  // An index that is known only at run time shows in the distance.
  const int64_t slip = int64_t{b.offset} - a.offset - int64_t(second.offset - first.offset);
  if (second.path.find("[]") == std::string::npos || slip == 0) return nullptr;
  for (const ArrayStep& step : second.arrays) {
    if (step.element_size > 0 && slip % int64_t(step.element_size) == 0) return &step;
  }
  return nullptr;
}

// Collects what must be parted from what.
class Separation {
 public:
  explicit Separation(Advice& advice) : advice_(advice) {}

  // Cuts the line wherever an offset must not stay with those since the last cut.
  void add_line(const CacheLine& line) {
    std::vector<const LineOffset*> together;
    for (const LineOffset& offset : line.offsets) {
      if (!offset.contended) continue;
      const auto rival =
          std::find_if(together.rbegin(), together.rend(), [&](const LineOffset* earlier) {
            const bool one_thing = earlier->offset + std::max(earlier->size, 1U) > offset.offset ||
                                   (is_lock_word(*earlier) && is_lock_word(offset) &&
                                    earlier->tids == offset.tids && earlier->field == offset.field);
            return !one_thing && (disturbs(*earlier, offset) || disturbs(offset, *earlier));
          });
      if (rival != together.rend()) {
        part(line, **rival, offset);
        together.clear();
      }
      together.push_back(&offset);
    }
  }

 private:
  void part(const CacheLine& line, const LineOffset& a, const LineOffset& b) {
    const DataObject& first = line.objects[a.object];
    const DataObject& second = line.objects[b.object];
    const bool is_struct = !b.fields.empty() && !b.fields.front().owner.empty();
    const bool on_heap =
        second.kind == Kind::kHeapBlock ||
        (second.kind == Kind::kPointedTo && line.region.kind != Region::Kind::kStack &&
         line.region.kind != Region::Kind::kShared);
    if (a.object == b.object) {
      if (const ArrayStep* array = diverging_array(a, b)) {
        const std::string base =
            second.name.empty() && !array->path.empty() ? second.type.name : second.name;
        add(PadElement{true, symbols::join_path(base, array_name(array->path)), array->element_type,
                       array->element_size, array->element_is_struct},
            on_heap);
      } else if (is_struct && !a.fields.empty()) {
        const bool same_member = declared_name(a) == declared_name(b);
        add(SeparateMembers{same_member ? a.label : declared_name(a),
                            same_member ? b.label : declared_name(b), declared_name(b),
                            b.fields.front().is_bit_field},
            on_heap);
      } else {
        part_bytes(line, a, b);
      }
    } else if (first.kind == Kind::kVariable && second.kind == Kind::kVariable) {
      add(SeparateVariables{first.name, second.name});
    } else if (first.kind == Kind::kHeapBlock && second.kind == Kind::kHeapBlock) {
      add(SeparateBlocks{{first.allocated_at.brief(), first.allocated_in, first.size},
                         {second.allocated_at.brief(), second.allocated_in, second.size},
                         !second.type.name.empty()});
    } else if (second.kind == Kind::kPointedTo && first.type.name == second.type.name) {
      add(PadElement{false, "", second.type.name, second.type.size, is_struct}, on_heap);
    } else {
      part_bytes(line, a, b);
    }
  }

  void part_bytes(const CacheLine& line, const LineOffset& a, const LineOffset& b) {
    const auto value = [&](const LineOffset& offset) {
      return MoveApart::Value{declared_name(offset),
                              line.objects[offset.object].kind != Kind::kUnknown};
    };
    if (advice_.fixes.empty()) advice_.has_more_values = line.offsets.size() > 2;
    add(MoveApart{value(a), value(b)});
  }

  void add(Fix fix, bool on_heap = false) {
    advice_.is_on_heap = advice_.is_on_heap || on_heap;
    if (std::count(advice_.fixes.begin(), advice_.fixes.end(), fix) == 0)
      advice_.fixes.push_back(std::move(fix));
  }

  Advice& advice_;
};

}  // namespace

void add_false_sharing_fixes(std::span<const CacheLine* const> lines, Advice& advice) {
  Separation separation(advice);
  for (const CacheLine* line : lines.first(std::min(lines.size(), kLinesConsulted)))
    separation.add_line(*line);
}

}  // namespace amdmem::analysis
