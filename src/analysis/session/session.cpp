#include "amdmem/analysis/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "amdmem/base/text.h"
#include "amdmem/symbols/heap_index.h"

namespace amdmem::analysis {
namespace {

using perfdata::AuxTrace;
using perfdata::Event;

bool has_data_sources(const Event& event) {
  return event.has(PERF_SAMPLE_DATA_SRC) && event.role() != perfdata::EventRole::kHeapLog;
}

// The attr alone does not tell: perf's --call-graph dwarf asks any event for data sources, and an
// AUX trace's event has them only once it is decoded. Usually the first sample settles it.
bool finds_memory_samples(const perfdata::Recording& recording) {
  bool promised = false;
  for (const Event& event : recording.events()) {
    if (has_data_sources(event) && event.role() != perfdata::EventRole::kForeign &&
        event.role() != perfdata::EventRole::kCompanion) {
      return true;
    }
    promised = promised || has_data_sources(event);
  }
  if (!promised) return false;
  perfdata::SampleReader reader(recording);
  for (const perfdata::Chunk& chunk : recording.chunks()) {
    reader.open(chunk);
    while (const perfdata::Sample* sample = reader.next()) {
      if (has_data_sources(recording.events()[sample->event]) &&
          (sample->addr != 0 || sample->data_src.is_load() || sample->data_src.is_store())) {
        return true;
      }
    }
  }
  return recording.totals().samples == 0 && recording.aux_trace() == AuxTrace::kNone;
}

SourceKind source_of(const Event& event, const perfdata::Features& features) {
  if (event.is_timer_tick()) return SourceKind::kSoftware;
  const auto pmu = features.pmu_names.find(event.attr.type);
  const std::string& name = pmu == features.pmu_names.end() ? event.name : pmu->second;
  if (event.role() == perfdata::EventRole::kIbs || name.starts_with("ibs_op")) {
    return SourceKind::kIbs;
  }
  if (event.attr.type == PERF_TYPE_SOFTWARE) return SourceKind::kOther;
  if (event.attr.precise_ip > 0) {
    if (features.cpuid.starts_with("AuthenticAMD")) return SourceKind::kIbs;
    if (features.cpuid.starts_with("GenuineIntel")) return SourceKind::kPebs;
  }
  const bool has_spe = std::any_of(features.pmu_names.begin(), features.pmu_names.end(),
                                   [](const auto& p) { return p.second.starts_with("arm_spe"); });
  return has_spe ? SourceKind::kSpe : SourceKind::kOther;
}

perfdata::ReadOptions with_jobs(perfdata::ReadOptions options, unsigned jobs) {
  options.jobs = jobs;
  return options;
}

}  // namespace

Session::Session(const std::string& path, const SessionOptions& options, Diagnostics& diagnostics)
    : diagnostics_(diagnostics),
      jobs_(options.jobs),
      recording_(path, with_jobs(options.read, jobs_), diagnostics),
      has_memory_samples_(finds_memory_samples(recording_)),
      spaces_(recording_.side_band(), recording_.features().build_ids),
      symbolizer_(recording_, spaces_, options.symbols, diagnostics),
      filter_(*this, options.filter) {}

Session::~Session() = default;

const symbols::HeapIndex& Session::heap() {
  const std::scoped_lock lock(heap_mutex_);
  if (!heap_) heap_ = std::make_shared<symbols::HeapIndex>(recording_, spaces_, jobs_);
  return *heap_;
}

const WatchLog& Session::watch_log() {
  if (!watch_log_) watch_log_ = read_watch_log(*this);
  return *watch_log_;
}

std::vector<symbols::Symbolizer*> Session::symbolizers(size_t count) {
  std::vector<symbols::Symbolizer*> chosen = {&symbolizer_};
  while (chosen.size() < count) {
    if (twins_.size() < chosen.size()) twins_.push_back(symbolizer_.twin());
    chosen.push_back(twins_[chosen.size() - 1].get());
  }
  return chosen;
}

SourceKind Session::source() const {
  for (const Event& event : recording_.events()) {
    if (!has_memory_samples_ || !has_data_sources(event)) continue;
    const SourceKind source = source_of(event, recording_.features());
    if (source != SourceKind::kOther) return source;
  }
  return recording_.aux_trace() == AuxTrace::kArmSpe ? SourceKind::kSpe : SourceKind::kOther;
}

Error Session::no_memory_samples() const {
  const std::string& path = recording_.path();
  const auto undecoded = [&](std::string_view trace, std::string_view itrace) {
    return Error(fmt::format("{} holds {}, which amdmem does not decode", path, trace),
                 fmt::format("turn it into samples with `perf inject --itrace{} --strip -i {} -o "
                             "samples.data`, then read samples.data",
                             itrace, path));
  };
  switch (recording_.aux_trace()) {
    case AuxTrace::kArmSpe:
      return undecoded("an Arm SPE trace", "=M");
    case AuxTrace::kIntelPt:
      return undecoded("an Intel PT trace", "=i100us");
    case AuxTrace::kOther:
      return undecoded("an AUX trace", "");
    case AuxTrace::kNone:
      break;
  }
  std::vector<std::string> names;
  for (const Event& event : recording_.events()) names.push_back(event.name);
  return {fmt::format("{} has no memory samples: it holds {} without data addresses or sources",
                      path, join_as_prose(names, 3)),
          "record with amdmem record, or with perf mem record"};
}

}  // namespace amdmem::analysis
