#include <fmt/core.h>

#include <algorithm>

#include "amdmem/analysis/fix.h"
#include "amdmem/base/bytes.h"
#include "amdmem/base/text.h"
#include "amdmem/render/sharing.h"

namespace amdmem::render {
namespace {

using namespace analysis;

// A sentence lists this many names, and counts the rest.
constexpr size_t kNamesInSentence = 4;
// From this many lines on, padding costs enough memory to offer another way.
constexpr size_t kLargeArray = 16;

std::string ticked(const std::string& name) { return "`" + name + "`"; }

void add_once(std::vector<std::string>& texts, const std::string& text) {
  if (std::count(texts.begin(), texts.end(), text) == 0) texts.push_back(text);
}

struct FalseSharingWords {
  const Advice& advice;
  std::vector<std::string> parted, elements, to_align, steps;

  explicit FalseSharingWords(const Advice& worded) : advice(worded) {
    for (const Fix& fix : advice.fixes) std::visit(*this, fix);
  }

  void operator()(const SeparateMembers& fix) {
    add_once(parted, ticked(fix.first));
    add_once(parted, ticked(fix.second));
    if (!fix.is_bit_field) return add_once(to_align, ticked(fix.moved));
    add_once(steps, fmt::format("Make the bit field `{}` an ordinary member, with `alignas({})`.",
                                fix.moved, advice.line_size));
  }

  void operator()(const SeparateVariables& fix) {
    for (const std::string& name : {fix.first, fix.second}) {
      add_once(parted, ticked(name));
      add_once(to_align, ticked(name));
    }
  }

  void operator()(const PadElement& fix) {
    const std::string size = counted(fix.size, "byte");
    elements.push_back(
        !fix.is_array       ? fmt::format("Neighbouring `{}` objects ({} each)", fix.element, size)
        : fix.array.empty() ? "Elements of an array of " + ticked(fix.element)
                            : fmt::format("Elements of `{}` ({} each)", fix.array, size));
    add_once(steps,
             fix.is_struct
                 ? fmt::format("Pad the element: declare it `struct alignas({}) {}`.",
                               advice.line_size, fix.element)
                 : fmt::format(
                       "Pad each element: wrap it in `struct alignas({}) Padded {{ {} value; }}`.",
                       advice.line_size, fix.element));
  }

  void operator()(const SeparateBlocks& fix) {
    const auto site = [](const SeparateBlocks::Block& block) {
      return !block.place.empty()     ? "at " + block.place
             : block.function.empty() ? "on the heap"
                                      : "in " + ticked(block.function);
    };
    elements.push_back(
        site(fix.first) == site(fix.second)
            ? "Separate allocations made " + site(fix.first)
            : fmt::format("Two allocations, made {} and {},", site(fix.first), site(fix.second)));
    for (const auto* block : {&fix.first, &fix.second}) {
      add_once(steps,
               fmt::format("Allocate the block {} with `aligned_alloc({}, {})`.", site(*block),
                           advice.line_size, round_up(block->size, advice.line_size)));
    }
    if (fix.is_typed)
      add_once(steps,
               fmt::format("With `new`, give its type `alignas({})` instead.", advice.line_size));
  }

  void operator()(const MoveApart& fix) {
    const auto name = [](const MoveApart::Value& value) {
      return value.is_named ? ticked(value.label) : "the value at " + value.label;
    };
    add_once(parted, name(fix.first));
    add_once(parted, name(fix.second));
    if (!steps.empty()) return;
    steps.push_back(fmt::format(
        "Move {} at least {} bytes away from {}{}.", name(fix.second), advice.line_size,
        name(fix.first), advice.has_more_values ? ", and likewise for each thread's data" : ""));
  }

  [[nodiscard]] std::string summary() const {
    if (!elements.empty())
      return elements.front() + " share cache lines, but different threads use them.";
    if (parted.empty()) {
      return fmt::format("Different threads use different bytes of one cache line in {}.",
                         region_text(advice.region));
    }
    std::string text = join_as_prose(parted, kNamesInSentence) +
                       " share a cache line, but different threads use them.";
    if (text.starts_with("the ")) text[0] = 'T';
    return text;
  }

