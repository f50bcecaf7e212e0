#include "render/wording/fix_text.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "amdmem/analysis/type_names.h"
#include "amdmem/base/bytes.h"
#include "amdmem/base/text.h"
#include "amdmem/render/sharing.h"

namespace amdmem::render {
namespace {

using namespace analysis;
using symbols::Language;
using symbols::TypeLayout;

using Texts = std::vector<std::string>;

std::string type_text(const TypeLayout& type) {
  const bool is_tagged = type.declared.language == Language::kC && type.declared.name == type.name;
  return is_tagged ? "struct " + type.name
                   : brief_type(short_name(type.name, type.declared.language));
}

std::string member_text(const SeparateMembers& fix, uint32_t index) {
  const TypeLayout::Member& member = fix.type->members[index];
  if (member.name.empty()) return ticked(brief_type(member.type));
  if (fix.type->name.starts_with("common /")) return ticked(member.name);
  if (fix.type->name.starts_with('(')) return ticked(symbols::join_path(fix.object, member.name));
  return ticked(member_name(fix.type->name, member.name, fix.type->declared.language));
}

Texts member_texts(const SeparateMembers& fix, const std::vector<uint32_t>& members) {
  Texts texts;
  for (const uint32_t member : members) texts.push_back(member_text(fix, member));
  return texts;
}

std::vector<uint32_t> all_members(const SeparateMembers& fix) {
  std::vector<uint32_t> members;
  for (const auto& group : fix.groups) members.insert(members.end(), group.begin(), group.end());
  std::sort(members.begin(), members.end());
  return members;
}

// "{`mask`}, {`pushed`, `push_bytes`} and {`popped`}"
std::string groups_text(const SeparateMembers& fix) {
  Texts groups;
  for (const auto& group : fix.groups) {
    Texts names;
    for (const uint32_t member : group) names.push_back(ticked(fix.type->members[member].name));
    groups.push_back(fmt::format("{{{}}}", join(names, ", ")));
  }
  return join_as_prose(groups);
}

Texts variable_texts(const AlignVariables& fix) {
  Texts names;
  for (const auto& variable : fix.variables) names.push_back(ticked(variable.name));
  return names;
}

Texts value_texts(const MoveApart& fix) {
  Texts names;
  for (const auto& value : fix.values)
    names.push_back(value.is_named ? ticked(value.label) : "the value at " + value.label);
  return names;
}

std::string site_text(const HeapBlock& block) {
  const std::string place = block.allocated_at.brief();
  return !place.empty()               ? "at " + place
         : block.allocated_in.empty() ? "on the heap"
                                      : "in " + ticked(block.allocated_in);
}

struct FixSummary {
  static std::string share(const Texts& names) {
    std::string text = join_as_prose(names, kNamesInSentence) +
                       " share a cache line, but different threads use them.";
    if (text.starts_with("the ")) text[0] = 'T';
    return text;
  }
  static std::string share_lines(const std::string& things) {
    return things + " share cache lines, but different threads use them.";
  }

  std::string operator()(const SeparateMembers& fix) const {
    return share(member_texts(fix, all_members(fix)));
  }
  std::string operator()(const PadElement& fix) const {
    const std::string size = counted(fix.element->size, "byte"),
                      type =
                          brief_type(short_name(fix.element->name, fix.element->declared.language));
    if (!fix.is_array)
      return fmt::format(
          "`{}` objects ({} each) share cache lines with their neighbours, which other threads "
          "use.",
          type, size);
    return share_lines(fix.array.empty()
                           ? "Elements of an array of " + ticked(type)
                           : fmt::format("Elements of `{}` ({} each)", fix.array, size));
  }
  std::string operator()(const AlignVariables& fix) const {
    std::string text = share(variable_texts(fix));
    for (const auto& variable : fix.variables) {
      if (!variable.name.ends_with("@got")) continue;
      return text +
             fmt::format(" `{}` is the linker's slot for `{}`, which every use of that reads.",
                         variable.name, variable.name.substr(0, variable.name.find('@')));
    }
    return text;
  }
  std::string operator()(const AlignBlocks& fix) const {
    Texts sites;
    for (const HeapBlock& block : fix.blocks) sites.push_back(site_text(block));
    return share_lines("Separate allocations made " + join_as_prose(sites, kNamesInSentence));
  }
  std::string operator()(const ReplaceLibraryType& fix) const {
    return fmt::format("Parts of {}a `{}`{} share a cache line, but different threads use them.",
                       fix.holder.empty() ? "" : ticked(fix.holder) + ", ", fix.type,
                       fix.holder.empty() ? "" : ",");
  }
  std::string operator()(const DivideWork& fix) const {
    const std::string array = fix.array.empty() ? "an array" : ticked(fix.array);
    return fix.is_interleaved
               ? fmt::format(
                     "Neighbouring elements of {} go to different threads, so they all write the "
                     "same cache lines.",
                     array)
               : fmt::format("The threads' parts of {} meet inside a cache line.", array);
  }
  std::string operator()(const MoveApart& fix) const { return share(value_texts(fix)); }
};

class FixRemedy {
 public:
  explicit FixRemedy(const Advice& advice)
      : advice_(advice), language_(advice.language), line_(advice.line_size) {}

