#include "trials/try_command.h"

#include <unistd.h>

#include <algorithm>

#include "amdmem/analysis/fix.h"
#include "amdmem/base/text.h"
#include "amdmem/render/advice.h"
#include "amdmem/render/patch_text.h"
#include "amdmem/render/sharing.h"
#include "amdmem/render/trials.h"
#include "recording/target_options.h"
#include "trials/changes.h"
#include "trials/experiment.h"

namespace amdmem::cli {
namespace {

constexpr double kUsualTimeoutSeconds = 3600;

struct TryArguments : Arguments {
  Text build{this,
             {"build", 0, "CMD",
              "build with this shell command, in copies of the project; without --diff, try "
              "amdmem's own patches"}};
  Text diff{this, {"diff", 0, "FILE", "with --build, try this edit", Completion::kFile}};
  Text env{this, {"env", 0, "NAME=VALUE", "try this setting; may be repeated"}};
  Flag huge_pages{this, {"huge-pages", 0, "", "try transparent huge pages for glibc's malloc"}};
  Flag one_l3{this, {"one-l3", 0, "", "try keeping the threads in one L3 complex"}};
  Text rate{this, {"rate", 0, "REGEX", "go by this number in the output, of which more is better"}};
  Text elapsed{this,
               {"elapsed", 0, "REGEX", "go by this number in the output, of which less is better"}};
  Text check{this,
             {"check", 0, "CMD", "call a change broken unless this shell command then succeeds"}};
  Decimal budget{this,
                 {"budget", 0, "SECONDS",
                  "time each change for at most this long (default: 60, or five pairs of runs)"}};
  Decimal timeout{
      this, {"timeout", 0, "SECONDS", "stop any one build or run after this long (default: 3600)"}};
  Flag json{this, {"json", 0, "", "print JSON"}};
};

void check_try_usage(const TryArguments& arguments) {
  if (arguments.workload.empty()) throw UsageError("there is no command to try", "add -- COMMAND");
  if (arguments.diff && !arguments.build)
    throw UsageError("--diff needs a build", "add --build CMD");
  refuse_together(arguments.rate, arguments.elapsed);
  for (const Decimal* seconds : {&arguments.budget, &arguments.timeout}) {
    if (seconds->value_or(1) == 0)
      throw UsageError(fmt::format("--{} must be above 0", seconds->option.name),
                       "give it in seconds");
  }
  for (const Text* once : {&arguments.build, &arguments.diff, &arguments.check}) {
    if (once->all().size() > 1 || once->value_or("-").empty())
      throw UsageError(fmt::format("--{} takes one {}", once->option.name, once->option.value),
                       "give it once, and not empty");
  }
}

ExperimentOptions experiment_options(const TryArguments& arguments) {
  ExperimentOptions options{.check = arguments.check, .budget_seconds = arguments.budget};
  if (arguments.rate || arguments.elapsed) {
    options.measure = arguments.rate ? analysis::Measure::kRate : analysis::Measure::kElapsed;
    options.picker.emplace(arguments.rate.value_or(arguments.elapsed.value_or("")));
  }
  return options;
}

std::vector<Change> named_changes(const TryArguments& arguments) {
  std::vector<Change> changes;
  if (arguments.diff)
    changes.push_back({.title = "Apply " + *arguments.diff, .has_users_edit = true});
  for (const std::string& assignment : arguments.env.all())
    changes.push_back(environment_change(assignment));
  if (arguments.huge_pages) changes.push_back(huge_pages_change());
  if (arguments.one_l3) changes.push_back(one_l3_change());
  return changes;
}

// One use of the command. What it has found so far is in the report, whenever it is cut short.
class Trials {
 public:
  Trials(const TryArguments& arguments, analysis::TrialReport& report, Diagnostics& diagnostics)
      : arguments_(arguments),
        report_(report),
        diagnostics_(diagnostics),
        options_(experiment_options(arguments)),
        changes_(named_changes(arguments)),
        diff_(arguments.diff ? read_diff(*arguments.diff) : ""),
        subject_(arguments.workload, arguments.build,
                 arguments.timeout.value_or(kUsualTimeoutSeconds), diagnostics) {}

