#pragma once

#include "amdmem/record/recorder.h"
#include "record/kernel/event_set.h"
#include "record/sources/source.h"

namespace amdmem::record {

struct OpenedEvent {
  enum class Job { kMemory, kBranches, kTracker };

  Job job;
  pmu::EventPlan plan;
  EventSet set;
};

// The best that the kernel would grant of what was asked for.
struct OpenedEvents {
  std::unique_ptr<Source> source;  // null: branches alone
  bool picks_tasks = false;        // the events see whole CPUs, though the scope is narrower
  std::vector<OpenedEvent> events;
};

// All disabled; those that watch only a command enable themselves when it starts. Throws Error.
OpenedEvents open_events(const RecordOptions& options, const Scope& scope,
                         const pmu::Capabilities& capabilities, Diagnostics& diagnostics);

}  // namespace amdmem::record
