#include "amdmem/render/sharing.h"
#include "reports/input_options.h"
#include "reports/pager.h"
#include "sharing_commands.h"

namespace amdmem::cli {
namespace {

struct DiffArguments : Arguments {
  Flag json{this, {"json", 0, "", "print JSON"}};
  Flag stdio{this, {"stdio", 0, "", "print text (the default)"}};
  GateOptions gate{this, "any new finding"};
  LineSizeOptions line_size{this};
  ReadingOptions reading{this};
};

int run_diff(const DiffArguments& arguments, Console& console) {
  const Gate gate(arguments.gate);
  analysis::SharingOptions options = line_size_from(arguments.line_size);
  options.call_graphs = false;
  const auto analyse = [&](const std::string& path) {
    analysis::SharingReport report = analysis::find_sharing(
        *open_session(path, session_options(arguments.reading), console), options);
    if (report.samples == 0)
      console.diagnostics.warn(path + " has no samples, so it shows no contention");
    return report;
  };
  const std::vector<std::string>& paths = arguments.operands;
  analysis::SharingReport before = analyse(paths.empty() ? "perf.data.old" : paths[0]);
  const analysis::SharingDiff diff = analysis::compare_sharing(
      std::move(before), analyse(paths.size() < 2 ? "perf.data" : paths[1]));
  if (arguments.json) {
    render::print_diff_json(diff, console.out);
  } else {
    const Pager pager(console);
    render::print_diff(diff, pager.style(), console.out);
  }
  std::vector<analysis::Finding> added;
  for (const uint32_t index : diff.added) added.push_back(diff.after.findings[index]);
  return gate.check(added, console);
}

}  // namespace

Command diff_command() {
  return {
      .name = "diff",
      .summary = "compare two recordings: what was fixed, what is new",
      .operands = "[BEFORE [AFTER]]",
      .description =
          "Finds the contention in each recording, as c2c does, and says which findings are gone, "
          "which are new, and how the cost of the rest has changed. The recordings default to "
          "perf.data.old and perf.data.\n\n"
          "Findings are matched by object, field and function, never by address, so the two runs "
          "may be of different builds. Names come from each recording's own binaries: after a "
          "rebuild in place, the earlier one is found in the build-id cache.",
      .examples = {{"Check a fix", "amdmem diff before.data after.data"},
                   {"Fail a build that adds false sharing costing 1% or more",
                    "amdmem diff --fail-on false-sharing --min-cost 1 main.data branch.data"}},
      .max_operands = 2,
      .operand_completion = Completion::kRecording,
      .action = action<run_diff>()};
}

}  // namespace amdmem::cli