  void run() {
    report_.measure = options_.measure;
    if (subject_.copies() != nullptr) build_unchanged();
    Experiment experiment(subject_, options_, diagnostics_);
    if (subject_.usual_status != 0)
      report_.notes.push_back(
          fmt::format("Even unchanged, the program exits with status {}.", subject_.usual_status));
    const size_t named = changes_.size();
    if (named == 0 || (arguments_.build && !arguments_.diff)) add_own_changes();
    for (const Change& change : changes_) report_.trials.push_back(attempt(change, experiment));
    try_together(named, experiment);
    if (!experiment.compares_output() && !arguments_.check)
      report_.notes.emplace_back(
          "The program's output varies too much to be compared; --check can test its results.");
    if (subject_.left_running() > 0)
      report_.notes.emplace_back("The builds or runs left processes running, which were ended.");
  }

 private:
  void build_unchanged() {
    subject_.copies()->add();
    if (arguments_.diff) edit_.emplace(*arguments_.diff, diff_, subject_);
    if (edit_ && edit_->is_applied_already()) {
      edit_->apply(subject_);
      report_.notes.emplace_back(
          "The tree already has that edit, so the unchanged side is the tree without it.");
    }
    if (const record::Run build = subject_.build(0, "a copy of the project"); !build.succeeded()) {
      throw Error("without any change, the build " + subject_.failure_text(build),
                  "it runs in a copy without build folders, .git or the folders that git ignores, "
                  "so it must configure too");
    }
  }

  void add_own_changes() {
    const analysis::FindingReport found = subject_.find_problems({});
    std::vector<Change> more = changes_.empty() ? suggested_changes(found) : std::vector<Change>();
    if (Copies* copies = subject_.copies()) {
      std::vector<Change> patches = patch_changes(found);
      // A source that the build took from elsewhere is no copy.
      std::erase_if(patches, [&](const Change& patch) {
        return !lies_within(copies->top(), patch.edits_root);
      });
      if (!patches.empty() && patches.front().edits_root != copies->directory())
        report_.notes.push_back("Patches apply in " +
                                copies->as_the_users(patches.front().edits_root) + ".");
      more.insert(more.begin(), patches.begin(), patches.end());
    }
    changes_.insert(changes_.end(), more.begin(), more.end());
    for (const analysis::Finding& finding : found.findings) note_if_untried(found, finding);
    if (found.findings.empty() && changes_.empty())
      report_.notes.push_back("Nothing to try: " + (found.undecided
                                                        ? render::note_text(*found.undecided)
                                                        : "the recording has no finding."));
  }

  void note_if_untried(const analysis::FindingReport& found, const analysis::Finding& finding) {
    const std::string title = render::advice_card(found, finding).title;
    const analysis::Contention* contention = finding.contention();
    if (analysis::remedy_for(finding) == analysis::Remedy::kOwnPatch) {
      if (!arguments_.build)
        report_.notes.push_back(title + " has a patch; add --build CMD to try it.");
      return;
    }
    const std::string why = contention != nullptr
                                ? render::refusal_text(contention->advice->patch.refusal)
                                : "amdmem advise says what to change";
    const std::string note = fmt::format(
        "{} has no patch: {}. Try an edit of your own with --build and --diff.", title, why);
    report_.notes.push_back(subject_.copies() != nullptr ? subject_.copies()->as_the_users(note)
                                                         : note);
  }

  analysis::Trial attempt(const Change& change, Experiment& experiment) {
    if (!change.futile.empty()) return {.change = change.title, .reason = change.futile};
    Variant variant{0, change.environment, change.cpus};
    if (change.edits.empty() && !change.has_users_edit)
      return experiment.run(change.title, variant, change.needs_huge_pages);

    variant.copy = subject_.copies()->add();
    if (edit_ && !edit_->is_applied_already()) edit_->apply(subject_);
    write_edits(change);
    const record::Run build = subject_.build(variant.copy, fmt::format("\"{}\"", change.title));
    analysis::Trial trial = build.succeeded()
                                ? experiment.run(change.title, variant, false)
                                : analysis::Trial{change.title,
                                                  {analysis::Outcome::kBroken},
                                                  "The build " + subject_.failure_text(build)};
    trial.patch = edit_ ? edit_->text() : render::unified_diff(change.edits);
    if (edit_ && trial.result.speedup && &change == changes_.data())
      compare_findings(variant, trial);
    subject_.copies()->remove(variant.copy);
    return trial;
  }

