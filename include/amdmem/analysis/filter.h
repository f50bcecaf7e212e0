#pragma once

#include <memory>
#include <string>
#include <vector>

#include "amdmem/perfdata/recording.h"

namespace amdmem::analysis {

class Session;

// Both ends are included.
struct TimeRange {
  uint64_t first = 0, last = UINT64_MAX;
};

// perf's --time: "START,STOP" in seconds, either optional, with ranges parted by spaces; or
// parts of `whole`, as "10%/2" (the second tenth) or "0%-10%", parted by commas.
// Throws UsageError.
std::vector<TimeRange> parse_time_ranges(std::string_view text, TimeRange whole);

// An empty member lets everything through; a sample must pass all the others.
struct FilterOptions {
  std::string time;
  uint8_t access = 0;  // perfdata::AccessFlags, any of which will do
  std::vector<uint32_t> cpus, pids, tids;
  std::vector<std::string> comms;
  std::vector<std::string> cgroups;  // each with those below it
  std::vector<std::string> dsos;     // of the code, by name or path
  std::vector<std::string> symbols;  // of the code, with or without parameters
};

// Safe to call from any thread.
class SampleFilter {
 public:
  // Throws Error if the samples lack a field that the filter needs.
  SampleFilter(Session& session, FilterOptions options);
  SampleFilter(const SampleFilter&) = delete;
  SampleFilter& operator=(const SampleFilter&) = delete;
  ~SampleFilter();

  [[nodiscard]] bool keeps_only_loads() const;
  [[nodiscard]] bool keeps(const perfdata::Sample& sample) const {
    return in_scope(sample) && selects(sample);
  }
  // False if the chunk need not be read.
  [[nodiscard]] bool may_keep(const perfdata::Chunk& chunk) const;

  // The halves of keeps(). perf's percentages are of all samples in scope, selected or not.
  [[nodiscard]] bool in_scope(const perfdata::Sample& sample) const {
    return !sample.is_of_guest() && (!limits_scope_ || passes_scope(sample));
  }
  [[nodiscard]] bool selects(const perfdata::Sample& sample) const {
    return !limits_selection_ || passes_selection(sample);
  }

 private:
  struct SymbolVerdicts;

  [[nodiscard]] bool passes_scope(const perfdata::Sample& sample) const;
  [[nodiscard]] bool passes_selection(const perfdata::Sample& sample) const;
  [[nodiscard]] bool passes_code(const perfdata::Sample& sample) const;

  Session& session_;
  FilterOptions options_;
  bool limits_scope_, limits_selection_;
  std::vector<TimeRange> times_;
  std::vector<bool> wanted_comms_, wanted_objects_;  // by id
  std::unique_ptr<SymbolVerdicts> symbol_verdicts_;
};

}  // namespace amdmem::analysis
