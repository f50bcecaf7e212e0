#include <unistd.h>

#include "amdmem/base/error.h"
#include "amdmem/base/file.h"
#include "amdmem/base/text.h"
#include "amdmem/pmu/counters.h"
#include "amdmem/record/known_workloads.h"
#include "amdmem/render/system.h"
#include "amdmem/render/terminal.h"
#include "command_groups.h"
#include "recording/record_command.h"
#include "recording/self_test.h"
#include "recording/target_options.h"

namespace amdmem::cli {
namespace {

constexpr const char* kDetailedCounters =
    "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses";

struct StatArguments : Arguments {
  Text event{this,
             {"event", 'e', "EVENTS", "count these: names, rNNN or PMU/terms/, with :u or :k",
              Completion::kChoiceList, pmu::counter_names()}};
  Flag detailed{this, {"detailed", 'd', "", "also count L1 and last-level cache loads and misses"}};
  Integer repeat{
      this,
      {"repeat", 'r', "N", "run the command N times, and give means with their standard errors"},
      1};
  Text field_separator{
      this,
      {"field-separator", 'x', "SEP", "print one line of fields for each counter, as perf does"}};
  Flag json{this,
            {"json", 'j', "", "print JSON; the command's own output then goes to standard error"}};
  Text output{this, {"output", 'o', "FILE", "write the counts here", Completion::kFile}};
  Flag no_scale{
      this,
      {"no-scale", 0, "", "do not make up for the time that a shared counter was not running"}};
  Decimal duration{this, {"duration", 0, "SECONDS", "stop counting after this long"}};
  TargetOptions target{this, 't'};
};

record::CountOptions count_options_from(const StatArguments& arguments) {
  std::vector<std::string> events = arguments.event.all();
  if (events.empty()) events.emplace_back(pmu::kDefaultCounters);
  if (arguments.detailed) events.emplace_back(kDetailedCounters);
  record::CountOptions options{
      .target = target_from(arguments.target, arguments.workload),
      .events = join(events, ","),
      .runs = arguments.repeat.value_or(1),
      .duration_nanoseconds = nanoseconds_from(arguments.duration, 1e9),
      .scale = !arguments.no_scale,
      .command_stdout_to_stderr = arguments.json && !arguments.output.given()};
  if (options.target.command.empty() && (options.target.is_only_command() || options.runs > 1)) {
    throw UsageError("there is no command to count", "give one; or, without -r, -p PID or -a");
  }
  if (arguments.json && arguments.field_separator.given()) {
    throw UsageError("--json and -x cannot be combined", "give only one");
  }
  return options;
}

int run_stat(const StatArguments& arguments, Console& console) {
  const record::CountOptions options = count_options_from(arguments);
  const auto& path = arguments.output;
  const FileDescriptor file = path ? create_file(*path) : FileDescriptor();
  Output to_file(file.get(), path.value_or(""));
  Output& out = path ? to_file : console.out;

  const record::CountResult result = record::count(options, console.diagnostics);
  if (arguments.json) {
    render::print_counts_json(result, out);
  } else if (const auto& separator = arguments.field_separator) {
    render::print_counts_separated(result, *separator == "\\t" ? "\t" : *separator, out);
  } else {
    render::print_counts(result, out);
  }
  out.flush();
  return pass_on(result.ending);
}

Command stat_command() {
  return {
      .name = "stat",
      .summary = "count events, and show their ratios",
      .operands = "[--] [CMD...]",
      .description =
          "Counts events while CMD runs, with perf stat's names and ratios, and ends as the "
          "command ends. Unlike perf, it prints to standard output.\n\n"
          "An event that this machine lacks is shown as not supported; software events work "
          "without a PMU. When events outnumber the hardware's counters they take turns: each "
          "count is then scaled up, and the share of time that it ran follows in parentheses.\n\n"
          "On Zen 2 and later, stalled-cycles-frontend is event 0xA9 whatever the kernel maps it "
          "to, and stalled-cycles-backend is not supported, because no event counts it.",

      .examples = {{"Count the usual events", "amdmem stat ./server"},
                   {"Compare two builds, five runs each",
                    "amdmem stat -r 5 -e cycles,instructions ./bench"},
                   {"Watch a running process", "amdmem stat -p 1234 --duration 10"}},
      .takes_workload = true,
      .action = action<run_stat>(),
  };
}

struct DoctorArguments : Arguments {
  Flag json{this, {"json", 0, "", "print JSON"}};
  Flag self_test{this,
                 {"self-test", 0, "",
                  "record workloads with known answers, and check each source against them"}};
  Text source{this,
              {"source",
               0,
               "SOURCE",
               "with --self-test, test only ibs or software",
               Completion::kChoice,
               {"ibs", "software"}}};
  Text keep{
      this,
      {"keep", 0, "DIR", "with --self-test, keep its recordings there", Completion::kDirectory}};
  Text known_workload{
      this,
      {"workload", 0, "NAME", "only run one of the self-test's workloads, as under perf",
       Completion::kChoice, record::known::workload_names()}};
};

int run_doctor(const DoctorArguments& arguments, Console& console) {
  refuse_together(arguments.self_test, arguments.known_workload);
  if ((arguments.keep || arguments.source) && !arguments.self_test)
    throw UsageError("--keep and --source do nothing without --self-test", "add --self-test");
  if (arguments.known_workload) {
    record::known::run_workload(*arguments.known_workload);
    return kSuccess;
  }
  const record::Diagnosis diagnosis = record::diagnose();
  std::optional<record::SelfTest> test;
  std::optional<record::SourceKind> only;
  if (arguments.source)
    only = *arguments.source == "ibs" ? record::SourceKind::kIbs : record::SourceKind::kSoftware;
  if (arguments.self_test)
    test = run_self_test(diagnosis, only, arguments.keep, console.diagnostics);
  if (arguments.json) {
    render::print_diagnosis_json(diagnosis, test ? &*test : nullptr, console.out);
  } else if (test) {
    render::print_self_test(diagnosis, *test, console.out);
  } else {
    render::print_diagnosis(diagnosis, render::style_for(STDOUT_FILENO).prose_width(), console.out);
  }
  return !test || test->passed() ? kSuccess : kFailure;
}

Command doctor_command() {
  return {
      .name = "doctor",
      .summary = "say what this machine can sample, and how to get more",
      .description =
          "Names the CPU's generation, what IBS and the kernel offer, the source that "
          "amdmem record would use, and what they cannot see. Each obstacle comes with its fix.\n\n"
          "It finds out by opening events as the current user and closing them again. It changes "
          "no setting.\n\n"
          "--self-test records small workloads of amdmem's own with each source that opens, and "
          "checks the filters, addresses, levels, HITMs, rate, watchpoints and verdicts. It takes "
          "under 20 seconds, needs two idle cores, and exits 1 if a check fails. Its output is "
          "meant for a bug report.",

      .examples = {{"Check before recording", "amdmem doctor"},
                   {"Check as root would record", "sudo amdmem doctor --json"},
                   {"Check the hardware's answers",
                    "sudo amdmem doctor --self-test --keep recordings"}},
      .action = action<run_doctor>(),
  };
}

}  // namespace

std::vector<Command> recording_commands() {
  return {record_command(), stat_command(), doctor_command()};
}

}  // namespace amdmem::cli