  std::string operator()(const SeparateMembers& fix) const {
    const std::string starts = join_as_prose(member_texts(fix, fix.line_starts));
    const std::string type =
        ticked(fix.type->name.starts_with('(') ? fix.object : type_text(*fix.type));
    const std::string regroup = fmt::format("Order the members of {} by who uses them, as {}, and ",
                                            type, groups_text(fix));
    if (language_ == Language::kRust) {
      // The compiler orders the fields, so each needs a line of its own making.
      if (all_members(fix).size() == fix.groups.size())
        return fmt::format("Wrap each of {} in {}.",
                           join_as_prose(member_texts(fix, all_members(fix))), rust_wrapper());
      return fmt::format(
          "Group the fields of {} by who uses them, as {}, and make each group a "
          "`#[repr(align({}))]` struct.",
          type, groups_text(fix), line_);
    }
    const bool has_bit_field =
        std::any_of(fix.line_starts.begin(), fix.line_starts.end(),
                    [&](uint32_t member) { return fix.type->members[member].is_bit_field; });
    if (language_ == Language::kGo || language_ == Language::kFortran || has_bit_field) {
      return fix.gains_by_moving() ? fmt::format("{}put {} between the groups.", regroup, spacer())
                                   : fmt::format("Put {} before {}.", spacer(), starts);
    }
    return (fix.gains_by_moving() ? fmt::format("{}give the first of each later group {}.", regroup,
                                                ticked(keyword()))
                                  : fmt::format("Add `{}` to {}.", keyword(), starts));
  }

  std::string operator()(const PadElement& fix) const {
    const TypeLayout& element = *fix.element;
    const std::string type = type_text(element);
    const bool is_own = element.is_users_struct();
    if (language_ == Language::kRust) {
      return is_own ? fmt::format("Give `{}` the attribute `#[repr(align({}))]`.", type, line_)
                    : fmt::format("Wrap each element in {}.", rust_wrapper());
    }
    if (language_ == Language::kGo) {
      return is_own
                 ? fmt::format("End `{}` with {}.", type, spacer())
                 : fmt::format("Pad each element: make it a `struct {{ value {}; _ [{}]byte }}`.",
                               type, line_);
    }
    if (language_ == Language::kFortran)
      return is_own ? fmt::format("End the type `{}` with {}.", type, spacer())
                    : fortran_array_remedy(fix);
    if (element.kind == TypeLayout::Kind::kArray) {
      const std::string row =
          std::string(element.name)
              .insert(std::min(element.name.find('['), element.name.size()), " value");
      return fmt::format("Pad each row: wrap it in `struct padded {{ {} {}; }}`.", keyword(), row);
    }
    if (!is_own && !fix.is_array) {
      return fmt::format(
          "Add `{0}` to each where it is declared; elements of one array need a wrapper, `struct "
          "padded {{ {0} {1} value; }}`.",
          keyword(), type);
    }
    if (language_ == Language::kC) {
      return is_own
                 ? fmt::format("Pad each `{}`: add `{}` to its first member.", type, keyword())
                 : fmt::format("Pad each element: wrap it in `struct padded {{ {} {} value; }}`.",
                               keyword(), type);
    }
    if (is_own && type.starts_with('('))
      return fmt::format("Pad the element: declare its struct with `{}`.", keyword());
    return is_own ? fmt::format("Pad the element: declare it `struct {} {}`.", keyword(), type)
                  : fmt::format("Pad each element: wrap it in `struct {} Padded {{ {} value; }}`.",
                                keyword(), type);
  }

  std::string operator()(const AlignVariables& fix) const {
    AlignVariables own = fix;
    std::erase_if(own.variables, [](const auto& variable) {
      return variable.declared && variable.declared->is_library;
    });
    if (own.variables.empty())
      return "These variables are a library's: use it from fewer threads, or tell its authors.";
    const std::string names = join_as_prose(variable_texts(own));
    const size_t staying = std::count_if(fix.variables.begin(), fix.variables.end(),
                                         [](const auto& variable) { return variable.stays; });
    if (own.variables.size() + staying < fix.variables.size()) {
      return fmt::format(
          "The neighbour is a library's, so put {} in a struct with {} unused bytes at each end.",
          names, line_);
    }
    if (language_ == Language::kRust)
      return fmt::format("Wrap each of {} in {}.", names, rust_wrapper());
    if (language_ == Language::kGo)
      return fmt::format("Make {} fields of one struct, with {} on both sides of each.", names,
                         spacer());
    if (language_ == Language::kFortran)
      return fmt::format(
          "Make {} `threadprivate`, or components of one derived type with {} between them.", names,
          spacer());
    return is_c_or_cpp() ? fmt::format("Add `{}` to {}.", keyword(), names)
                         : fmt::format("Align each of {} to {} bytes.", names, line_);
  }

