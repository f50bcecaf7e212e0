#include <fmt/core.h>

#include "amdmem/base/text.h"
#include "amdmem/render/sharing.h"

namespace amdmem::render {

std::string note_text(const analysis::Note& note) {
  using Kind = analysis::Note::Kind;
  switch (note.kind) {
    case Kind::kSoftwareSource:
      return "The software source cannot see HITMs or latency, so verdicts rest on addresses and "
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
  }
  return "";
}

}  // namespace amdmem::render
