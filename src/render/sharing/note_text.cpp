#include <fmt/format.h>

#include "amdmem/base/text.h"
#include "amdmem/perfdata/source_defect.h"
#include "amdmem/perfdata/watch_log.h"
#include "amdmem/render/sharing.h"

namespace amdmem::render {

namespace {

std::string_view no_figure_text(analysis::NoFigure reason) {
  using enum analysis::NoFigure;
  switch (reason) {
    case kFailed:
      return "the command failed in one of its runs; it must be one that can run again and again";
    case kInterrupted:
      return "the runs were interrupted";
    case kStalled:
      return "on one CPU the command stalled, as threads that spin for each other do, and was "
             "stopped; amdmem try times the fix itself";
    case kTooShort:
      return "the command is over too soon; give it more work";
    case kLeftItsCpu:
      return "the command would not stay on one CPU; turn off its own pinning";
    case kUsedOneCpu:
      return "even when free, the command ran on one CPU; measure on an idle machine";
    case kFewerThreads:
      return "on one CPU the command ran one thread; fix its number of threads";
    case kRunsByTheClock:
      return "the command takes the same time on one CPU, so it seems to stop by the clock; give "
             "it a fixed amount of work, or use amdmem try --rate";
    case kWorkVaries:
      return "the command's work varies too much from run to run; give it a fixed input and seed";
    case kOutOfTime:
      return "a later run took over nine times as long as the first, and was stopped; the command "
             "must not wait for input";
    case kPartOfRun:
      return "--delay and --duration choose a part of the run by the clock, which is other work on "
             "one CPU; leave them out, or use amdmem try --rate";
    case kOneCore:
      return "the CPUs that it may use are all of one core";
    case kTooUncertain:
      return "the runs differ too much, or in other code than a finding's, for a figure that means "
             "anything; measure on an idle machine, or use amdmem try";
  }
  return "";
}

}  // namespace

std::string note_text(const analysis::Note& note) {
  using Kind = analysis::Note::Kind;
  switch (note.kind) {
    case Kind::kSoftwareSource:
      return "The software source cannot see cache misses, HITMs or latency, so verdicts rest on "
             "addresses and "
             "times.";
    case Kind::kCpuReportsNoHitm:
      return "Zen 3 never reports HITMs, so verdicts rest on addresses and times.";
    case Kind::kFewSamples:
      return fmt::format(
          "{} too few to rule out contention: record for longer, or raise the rate with -F.",
          note.count == 1 ? "1 sample is" : counted(note.count, "sample") + " are");
    case Kind::kHiddenTicks:
      return fmt::format(
          "In {} of {} ticks the address could not be known, so some sharing may be missed.",
          note.count, note.total);
    case Kind::kOneCpu:
      return "All samples are from one CPU, where threads cannot contend: was the program pinned, "
             "single-threaded, or short of idle CPUs?";
    case Kind::kNoStores:
      return "No store was sampled, so most writers cannot be seen: record loads and stores.";
    case Kind::kReadOnlyLines:
      return fmt::format(
          "Left out as read-only: {} with HITMs but no sampled store. "
          "--perf-style lists them.",
          counted(note.count, "line"));
    case Kind::kNamelessMemory:
      return "Some lines are in memory that the code alone does not name: record with --heap, "
             "and with -g if the program is not optimised.";
    case Kind::kMatricesOfFirstInput:
      return "The matrices are of the first recording alone.";
    case Kind::kUnreadableCode:
      return fmt::format(
          "{} of {} ticks are in code that could not be read, where sharing cannot be seen.",
          note.count, note.total);
    case Kind::kNeverAtOnce:
      return "The threads never ran at once, so they could not contend: give the program two or "
             "more idle CPUs.";
    case Kind::kNotWatched:
      return "This recording has no watchpoint hits, so its findings are only suspected. Samples "
             "cannot tell contention from threads that swap buffers in phases of under 2 ms: "
             "amdmem record can, unless given --no-confirm.";
    case Kind::kBreakpointsRefused: {
      const perfdata::BreakpointRefusal refusal{static_cast<uint32_t>(note.error_number)};
      return fmt::format("Hardware breakpoints {}, so findings may stay suspected: {}.",
                         refusal.cause(), refusal.remedy());
    }
    case Kind::kClearedLines:
      return fmt::format(
          "Cleared by watchpoints: {} that threads use in turn, but not at once. --show-all lists "
          "them.",
          counted(note.count, "line"));
    case Kind::kSourceDefect:
      return defect_text(note.defect) + ".";
    case Kind::kNoLoadsOrStores:
      return "These samples have addresses, but none is a load or a store, as with page faults. "
             "They cannot show contention or a slow loop: record with amdmem record, or with perf "
             "mem record.";
    case Kind::kLoadsNotFollowed:
      return "No load was followed with breakpoints, so pointer chasing, and strides that the code "
             "does not show, are missed.";
    case Kind::kUnlisted:
      return fmt::format(
          "Contention that is too slight or too spread out to list line by line adds up to an "
          "estimated {}%. --show-all lists the lines that were seen.",
          note.count);
    case Kind::kNotMeasured:
      return fmt::format("{}: {}.",
                         note.no_figure == analysis::NoFigure::kTooUncertain
                             ? "Not every cost was measured"
                             : "No cost was measured",
                         no_figure_text(note.no_figure));
  }
  return "";
}

std::string gate_text(const analysis::GateResult& result) {
  using enum analysis::GateResult::Outcome;
  switch (result.outcome) {
    case kPasses:
      break;
    case kFails:
      return "tripped by " + counted(result.count, "finding");
    case kCannotShow:
      return "cannot decide. " + note_text(result.note);
    case kStraddles:
      return fmt::format(
          "cannot decide. A fix would save {}, which may be under the limit or over it. --measure "
          "or amdmem try would settle it.",
          range_text(result.range));
    case kUnlisted:
      return fmt::format(
          "cannot decide. Contention that is too slight or too spread out to list adds up to {}. "
          "--show-all lists it, and a longer recording would narrow it.",
          range_text(result.range));
    case kTooCoarse:
      return fmt::format(
          "cannot decide. A saving of {} could have gone unseen: record for longer, with every "
          "binary at hand, or raise --min-cost.",
          range_text(result.range));
    case kUnknownKind:
      return "cannot decide. There is contention of an unknown kind.";
    case kMayBeOld:
      return "cannot decide. The earlier recording is too thin to say whether a finding is new.";
  }
  return "";
}

}  // namespace amdmem::render