  std::string operator()(const AlignBlocks& fix) const {
    Texts steps;
    for (const HeapBlock& block : fix.blocks) {
      const std::string site = site_text(block);
      if (language_ == Language::kRust) {
        steps.push_back(fmt::format("Wrap what is allocated {} in {}.", site, rust_wrapper()));
      } else if (!is_c_or_cpp()) {
        steps.push_back(fmt::format(
            "Make the block allocated {} at least {} bytes longer than what is used of it.", site,
            line_));
      } else {
        steps.push_back(
            fmt::format("Allocate the block {} with `aligned_alloc({}, size)`, rounding its size "
                        "up to a multiple of {}.",
                        site, line_, line_));
        if (language_ == Language::kCpp && block.type && block.type->is_users_struct())
          steps.push_back(fmt::format("With `new`, give `{}` `{}` instead.", type_text(*block.type),
                                      keyword()));
      }
    }
    return join(steps, " ");
  }

  std::string operator()(const ReplaceLibraryType& fix) const {
    const std::string holder = fix.holder.empty() ? "it" : ticked(fix.holder);
    if (fix.parts.empty())
      return fmt::format(
          "The type is a library's, so give each thread its own {}, or keep what each thread "
          "writes in a struct of yours, {} bytes apart.",
          fix.holder.empty() ? "one" : "copy of " + holder, line_);
    Texts parts;
    for (const std::string& part : fix.parts) parts.push_back(ticked(part));
    const std::string how = language_ == Language::kRust ? "each in " + rust_wrapper()
                            : is_c_or_cpp()              ? fmt::format("each with `{}`", keyword())
                                            : fmt::format("with {} between them", spacer());
    return fmt::format(
        "The type is a library's, so replace {} with a struct of your own that holds {}, {}.",
        holder, join_as_prose(parts), how);
  }

  std::string operator()(const DivideWork& fix) const {
    const std::string run = counted(
        line_ / std::gcd<uint64_t>(line_, std::max<uint64_t>(fix.element_size, 1)), "element");
    if (fix.is_by_thread_number) {
      return "The thread's number is the last index. Swap the indices, so that each thread has a "
             "row of its own; or accumulate in a local array, and add that up at the end.";
    }
    if (!fix.is_interleaved) {
      return fmt::format(
          "Start each thread's part on a cache line, at a multiple of {} from an aligned start; or "
          "work in a local copy, and write it back once.",
          run);
    }
    if (fix.is_openmp)
      return fmt::format(
          "Change the loop's schedule: `schedule(static)` gives each thread one contiguous block, "
          "and any chunk size should be a large multiple of {}.",
          run);
    return fmt::format(
        "Divide the work differently: give each thread one contiguous block of indices, or "
        "schedule chunks that are a large multiple of {}.",
        run);
  }

  std::string operator()(const MoveApart& fix) const {
    const Texts names = value_texts(fix);
    if (names.size() < 2 || (!is_c_or_cpp() && language_ != Language::kUnknown)) return general();
    return fmt::format("Move {} at least {} bytes away from {}{}.", names[1], line_, names[0],
                       names.size() > 2 ? ", and likewise for each thread's data" : "");
  }

  // For data that has no known declaration.
  [[nodiscard]] std::string general() const {
    switch (language_) {
      case Language::kRust:
        return fmt::format("Wrap each thread's data in {}.", rust_wrapper());
      case Language::kGo:
        return fmt::format(
            "Put {} between the fields, or after each element, that different goroutines write.",
            spacer());
      case Language::kFortran:
        return fmt::format(
            "Give each thread a `private` copy, combined by `reduction`, or add a leading "
            "dimension of {} bytes.",
            line_);
      case Language::kJava:
        return fmt::format(
            "Declare {0} bytes of unused fields between the fields that different threads write: "
            "{1} "
            "`long`s between two `long`s. The JVM sorts a class's fields by size, so fields of "
            "unlike types need a class each, and one of padding between, each extending the last. "
            "Pad both ends if the fields are in different objects. `@Contended` also works, given "
            "`javac --add-exports java.base/jdk.internal.vm.annotation=ALL-UNNAMED` and `java "
            "-XX:-RestrictContended`. In an array, keep the threads' elements {0} bytes apart.",
            line_, line_ / 8);
      case Language::kJavaScript:
        return fmt::format(
            "Keep each worker's slot of the `SharedArrayBuffer` {} bytes from the next: multiply "
            "its index by {} in an `Int32Array`, or by {} in a `BigInt64Array` or `Float64Array`.",
            line_, line_ / 4, line_ / 8);
      default:
        return fmt::format("Keep each thread's data at least {} bytes from any other's.", line_);
    }
  }

