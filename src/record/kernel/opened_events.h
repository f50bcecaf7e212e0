#pragma once

#include "amdmem/record/recorder.h"
#include "record/kernel/event_set.h"

namespace amdmem::record {

struct OpenedEvent {
  enum class Job { kMemory, kBranches, kTracker };

  Job job;
  pmu::EventPlan plan;
  EventSet set;
};

// The best that the kernel would grant of what was asked for.
struct OpenedEvents {
  SourceKind source = SourceKind::kNone;
  pmu::SamplingRequest request;
  pmu::Rung rung = pmu::Rung::kAmdmemFilters;
  bool hardware_latency_filter = false;
  bool picks_tasks = false;  // the events see whole CPUs, though the scope is narrower
  std::vector<OpenedEvent> events;

  // Who filters what, in words.
  [[nodiscard]] std::string filtering() const;
};

// All disabled; those that watch only a command enable themselves when it starts. Throws Error.
OpenedEvents open_events(const RecordOptions& options, const Scope& scope,
                         const pmu::Capabilities& capabilities, Diagnostics& diagnostics);

}  // namespace amdmem::record
