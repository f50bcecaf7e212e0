#include "advice.h"

#include <fmt/core.h>

#include "amdmem/base/bytes.h"
#include "amdmem/base/text.h"
#include "describe_line.h"

namespace amdmem::analysis {
namespace {

using Kind = DataObject::Kind;
using symbols::ArrayStep;
using symbols::Field;

constexpr size_t kLinesConsulted = 8;
constexpr size_t kNamesListed = 4;
// From this many lines on, padding costs enough memory to offer another way.
constexpr size_t kLargeArray = 16;

using Names = std::vector<std::string>;

std::string quoted(std::string_view name) { return fmt::format("`{}`", name); }

bool contains(const std::vector<uint32_t>& tids, uint32_t tid) {
  return std::binary_search(tids.begin(), tids.end(), tid);
}

// Whether a writer of `written` takes the line from another thread that wants `wanted`, which the
// writer does not change.
bool disturbs(const LineOffset& written, const LineOffset& wanted) {
  return std::any_of(written.writers.begin(), written.writers.end(), [&](uint32_t writer) {
    return !contains(wanted.writers, writer) &&
           (wanted.tids.size() > 1 || wanted.tids[0] != writer);
  });
}

bool is_truly_shared(const LineOffset& offset) {
  return !offset.writers.empty() && offset.tids.size() > 1;
}

bool is_lock_word(const LineOffset& offset) {
  return offset.fields.empty() ? offset.code.front().works_on_locks
                               : is_lock(offset.fields.front());
}

std::string without_index(const std::string& name) { return name.substr(0, name.find('[')); }

// As it is declared, which is where the fix goes: "Stats::hits" rather than "pool.stats[3].hits".
std::string declared_name(const LineOffset& offset) {
  if (offset.fields.empty() || offset.fields.front().owner.empty()) return offset.label;
  return brief_type(offset.fields.front().owner) + "::" + without_index(offset.fields.front().name);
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
        const std::string name = symbols::join_path(base, without_index(array->path));
        pad(name.empty() ? "Elements of an array of " + quoted(array->element_type)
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
        add_distinct(parted_, quoted(variable->name));
        add_distinct(to_align_, quoted(variable->name));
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
      add_distinct(parted_, quoted(same_member ? offset->label : declared_name(*offset)));
    }
    needs_aligned_memory_ = needs_aligned_memory_ || on_heap;
    if (!b.fields.front().is_bit_field) return add_distinct(to_align_, quoted(declared_name(b)));
    add_distinct(steps_,
                 fmt::format("Make the bit field `{}` an ordinary member, with `alignas({})`.",
                             declared_name(b), line_size_));
  }

  void part_blocks(const DataObject& first, const DataObject& second) {
    const auto site = [](const DataObject& block) {
      const std::string place = block.allocated_at.brief();
      return !place.empty()               ? "at " + place
             : block.allocated_in.empty() ? "on the heap"
                                          : "in " + quoted(block.allocated_in);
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
                 : quoted(declared_name(offset));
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

struct Words {
  std::string summary, advice;
};

Words explain_true_sharing(const CacheLine& line, size_t line_count) {
  std::vector<const LineOffset*> shared;
  for (const LineOffset& offset : line.offsets) {
    if (offset.contended && is_truly_shared(offset)) shared.push_back(&offset);
  }
  std::stable_sort(shared.begin(), shared.end(), [](const LineOffset* a, const LineOffset* b) {
    return a->counts.accesses() > b->counts.accesses();
  });
  Names names;
  bool has_lock = false;
  bool has_several_writers = shared.empty();
  for (const LineOffset* offset : shared) {
    const DataObject& object = line.objects[offset->object];
    const bool is_element = !offset->fields.empty() && offset->label.ends_with(']');
    const std::string name =
        is_element ? without_index(declared_name(*offset)) : declared_name(*offset);
    if (object.kind != Kind::kUnknown && !name.empty()) add_distinct(names, quoted(name));
    has_lock = has_lock || is_lock_word(*offset);
    has_several_writers = has_several_writers || offset->writers.size() > 1;
  }
  const std::string what =
      names.empty() ? fmt::format("the same bytes of {} in {}",
                                  line_count > 1 ? "cache lines" : "a cache line", line.region)
                    : join_as_prose(names, kNamesListed);
  if (std::any_of(shared.begin(), shared.end(), [&](const LineOffset* offset) {
        return line.objects[offset->object].type.name.starts_with("std::_Sp_counted");
      })) {
    return {"Several threads change the reference count of one `std::shared_ptr`.",
            "Pass it by reference instead of copying it, or batch the work under one copy."};
  }
  if (has_lock) {
    return {fmt::format("Threads queue for a lock, and take turns on {}.", what),
            "Take the lock less often by batching the work, or shard the data and give each shard "
            "its own lock."};
  }
  if (!has_several_writers) {
    return {fmt::format("One thread writes {} while others read.", what),
            "Batch the writes, or let readers keep a copy and refresh it less often."};
  }
  return {fmt::format("Several threads write {}.", what),
          "Shard it, with a padded copy for each thread that is summed when read, or batch updates "
          "in a local variable."};
}

}  // namespace

void explain(Finding& finding, const std::vector<CacheLine>& lines, uint32_t line_size) {
  const CacheLine& worst = lines[finding.lines.front()];
  if (finding.verdict == Verdict::kUnknown) {
    finding.summary = fmt::format(
        "Threads take a cache line in {} from each other, but no store to it was sampled.",
        worst.object.empty() ? worst.region : quoted(worst.object));
    finding.advice = "Record loads and stores, without --ldlat or -t, to see who writes it.";
    return;
  }
  const Words truly = explain_true_sharing(worst, finding.lines.size());
  if (finding.verdict == Verdict::kTrueSharing) {
    finding.summary = truly.summary;
    finding.advice = truly.advice + " Padding alone will not help: the threads use the same bytes.";
    return;
  }
  Separation separation(line_size, finding.lines.size());
  for (size_t rank = 0; rank < std::min(finding.lines.size(), kLinesConsulted); ++rank) {
    separation.add_line(lines[finding.lines[rank]]);
  }
  finding.summary = separation.summary(worst);
  if (finding.summary.starts_with("the ")) finding.summary[0] = 'T';
  finding.advice = separation.advice();
  if (finding.verdict == Verdict::kMixed) {
    finding.summary += " Some bytes are truly shared too. " + truly.summary;
    finding.advice += " That leaves the true sharing. " + truly.advice;
  }
}

}  // namespace amdmem::analysis