  void compare_findings(const Variant& variant, analysis::Trial& trial) {
    try {
      analysis::FindingReport before = subject_.find_problems({});
      const analysis::FindingDiff diff =
          analysis::compare_findings(std::move(before), subject_.find_problems(variant));
      const auto titles = [](const analysis::FindingReport& report,
                             const std::vector<uint32_t>& indices) {
        std::vector<std::string> all;
        for (const uint32_t index : indices)
          all.push_back(render::advice_card(report, report.findings[index]).title);
        return all;
      };
      trial.removed_findings = titles(diff.before, diff.gone);
      trial.added_findings = titles(diff.after, diff.added);
      for (const std::string& title : titles(diff.before, diff.unclear_before))
        report_.notes.push_back(
            title +
            " is no longer seen, but the changed program's recording is too thin to rule it out.");
    } catch (const Error& error) {
      report_.notes.push_back(fmt::format("Findings were not compared: {}.", error.what()));
    }
  }

  // The changes that pay; and all that were named and work, since some settings only act together.
  void try_together(size_t named, Experiment& experiment) {
    const auto pays = [](const analysis::Trial& trial) {
      return trial.result.outcome == analysis::Outcome::kFaster;
    };
    const auto gain = [&](size_t index) {
      return pays(report_.trials[index]) ? report_.trials[index].result.speedup.value().factor : 0;
    };
    std::vector<size_t> parts;
    for (size_t index = 0; index < changes_.size(); ++index)
      if (pays(report_.trials[index]) || (index < named && report_.trials[index].result.speedup))
        parts.push_back(index);
    // Of two that conflict, the better is kept.
    std::ranges::stable_sort(parts, std::greater(), gain);
    Change whole;
    std::vector<size_t> joined;
    for (const size_t index : parts) {
      if (!add_change(whole, changes_[index])) continue;
      joined.push_back(index);
      if (report_.patch.empty()) report_.patch = render::unified_diff(changes_[index].edits);
    }
    if (joined.size() < 2) return;
    std::ranges::sort(joined);
    std::vector<std::string> numbers;
    for (const size_t index : joined) numbers.push_back(std::to_string(index + 1));
    whole.title = join_as_prose(numbers) + " together";
    if (pays(report_.trials.emplace_back(attempt(whole, experiment))))
      report_.patch = render::unified_diff(whole.edits);
  }

  const TryArguments& arguments_;
  analysis::TrialReport& report_;
  Diagnostics& diagnostics_;
  ExperimentOptions options_;
  std::vector<Change> changes_;
  std::string diff_;
  Subject subject_;
  std::optional<UsersEdit> edit_;
};

int run_try(TryArguments& arguments, Console& console) {
  check_try_usage(arguments);
  analysis::TrialReport report;
  const auto print = [&] {
    arguments.json ? render::print_trials_json(report, console.out)
                   : render::print_trials(report, render::style_for(STDOUT_FILENO), console.out);
    console.out.flush();
  };
  try {
    Trials(arguments, report, console.diagnostics).run();
  } catch (const Interrupted&) {
    report.notes.emplace_back("Interrupted before all changes were tried.");
  } catch (const std::exception&) {
    if (!report.trials.empty()) print();
    throw;
  }
  print();
  return pass_on({kSuccess, record::stop_signal()});
}

}  // namespace

Command try_command() {
  return {
      .name = "try",
      .summary = "prove a change by experiment: build it in a copy, check it and time it",
      .operands = "[--] CMD...",
      .description =
          "Runs a command with and without each change, in pairs and in random order, until it can "
          "say how many times as fast the change makes it. With no change named, it records the "
          "command and tries what the findings suggest. Changes that pay are then tried "
          "together.\n\n"
          "With --build, both sides are built and run in copies of the project, which has your "
          "uncommitted edits but no build folders; your own files are never touched. Without "
          "--diff, "
          "it tries amdmem's patches, and prints the diff of those that pay.\n\n"
          "A change is broken if the build or --check fails, if the command does, or if it prints "
          "something else where its output used to be steady. The measure is wall time, unless "
          "--rate "
          "or --elapsed picks a number from the output.",
      .examples = {{"Find false sharing, patch it and time the patch",
                    "amdmem try --build 'make bench' -- ./bench"},
                   {"Time an edit of your own",
                    "amdmem try --build 'make bench' --diff swap.diff -- ./bench"},
                   {"Try a setting on a benchmark that runs by the clock",
                    "amdmem try --env OMP_SCHEDULE=static --rate '([0-9]+) ops/s' -- ./bench"}},
      .takes_workload = true,
      .action = action<run_try>()};
}

}  // namespace amdmem::cli
