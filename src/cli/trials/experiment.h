#pragma once

#include <random>

#include "amdmem/analysis/program_output.h"
#include "amdmem/analysis/trial.h"
#include "trials/subject.h"

namespace amdmem::cli {

struct ExperimentOptions {
  analysis::Measure measure = analysis::Measure::kWallTime;
  std::optional<analysis::NumberPicker> picker;  // for any other measure
  std::optional<std::string> check;
  std::optional<double> budget_seconds;  // for each change
};

// Times variants of a program against the unchanged one.
class Experiment {
 public:
  // Runs the unchanged program once. Throws Error unless it works, and can be measured.
  Experiment(Subject& subject, ExperimentOptions options, Diagnostics& diagnostics);

  // With `needs_huge_pages`, it is timed only if it gets more of them.
  analysis::Trial run(std::string change, const Variant& variant, bool needs_huge_pages);
  // Whether the output is of any use as a check.
  [[nodiscard]] bool compares_output() const { return !output_.is_shapeless(); }

 private:
  // These two throw an Ended at the first sign that the trial can give no figure.
  void warm_up(const Variant& variant, bool needs_huge_pages);
  analysis::Timing check_changed(record::Run& run);
  analysis::Timing check_unchanged(record::Run run);
  // Masks the measured number in the run's output.
  std::optional<analysis::Timing> timing_of(record::Run& run) const;
  [[nodiscard]] std::string difference_in(const record::Run& run) const;

  Subject& subject_;
  ExperimentOptions options_;
  Diagnostics& diagnostics_;
  analysis::SteadyOutput output_, errors_;
  size_t unchanged_runs_ = 0;
  uint64_t huge_page_bytes_ = 0;
  double limit_seconds_ = 0;
  std::mt19937 random_{std::random_device()()};
};

}  // namespace amdmem::cli
