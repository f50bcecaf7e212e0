#include "amdmem/render/report_diff.h"
#include "amdmem/render/sharing.h"
#include "reports/input_options.h"
#include "reports/pager.h"
#include "sharing_commands.h"

namespace amdmem::cli {
namespace {

struct DiffArguments : Arguments {
  Flag json{this, {"json", 0, "", "print JSON"}};
  Flag stdio{this, {"stdio", 0, "", "print text (the default)"}};
  Text sort{this,
            {"sort", 's', "KEYS", "compare report's rows by these keys, in place of findings",
             Completion::kChoiceList, analysis::sort_key_names()}};
  GateOptions gate{this, "any finding that is new, or has grown past --min-cost,"};
  LineSizeOptions line_size{this};
  ReadingOptions reading{this};
};

int diff_reports(const std::array<std::string, 2>& paths, const DiffArguments& arguments,
                 Console& console) {
  refuse_together(arguments.sort, arguments.gate.fail_on);
  refuse_together(arguments.sort, arguments.line_size.cacheline_size);
  refuse_together(arguments.sort, arguments.line_size.double_cl);
  std::array<analysis::Sessions, 2> sides;
  for (size_t side = 0; side < sides.size(); ++side)
    sides[side].push_back(open_session(paths[side], session_options(arguments.reading), console));
  const analysis::ReportDiff diff =
      analysis::compare_reports(sides[0], sides[1], arguments.sort.list());
  if (arguments.json) {
    render::print_report_diff_json(diff, console.out);
  } else {
    const Pager pager(console);
    render::print_report_diff(diff, pager.style(), console.out);
  }
  return kSuccess;
}

int run_diff(const DiffArguments& arguments, Console& console) {
  std::array<std::string, 2> paths{"perf.data.old", "perf.data"};
  std::copy(arguments.operands.begin(), arguments.operands.end(), paths.begin());
  if (arguments.sort) return diff_reports(paths, arguments, console);
  const Gate gate(arguments.gate);
  analysis::FindingOptions options = line_size_from(arguments.line_size);
  options.call_graphs = false;
  options.loops = true;
  const auto analyse = [&](const std::string& path) {
    analysis::FindingReport report = analysis::find_problems(
        *open_session(path, session_options(arguments.reading), console), options);
    if (report.samples == 0)
      console.diagnostics.warn(path + " has no samples, so it shows no finding");
    return report;
  };
  analysis::FindingReport before = analyse(paths[0]);
  const analysis::FindingDiff diff =
      analysis::compare_findings(std::move(before), analyse(paths[1]));
  if (arguments.json) {
    render::print_diff_json(diff, console.out);
  } else {
    const Pager pager(console);
    render::print_diff(diff, pager.style(), console.out);
  }
  return gate.check(diff, console);
}

}  // namespace

Command diff_command() {
  return {
      .name = "diff",
      .summary = "compare two recordings: what was fixed, what is new",
      .operands = "[BEFORE [AFTER]]",
      .description =
          "Finds what is worth changing in each recording, as advise does, and says which findings "
          "are gone, "
          "which are new, and how the rest, and the CPU and wall time, have changed. A finding "
          "that the other recording could not have shown is unclear. The recordings default to "
          "perf.data.old and perf.data.\n\n"
          "Findings are matched by object, field and function, never by address, so the two runs "
          "may be of different builds. Names come from each recording's own binaries: after a "
          "rebuild in place, the earlier one is found in the build-id cache.",
      .examples = {{"Check a fix", "amdmem diff before.data after.data"},
                   {"See which functions gained or lost",
                    "amdmem diff --sort symbol before.data after.data"},
                   {"Fail a build that adds false sharing costing 1% or more",
                    "amdmem diff --fail-on false-sharing --min-cost 1 main.data branch.data"}},
      .max_operands = 2,
      .operand_completion = Completion::kRecording,
      .action = action<run_diff>()};
}

}  // namespace amdmem::cli
