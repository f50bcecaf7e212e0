#include "analysis/advice/false_sharing_fix.h"

#include <fmt/core.h>

#include "amdmem/base/bytes.h"
#include "amdmem/base/text.h"
#include "analysis/sharing/naming/labels.h"

namespace amdmem::analysis {
namespace {

using Kind = DataObject::Kind;
using symbols::ArrayStep;
using symbols::Field;

constexpr size_t kLinesConsulted = 8;
// From this many lines on, padding costs enough memory to offer another way.
constexpr size_t kLargeArray = 16;

using Names = std::vector<std::string>;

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

// Collects what must be parted from what, and words it.
class Separation {
 public:
  Separation(uint32_t line_size, size_t line_count)
      : line_size_(line_size), line_count_(line_count) {}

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

  [[nodiscard]] std::string summary(const CacheLine& line) const {
    const std::string problem = "but different threads use them";
    if (!elements_.empty()) {
      return fmt::format("{} share cache lines, {}.", join_as_prose(elements_, kNamesListed),
                         problem);
    }
    if (parted_.empty()) {
      return fmt::format("Different threads use different bytes of one cache line in {}.",
                         line.region);
    }
    return fmt::format("{} share a cache line, {}.", join_as_prose(parted_, kNamesListed), problem);
  }

  [[nodiscard]] std::string advice() const {
    Names steps = steps_;
    if (!to_align_.empty()) {
      steps.insert(steps.begin(),
                   fmt::format("Add `alignas({})` to {}.", line_size_, join_as_prose(to_align_)));
    }
    if (steps.empty()) {
      return fmt::format("Keep each thread's data at least {} bytes from any other's.", line_size_);
    }
    if (needs_aligned_memory_) {
      steps.push_back(
          fmt::format("If the memory comes from `malloc`, get it from "
                      "`aligned_alloc({}, size)`; `new` aligns it for you.",
                      line_size_));
    }
    if (!elements_.empty() && line_count_ >= kLargeArray) {
      steps.emplace_back("Or, to save memory, give each thread one contiguous run of elements.");
    }
    return join(steps, " ");
  }

 private:
  void part(const CacheLine& line, const LineOffset& a, const LineOffset& b) {
    const DataObject& first = line.objects[a.object];
    const DataObject& second = line.objects[b.object];
    const bool is_struct = !b.fields.empty() && !b.fields.front().owner.empty();
    const bool on_heap = second.kind == Kind::kHeapBlock ||
                         (second.kind == Kind::kPointedTo && line.region != "the stack" &&
                          line.region != "shared memory");
    if (a.object == b.object) {
      if (const ArrayStep* array = diverging_array(a, b)) {
        const std::string base =
            second.name.empty() && !array->path.empty() ? second.type.name : second.name;
        const std::string name = symbols::join_path(base, array_name(array->path));
        pad(name.empty() ? "Elements of an array of " + backquoted(array->element_type)
                         : fmt::format("Elements of `{}` ({} each)", name,
                                       counted(array->element_size, "byte")),
            array->element_type, array->element_is_struct, on_heap);
      } else if (is_struct && !a.fields.empty()) {
        part_members(a, b, on_heap);
      } else {
        part_bytes(line, a, b);
      }
    } else if (first.kind == Kind::kVariable && second.kind == Kind::kVariable) {
      for (const DataObject* variable : {&first, &second}) {
        add_distinct(parted_, backquoted(variable->name));
        add_distinct(to_align_, backquoted(variable->name));
      }
    } else if (first.kind == Kind::kHeapBlock && second.kind == Kind::kHeapBlock) {
      part_blocks(first, second);
    } else if (second.kind == Kind::kPointedTo && first.type.name == second.type.name) {
      pad(fmt::format("Neighbouring `{}` objects ({} each)", second.type.name,
                      counted(second.type.size, "byte")),
          second.type.name, is_struct, on_heap);
    } else {
      part_bytes(line, a, b);
    }
  }

  void pad(const std::string& elements, const std::string& type, bool is_struct, bool on_heap) {
    if (elements_.empty()) elements_.push_back(elements);
    needs_aligned_memory_ = needs_aligned_memory_ || on_heap;
    add_distinct(
        steps_,
        is_struct
            ? fmt::format("Pad the element: declare it `struct alignas({}) {}`.", line_size_, type)
            : fmt::format(
                  "Pad each element: wrap it in `struct alignas({}) Padded {{ {} value; }}`.",
                  line_size_, type));
  }

  void part_members(const LineOffset& a, const LineOffset& b, bool on_heap) {
    const bool same_member = declared_name(a) == declared_name(b);
    for (const LineOffset* offset : {&a, &b}) {
      add_distinct(parted_, backquoted(same_member ? offset->label : declared_name(*offset)));
    }
    needs_aligned_memory_ = needs_aligned_memory_ || on_heap;
    if (!b.fields.front().is_bit_field)
      return add_distinct(to_align_, backquoted(declared_name(b)));
    add_distinct(steps_,
                 fmt::format("Make the bit field `{}` an ordinary member, with `alignas({})`.",
                             declared_name(b), line_size_));
  }

  void part_blocks(const DataObject& first, const DataObject& second) {
    const auto site = [](const DataObject& block) {
      const std::string place = block.allocated_at.brief();
      return !place.empty()               ? "at " + place
             : block.allocated_in.empty() ? "on the heap"
                                          : "in " + backquoted(block.allocated_in);
    };
    if (elements_.empty()) {
      elements_.push_back(
          site(first) == site(second)
              ? "Separate allocations made " + site(first)
              : fmt::format("Two allocations, made {} and {},", site(first), site(second)));
    }
    for (const DataObject* block : {&first, &second}) {
      add_distinct(steps_,
                   fmt::format("Allocate the block {} with `aligned_alloc({}, {})`.", site(*block),
                               line_size_, round_up(block->size, line_size_)));
    }
    if (!second.type.name.empty()) {
      add_distinct(steps_,
                   fmt::format("With `new`, give its type `alignas({})` instead.", line_size_));
    }
  }

  void part_bytes(const CacheLine& line, const LineOffset& a, const LineOffset& b) {
    const auto name = [&](const LineOffset& offset) {
      return line.objects[offset.object].kind == Kind::kUnknown
                 ? fmt::format("the value at {}", offset.label)
                 : backquoted(declared_name(offset));
    };
    add_distinct(parted_, name(a));
    add_distinct(parted_, name(b));
    if (steps_.empty()) {
      steps_.push_back(
          fmt::format("Move {} at least {} bytes away from {}{}.", name(b), line_size_, name(a),
                      line.offsets.size() > 2 ? ", and likewise for each thread's data" : ""));
    }
  }

  uint32_t line_size_;
  size_t line_count_;
  Names parted_, elements_, to_align_, steps_;
  bool needs_aligned_memory_ = false;
};

}  // namespace

Explanation explain_false_sharing(const Finding& finding, const std::vector<CacheLine>& lines,
                                  uint32_t line_size) {
  Separation separation(line_size, finding.lines.size());
  for (size_t rank = 0; rank < std::min(finding.lines.size(), kLinesConsulted); ++rank) {
    separation.add_line(lines[finding.lines[rank]]);
  }
  std::string summary = separation.summary(lines[finding.lines.front()]);
  if (summary.starts_with("the ")) summary[0] = 'T';
  return {summary, separation.advice()};
}

}  // namespace amdmem::analysis