  [[nodiscard]] std::string remedy() const {
    std::vector<std::string> all = steps;
    if (!to_align.empty()) {
      all.insert(all.begin(), fmt::format("Add `alignas({})` to {}.", advice.line_size,
                                          join_as_prose(to_align)));
    }
    if (all.empty())
      return fmt::format("Keep each thread's data at least {} bytes from any other's.",
                         advice.line_size);
    if (advice.is_on_heap) {
      all.push_back(
          fmt::format("If the memory comes from `malloc`, get it from "
                      "`aligned_alloc({}, size)`; `new` aligns it for you.",
                      advice.line_size));
    }
    if (!elements.empty() && advice.line_count >= kLargeArray) {
      all.emplace_back("Or, to save memory, give each thread one contiguous run of elements.");
    }
    return join(all, " ");
  }
};

std::string true_sharing_summary(const Advice& advice) {
  std::vector<std::string> names;
  for (const std::string& name : advice.truly_shared.names) names.push_back(ticked(name));
  const std::string what = names.empty()
                               ? fmt::format("the same bytes of {} in {}",
                                             advice.line_count > 1 ? "cache lines" : "a cache line",
                                             region_text(advice.region))
                               : join_as_prose(names, kNamesInSentence);
  switch (advice.truly_shared.kind) {
    case ShardOrBatch::Kind::kReferenceCount:
      return "Several threads change the reference count of one `std::shared_ptr`.";
    case ShardOrBatch::Kind::kLock:
      return fmt::format("Threads queue for a lock, and take turns on {}.", what);
    case ShardOrBatch::Kind::kOneWriter:
      return fmt::format("One thread writes {} while others read.", what);
    case ShardOrBatch::Kind::kSeveralWriters:
      break;
  }
  return fmt::format("Several threads write {}.", what);
}

std::string true_sharing_remedy(const Advice& advice) {
  switch (advice.truly_shared.kind) {
    case ShardOrBatch::Kind::kReferenceCount:
      return "Pass it by reference instead of copying it, or batch the work under one copy.";
    case ShardOrBatch::Kind::kLock:
      return "Take the lock less often by batching the work, or shard the data and give each shard "
             "its own lock.";
    case ShardOrBatch::Kind::kOneWriter:
      return "Batch the writes, or let readers keep a copy and refresh it less often.";
    case ShardOrBatch::Kind::kSeveralWriters:
      break;
  }
  return "Shard it, with a padded copy for each thread that is summed when read, or batch updates "
         "in a local variable.";
}

}  // namespace

std::string summary_text(const Advice& advice) {
  switch (advice.verdict) {
    case Verdict::kFalseSharing:
      return FalseSharingWords(advice).summary();
    case Verdict::kTrueSharing:
      return true_sharing_summary(advice);
    case Verdict::kMixed:
      return FalseSharingWords(advice).summary() + " Some bytes are truly shared too. " +
             true_sharing_summary(advice);
    case Verdict::kUnknown:
      break;
  }
  return fmt::format(
      "Threads take a cache line in {} from each other, but no store to it was sampled.",
      advice.object.empty() ? region_text(advice.region) : ticked(advice.object));
}

std::string advice_text(const Advice& advice) {
  switch (advice.verdict) {
    case Verdict::kFalseSharing:
      return FalseSharingWords(advice).remedy();
    case Verdict::kTrueSharing:
      return true_sharing_remedy(advice) +
             " Padding alone will not help: the threads use the same bytes.";
    case Verdict::kMixed:
      return FalseSharingWords(advice).remedy() + " That leaves the true sharing. " +
             true_sharing_remedy(advice);
    case Verdict::kUnknown:
      break;
  }
  return "Record loads and stores, without --ldlat or -t, to see who writes it.";
}

}  // namespace amdmem::render
