#include <algorithm>

#include "amdmem/base/error.h"
#include "amdmem/render/advice.h"
#include "keep_until_exit.h"
#include "locality/locality_commands.h"
#include "recording/workload_options.h"
#include "reports/browsing.h"
#include "reports/input_options.h"
#include "reports/pager.h"
#include "reports/web_report.h"
#include "sharing/measure.h"
#include "sharing/patch_output.h"
#include "sharing/sharing_commands.h"

namespace amdmem::cli {
namespace {

struct AdviseArguments : Arguments {
  Text input{this, input_option(Inputs::kSeveral)};
  Flag stdio{this, {"stdio", 0, "", "print text, even on a terminal"}};
  Flag json{this, {"json", 0, "", "print JSON"}};
  Text html{this, html_option()};
  Flag measure{this, measure_option()};
  Flag patch{
      this,
      {"patch", 0, "", "propose edits, checked against the program's sources, as a unified diff"}};
  Text type{this, access_option()};
  Text attach{this,
              {"attach", 'p', "PIDS",
               "record these running processes, for --duration or until Ctrl-C", Completion::kPid}};
  GateOptions gate{this, "any finding"};
  WorkloadOptions recording{this};
  InputOptions inputs{this, input, type, false};
};

// From the command line of amdmem, or of perf.
std::vector<std::string> recorded_command(const std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  try {
    if (const Command* command = words.size() > 1 ? find_command(words[1]) : nullptr)
      return parse_arguments(*command, {words.begin() + 2, words.end()})->workload;
  } catch (const UsageError&) {
    // An option that only perf has.
  }
  return {dashes + (dashes != words.end()), words.end()};
}

int run_advise(AdviseArguments& arguments, Console& console) {
  // Bad usage must show before a long recording, not after it.
  for (const std::string& pids : arguments.attach.all())
    arguments.recording.record.target.pid.take(pids);
  const Gate gate(arguments.gate);
  arguments.recording.check("advise", arguments.input);
  refuse_together(arguments.patch, arguments.json);
  refuse_together(arguments.html, arguments.json);
  refuse_together(arguments.html, arguments.patch);
  session_options(arguments.inputs);
  for (const std::string& type : arguments.type.all()) arguments.recording.record.type.take(type);
  Measurement measurement(arguments.measure, arguments, arguments.recording, console);
  const bool ended_well =
      !arguments.recording.records() ||
      arguments.recording.run(arguments.input, arguments.json || arguments.patch, console);

  const analysis::Sessions& sessions = open_sessions(arguments.inputs, console);
  analysis::FindingReport& report = *keep_until_exit(
      analysis::find_problems(sessions, {.loops = true, .matrices = arguments.html.given()}));
  report.command = recorded_command(sessions.front()->recording().features().command_line);
  measurement.measure(report, session_options(arguments.inputs));
  const bool wants_text = arguments.stdio || arguments.gate.fail_on || report.findings.empty();
  if (arguments.json) {
    render::print_advice_json(report, console.out);
  } else if (arguments.html) {
    write_web_report(*arguments.html, arguments.inputs, sessions,
                     {.subject = render::WebPage::Subject::kAdvice, .findings = report}, console);
  } else if (arguments.patch) {
    print_patch(report, console);
  } else if (!wants_text && render::can_browse()) {
    render::browse(render::findings_page(analyses_of(sessions), report));
  } else {
    const Pager pager(console);
    render::print_advice(report, pager.style(), console.out);
  }
  return measurement.finish(ended_well ? gate.check(report, console) : kFailure);
}

}  // namespace

Command advise_command() {
  return {
      .name = "advise",
      .summary = "say what is worth changing in a program's data layout, worst first",
      .operands = "[[--] CMD...]",
      .description =
          "Says where a recorded program's time goes: at memory accesses, in other code, and "
          "unseen. "
          "Then it lists the largest objects and loops, and each way in which memory slows them: "
          "what happens, the evidence, the code and the change to make. With a command, records it "
          "first.\n\n"
          "It finds false and true sharing, as c2c does; sparse and padded structs; strided walks "
          "and set conflicts; random access, scattered objects and pointer chasing; accesses that "
          "straddle two lines; and page walks. With a hardware source it also finds remote "
          "memory.\n\n"
          "Dense streaming, data that fits the cache, and compute-bound code get no finding. "
          "Names come from debug information, so build with -g; optimisation may stay on.",
      .examples = {{"Record a program and advise on it", "amdmem advise -- ./simulate"},
                   {"Watch a running server for ten seconds",
                    "amdmem advise -p 1234 --duration 10"},
                   {"Advise on a recording that perf mem made", "amdmem advise -i perf.data"}},
      .takes_workload = true,
      .action = action<run_advise>()};
}

}  // namespace amdmem::cli
