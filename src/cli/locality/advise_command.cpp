#include "amdmem/render/advice.h"
#include "keep_until_exit.h"
#include "locality/locality_commands.h"
#include "recording/workload_options.h"
#include "reports/browsing.h"
#include "reports/input_options.h"
#include "reports/pager.h"
#include "reports/web_report.h"
#include "sharing/patch_output.h"

namespace amdmem::cli {
namespace {

struct AdviseArguments : Arguments {
  Text input{this, input_option(Inputs::kOne)};
  Flag stdio{this, {"stdio", 0, "", "print text, even on a terminal"}};
  Flag json{this, {"json", 0, "", "print JSON"}};
  Text html{this, html_option()};
  Flag patch{this,
             {"patch", 0, "", "print only the edits that are surely safe, as a unified diff"}};
  Text type{this, access_option()};
  WorkloadOptions recording{this};
  InputOptions inputs{this, input, type, false};
};

void print_advice_patch(const analysis::Advisory& advisory, Console& console) {
  print_patch(advisory.sharing, console);
  for (const render::AdviceCard& card : render::advice_cards(advisory)) {
    if (card.sharing != nullptr) continue;
    console.diagnostics.note(fmt::format(
        "no patch for \"{}\": other code may rely on that layout or order", card.title));
  }
}

int run_advise(AdviseArguments& arguments, Console& console) {
  // Bad usage must show before a long recording, not after it.
  arguments.recording.check("advise", arguments.input);
  refuse_together(arguments.patch, arguments.json);
  refuse_together(arguments.html, arguments.json);
  refuse_together(arguments.html, arguments.patch);
  session_options(arguments.inputs);
  for (const std::string& type : arguments.type.all()) arguments.recording.record.type.take(type);
  const bool ended_well =
      arguments.workload.empty() ||
      arguments.recording.run(arguments.input, arguments.json || arguments.patch, console);

  analysis::Sessions& sessions = *keep_until_exit(analysis::Sessions());
  sessions.push_back(open_session(arguments.inputs, console));
  const analysis::Advisory& advisory = *keep_until_exit(
      analysis::find_advice(*sessions.front(), {.matrices = arguments.html.given()}));
  const bool has_findings = !advisory.locality.empty() || !advisory.sharing.findings.empty();
  if (arguments.json) {
    render::print_advice_json(advisory, console.out);
  } else if (arguments.html) {
    render::WebPage page{.sharing = advisory.sharing,
                         .advice = render::advice_cards(advisory),
                         .advice_notes = render::advice_notes(advisory)};
    std::erase_if(page.advice,
                  [](const render::AdviceCard& card) { return card.sharing != nullptr; });
    write_web_report(*arguments.html, arguments.inputs, sessions, std::move(page), console);
  } else if (arguments.patch) {
    print_advice_patch(advisory, console);
  } else if (!arguments.stdio && has_findings && render::can_browse()) {
    render::browse(render::advice_page(analyses_of(sessions), advisory));
  } else {
    const Pager pager(console);
    render::print_advice(advisory, pager.style(), console.out);
  }
  return ended_well ? kSuccess : kFailure;
}

}  // namespace

Command advise_command() {
  return {
      .name = "advise",
      .summary = "say what is worth changing in a program's data layout, worst first",
      .operands = "[[--] CMD...]",
      .description =
          "Lists each way in which memory slows a recorded program: what happens, the evidence, "
          "the code and the change to make. With a command, records it first.\n\n"
          "It finds false and true sharing, as c2c does; loops that use little of each line that "
          "they fetch; strided walks; pointer chasing; and accesses that straddle two lines. With "
          "a hardware source it also finds remote memory and page walks.\n\n"
          "Dense streaming, data that fits the cache, and compute-bound code get no finding. "
          "Names come from debug information, so build with -g; optimisation may stay on.",
      .examples = {{"Record a program and advise on it", "amdmem advise -- ./simulate"},
                   {"Advise on a recording that perf mem made", "amdmem advise -i perf.data"}},
      .takes_workload = true,
      .action = action<run_advise>()};
}

}  // namespace amdmem::cli
