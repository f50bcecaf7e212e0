#include <fmt/format.h>

#include "amdmem/analysis/type_names.h"
#include "amdmem/base/text.h"
#include "amdmem/render/sharing.h"
#include "render/wording/fix_text.h"

namespace amdmem::render {
namespace {

using namespace analysis;
using symbols::Language;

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
      return fmt::format("Several threads change the reference count of one `{}`.",
                         advice.language == Language::kRust ? "Arc" : "std::shared_ptr");
    case ShardOrBatch::Kind::kLock:
      return fmt::format("Threads queue for a lock, and take turns on {}.", what);
    case ShardOrBatch::Kind::kWaiting:
      return fmt::format("Threads wait for each other on {}.", what);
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
      return advice.language == Language::kRust
                 ? "Borrow it instead of cloning it, or batch the work under one clone."
                 : "Pass it by reference instead of copying it, or batch the work under one copy.";
    case ShardOrBatch::Kind::kLock:
      return "Take the lock less often by batching the work, or shard the data and give each shard "
             "its own lock.";
    case ShardOrBatch::Kind::kWaiting:
      return "Make them wait less often, with more work between two waits, and divide that work "
             "evenly.";
    case ShardOrBatch::Kind::kOneWriter:
      return "Batch the writes, or let readers keep a copy and refresh it less often.";
    case ShardOrBatch::Kind::kSeveralWriters:
      break;
  }
  if (advice.language == Language::kJava)
    return "Shard it, as `LongAdder` does, or batch updates in a local variable.";
  if (advice.language == Language::kFortran)
    return "Shard it with a `reduction`, or batch updates in a `private` variable.";
  return "Shard it, with a padded copy for each thread that is summed when read, or batch updates "
         "in a local variable.";
}

std::string foreign_summary(const ForeignData& foreign, Language language) {
  std::vector<std::string> calls;
  for (const UserCall& call : foreign.calls) {
    calls.push_back(fmt::format("`{}` calls `{}`{}", short_name(call.function, language),
                                call.callee,
                                call.source.line != 0 ? " at " + call.source.brief() : ""));
  }
  const std::string data = fmt::format("fight over {}{}.", foreign.known->what,
                                       foreign.library.empty() ? "" : ", in " + foreign.library);
  if (!calls.empty()) return fmt::format("{}, and the threads {}", join_as_prose(calls), data);
  return "Threads " + data +
         (foreign.known->owner == Owner::kLibrary
              ? " Record with --call-graph dwarf to see which of your calls lead there."
              : "");
}

std::string verdict_summary(const Advice& advice) {
  switch (advice.verdict) {
    case Verdict::kFalseSharing:
      return false_sharing_summary(advice);
    case Verdict::kTrueSharing:
      return true_sharing_summary(advice);
    case Verdict::kMixed:
      return false_sharing_summary(advice) + " Some bytes are truly shared too. " +
             true_sharing_summary(advice);
    case Verdict::kUnknown:
      break;
  }
  return fmt::format(
      "Threads take a cache line in {} from each other, but no store to it was sampled.",
      advice.object.empty() ? region_text(advice.region) : ticked(advice.object));
}

}  // namespace

std::string summary_text(const Advice& advice) {
  std::string text =
      advice.foreign ? foreign_summary(*advice.foreign, advice.language) : verdict_summary(advice);
  std::vector<std::string> processes;
  for (const LineThread& one : advice.processes)
    processes.push_back(
        fmt::format("{}{}", one.pid, one.name.empty() ? "" : " (" + one.name + ")"));
  if (!processes.empty())
    text += " The threads are in processes " + join_as_prose(processes, kNamesInSentence) + ".";
  return text;
}

std::string advice_text(const Advice& advice) {
  if (advice.foreign) return std::string(advice.foreign->known->cure);
  switch (advice.verdict) {
    case Verdict::kFalseSharing:
      return false_sharing_remedy(advice);
    case Verdict::kTrueSharing:
      return true_sharing_remedy(advice) +
             " Padding alone will not help: the line would move as often.";
    case Verdict::kMixed:
      if (advice.truly_shared.is_sharded)
        return false_sharing_remedy(advice) +
               " Threads that use the same element will still meet there.";
      return false_sharing_remedy(advice) + " That leaves the true sharing. " +
             true_sharing_remedy(advice);
    case Verdict::kUnknown:
      break;
  }
  return "Record loads and stores, without --ldlat or -t, and keep the binary at hand, to see who "
         "writes it.";
}

}  // namespace amdmem::render