  // An aligned type needs aligned memory, and more of it. Empty where the language sees to that.
  [[nodiscard]] std::string allocation() const {
    if (!advice_.is_on_heap || !is_c_or_cpp() || advice_.region.kind == Region::Kind::kShared)
      return "";
    std::string size;
    for (const Fix& fix : advice_.fixes) {
      if (std::holds_alternative<SeparateMembers>(fix) && size.empty()) size = "size";
      const auto* padding = std::get_if<PadElement>(&fix);
      if (padding == nullptr) continue;
      const std::string element = padding->element->is_users_struct() ? type_text(*padding->element)
                                  : language_ == Language::kC         ? "struct padded"
                                                                      : "Padded";
      size = padding->owner
                 ? "size"
                 : fmt::format(
                       "{}sizeof({})",
                       padding->is_array || !padding->element->is_users_struct() ? "count * " : "",
                       element);
      if (!padding->is_array) size = "size";
    }
    if (size.empty()) return "";
    const std::string memory =
        advice_.block ? "the block allocated " + site_text(*advice_.block) : "the memory";
    return fmt::format(
        "If {} comes from `malloc` or `calloc`, get it from `aligned_alloc({}, {})`{}, and zero it "
        "if `calloc` did{}.",
        memory, line_, size, size == "size" ? ", with the size from `sizeof`" : "",
        language_ == Language::kCpp ? "; `new` and containers align it from C++17 on" : "");
  }

 private:
  [[nodiscard]] bool is_c_or_cpp() const {
    return language_ == Language::kC || language_ == Language::kCpp;
  }
  [[nodiscard]] std::string keyword() const {
    return fmt::format("{}({})", language_ == Language::kC ? "_Alignas" : "alignas", line_);
  }
  [[nodiscard]] std::string rust_wrapper() const {
    return fmt::format(
        "`crossbeam_utils::CachePadded`, or in a `#[repr(align({}))] struct Padded<T>(T)`", line_);
  }
  [[nodiscard]] std::string spacer() const {
    if (language_ == Language::kGo) return fmt::format("a padding field, `_ [{}]byte`,", line_);
    if (language_ == Language::kFortran)
      return fmt::format("a spacer, `integer(1) :: pad({})`,", line_);
    return fmt::format("a spacer, `char pad[{}]`,", line_);
  }

  [[nodiscard]] std::string fortran_array_remedy(const PadElement& fix) const {
    const std::string name = fix.array.empty() ? "a" : fix.array.substr(fix.array.rfind(':') + 1);
    const std::string own =
        "Give each thread a `private` variable, and combine them with `reduction`";
    if (fix.element->kind == TypeLayout::Kind::kArray)
      return fmt::format(
          "{}; or lengthen the first dimension of `{}` by {} bytes that stay unused.", own, name,
          line_);
    return fmt::format(
        "{0}; or add a leading dimension, declaring `{1}({2}, n)` and using `{1}(1, i)`.", own,
        name,
        round_up(line_, std::max<uint64_t>(fix.element->size, 1)) /
            std::max<uint64_t>(fix.element->size, 1));
  }

  const Advice& advice_;
  Language language_;
  uint32_t line_;
};

}  // namespace

std::string false_sharing_summary(const Advice& advice) {
  Texts sentences;
  for (const Fix& fix : advice.fixes)
    if (sentences.size() < kNamesInSentence) sentences.push_back(std::visit(FixSummary(), fix));
  return !sentences.empty()
             ? join(sentences, " ")
             : fmt::format("Different threads use different bytes of one cache line in {}.",
                           region_text(advice.region));
}

std::string false_sharing_remedy(const Advice& advice) {
  const FixRemedy remedy(advice);
  Texts steps;
  for (const Fix& fix : advice.fixes) steps.push_back(std::visit(remedy, fix));
  if (steps.empty()) return remedy.general();
  if (const std::string allocation = remedy.allocation(); !allocation.empty())
    steps.push_back(allocation);
  // A spacer that ends a sentence needs no comma after it.
  return absl::StrReplaceAll(join(steps, " "), {{"`,.", "`."}});
}

}  // namespace amdmem::render
