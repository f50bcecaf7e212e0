#pragma once

#include <map>

#include "amdmem/analysis/finding_report.h"

// What contention costs. On one CPU no line can move between caches, so it is the time that a
// finding's functions take on many CPUs, less what they take on one.
namespace amdmem::analysis {

// Where one run's time went, in seconds.
struct RunProfile {
  double wall = 0, cpu = 0;
  std::map<std::string, double> functions;  // in user code; a file stands for its nameless code
  size_t busy_threads = 0;
  double busiest_cpu_share = 0;
  uint64_t ticks = 0;
  // How often one thread's consecutive ticks were in two functions; the lesser name first.
  std::map<std::pair<std::string, std::string>, uint64_t> changes;
};
// A name that is the same in every run.
std::string lasting_name(const std::string& function, std::string_view file);
// The session's samples are plain timer ticks, each with its period.
RunProfile profile_run(Session& session, double wall, double cpu);

struct RunPair {
  RunProfile on_many, on_one;
};

// Why the pairs so far can give no figure, if they cannot.
std::optional<NoFigure> find_fault(const std::vector<RunPair>& pairs);
// Whether another pair would no longer change the figures much.
bool has_settled(const FindingReport& report, const std::vector<RunPair>& pairs);

struct ControlRuns {
  std::vector<RunPair> pairs;
  std::optional<NoFigure> fault;
};
// Sets the measured cost of each finding that they tell enough of, and ranks by it; else notes why.
void price(FindingReport& report, const ControlRuns& runs);

// Adds them to the recording's file. Throws Error.
void keep_control_runs(const ControlRuns& runs, const std::string& recording);
// As price(), if the recording has any.
void price_as_kept(Session& session, FindingReport& report);

}  // namespace amdmem::analysis
