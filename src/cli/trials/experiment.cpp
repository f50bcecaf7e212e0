#include "trials/experiment.h"

#include <fmt/format.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "amdmem/analysis/interval.h"

namespace amdmem::cli {
namespace {

using analysis::Outcome;

constexpr double kUsualBudgetSeconds = 60;
// A run that takes this much longer than the first has hung.
constexpr double kHangFactor = 10, kHangGraceSeconds = 5;
// With so many runs alike, a word of the output is taken to be steady.
constexpr size_t kRunsThatShowSteadiness = 6;

struct Ended {
  Outcome outcome;
  std::string reason;
};

// Whether anything opens or executes one of some files. If that cannot be told, it says yes.
class OpenWatch {
 public:
  explicit OpenWatch(const std::optional<std::vector<std::string>>& files) : is_blind_(!files) {
    for (const std::string& file : files.value_or(std::vector<std::string>()))
      is_blind_ |= ::inotify_add_watch(events_.get(), file.c_str(), IN_OPEN | IN_ONESHOT) < 0;
  }
  [[nodiscard]] bool saw_any() const {
    int bytes = 0;
    return is_blind_ || ::ioctl(events_.get(), FIONREAD, &bytes) != 0 || bytes > 0;
  }

 private:
  FileDescriptor events_{::inotify_init1(IN_CLOEXEC)};
  bool is_blind_;
};

std::string why_no_huge_pages() {
  const std::string mode =
      read_value("/sys/kernel/mm/transparent_hugepage/enabled").value_or("[never]");
  if (mode.find("[never]") != mode.npos)
    return "this machine has transparent huge pages turned off";
  if (mode.find("[always]") != mode.npos) return "this machine already gives them to every program";
  return "the setting needs glibc 2.35 or later, and blocks of 2 MiB or more from its malloc";
}

std::string quoted_line(const std::optional<std::string>& line) {
  constexpr size_t kLongestShown = 200;
  return line ? "`" + line->substr(0, kLongestShown) + "`" : "nothing";
}

}  // namespace

Experiment::Experiment(Subject& subject, ExperimentOptions options, Diagnostics& diagnostics)
    : subject_(subject), options_(std::move(options)), diagnostics_(diagnostics) {
  const record::Run first = subject_.run({}, subject_.timeout(), true);
  // Some benchmarks give their figure, and then a status that means something else.
  if (record::Run copy = first; options_.picker && timing_of(copy))
    subject_.usual_status = first.ending.status;
  check_unchanged(first);
  huge_page_bytes_ = first.huge_page_bytes;
  limit_seconds_ =
      std::min(subject_.timeout(), kHangFactor * first.wall_seconds + kHangGraceSeconds);
  if (!options_.check) return;
  if (const record::Run check = subject_.run_shell(*options_.check, {}); !check.succeeded())
    throw Error("without any change, --check " + subject_.failure_text(check),
                "give a check that passes as things are");
}

std::optional<analysis::Timing> Experiment::timing_of(record::Run& run) const {
  double value = run.wall_seconds;
  if (options_.picker) {
    const std::optional<double> in_errors = options_.picker->take_from(run.errors);
    value = options_.picker->take_from(run.output).value_or(in_errors.value_or(0));
  }
  if (!std::isnormal(value)) return std::nullopt;
  return analysis::Timing{run.wall_seconds, run.cpu_seconds, value};
}

analysis::Timing Experiment::check_unchanged(record::Run run) {
  if (!subject_.ended_as_usual(run)) {
    throw Error(
        fmt::format("without any change, {} {}", subject_.name(), subject_.failure_text(run)),
        run.end == record::Run::End::kOutOfTime
            ? "it must end by itself, and need no input from the terminal; see --timeout"
        : subject_.copies() != nullptr ? "it must succeed again and again, in a copy that lacks "
                                         "build folders and the folders that git ignores"
                                       : "it must succeed again and again");
  }
  const auto timing = timing_of(run);
  if (!timing) {
    throw Error(fmt::format("--{} matches no number above 0 in the output of {}",
                            options_.measure == analysis::Measure::kRate ? "rate" : "elapsed",
                            subject_.name()),
                "match a part of one line, with the number in parentheses, like '([0-9.]+) ops/s'");
  }
  output_.learn(run.output);
  errors_.learn(run.errors);
  ++unchanged_runs_;
  return *timing;
}

std::string Experiment::difference_in(const record::Run& run) const {
  const auto in_output = output_.first_difference(run.output);
  const auto found = in_output ? in_output : errors_.first_difference(run.errors);
  if (!found) return "";
  return fmt::format("Line {} of its standard {} is {}, where it was {}.", found->line,
                     in_output ? "output" : "error", quoted_line(found->seen),
                     quoted_line(found->expected));
}

analysis::Timing Experiment::check_changed(record::Run& run) {
  if (!subject_.ended_as_usual(run))
    throw Ended{Outcome::kBroken, fmt::format("The program {}", subject_.failure_text(run))};
  const auto timing = timing_of(run);
  if (!timing)
    throw Ended{Outcome::kBroken, "The program no longer prints the number that is measured."};
  // The unchanged program may print something else too, now or now and then.
  for (bool is_fresh = false; !difference_in(run).empty(); is_fresh = true) {
    if (is_fresh && unchanged_runs_ >= kRunsThatShowSteadiness)
      throw Ended{Outcome::kBroken, difference_in(run)};
    check_unchanged(subject_.run({}, limit_seconds_));
  }
  return *timing;
}

void Experiment::warm_up(const Variant& variant, bool needs_huge_pages) {
  std::optional<std::vector<std::string>> changed_files;
  if (Copies* copies = subject_.copies(); variant.copy != 0) {
    copies->use(variant.copy);
    changed_files = copies->files_unlike(0);
  }
  const OpenWatch opened(changed_files);
  record::Run run = subject_.run(variant, limit_seconds_, true);
  if (subject_.ended_as_usual(run) && !opened.saw_any()) {
    throw Ended{Outcome::kUnclear,
                "The change did not reach the program: every file that it runs or reads is as it "
                "was. Either the build does not remake them, or the edit changes no code."};
  }
  // Before another run can replace the files that this one wrote.
  if (options_.check && subject_.ended_as_usual(run)) {
    if (const record::Run check = subject_.run_shell(*options_.check, variant); !check.succeeded())
      throw Ended{Outcome::kBroken, "The check " + subject_.failure_text(check)};
  }
  check_changed(run);
  if (needs_huge_pages && run.huge_page_bytes <= huge_page_bytes_)
    throw Ended{Outcome::kUnclear,
                fmt::format("The program got no more huge pages: {}.", why_no_huge_pages())};
  if (run.left_its_cpus)
    throw Ended{Outcome::kUnclear,
                "The program moves its threads to other CPUs; turn off its own pinning."};
}

analysis::Trial Experiment::run(std::string change, const Variant& variant, bool needs_huge_pages) {
  analysis::Trial trial{std::move(change)};
  const std::string step = "amdmem: try: timing, share of the budget used";
  diagnostics_.note(fmt::format("try: timing \"{}\"", trial.change));
  const auto start = std::chrono::steady_clock::now();
  const double budget = options_.budget_seconds.value_or(kUsualBudgetSeconds);
  try {
    warm_up(variant, needs_huge_pages);
    std::vector<analysis::TimedPair> pairs;
    for (double pair_seconds = 0; !trial.result.is_settled;) {
      const double used =
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      const bool must_go_on = !options_.budget_seconds && pairs.size() < analysis::kLeastPairs;
      if (used + pair_seconds > budget && !must_go_on) break;
      diagnostics_.progress(step, std::min(uint64_t(100 * used / budget), uint64_t{99}), 100);
      analysis::TimedPair& pair = pairs.emplace_back();
      const bool changed_is_first = std::bernoulli_distribution()(random_);
      for (const bool is_changed : {changed_is_first, !changed_is_first}) {
        record::Run one = subject_.run(is_changed ? variant : Variant(), limit_seconds_);
        (is_changed ? pair.after : pair.before) =
            is_changed ? check_changed(one) : check_unchanged(std::move(one));
      }
      pair_seconds = pair.before.wall_seconds + pair.after.wall_seconds;
      trial.result = analysis::compare_pairs(pairs, options_.measure);
    }
    if (trial.result.outcome == Outcome::kUnclear) {
      trial.reason = trial.result.speedup
                         ? fmt::format(
                               "The runs vary too much to tell in {:g} s; raise --budget, or use "
                               "an idle machine.",
                               budget)
                         : fmt::format("{:g} s is too short for {} pairs of runs; raise --budget.",
                                       budget, analysis::kLeastPairs);
    }
  } catch (const Ended& ended) {
    trial.result = {ended.outcome};
    trial.reason = ended.reason;
  }
  diagnostics_.progress(step, 1, 1);
  return trial;
}

}  // namespace amdmem::cli
