#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "amdmem/base/file.h"
#include "amdmem/render/pages.h"
#include "amdmem/render/sharing.h"
#include "keep_until_exit.h"
#include "recording/record_command.h"
#include "reports/input_options.h"
#include "reports/pager.h"
#include "reports/web_report.h"
#include "sharing_commands.h"

namespace amdmem::cli {
namespace {

using analysis::HitKind;

// While it lives, what a workload prints goes to standard error and leaves the JSON whole.
class OutputAside {
 public:
  OutputAside() : saved_(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) {
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
  }
  OutputAside(const OutputAside&) = delete;
  OutputAside& operator=(const OutputAside&) = delete;
  ~OutputAside() { ::dup2(saved_.get(), STDOUT_FILENO); }

 private:
  FileDescriptor saved_;
};

bool wants_perf_tables(const Arguments& arguments) {
  return arguments.has("perf-style") || arguments.has("stats") || arguments.has("coalesce");
}

void check_combination(const Arguments& arguments) {
  const bool records = !arguments.workload.empty();
  if (records && (arguments.has("input") || arguments.text("output") == "-")) {
    throw UsageError("with a command to run, c2c reads the file that it records",
                     "name that file with -o, or leave the command out");
  }
  for (const Option& option : c2c_recording_options()) {
    if (!records && arguments.has(option.name)) {
      throw UsageError(fmt::format("--{} is for recording, but no command was given", option.name),
                       "add -- COMMAND, or use amdmem record");
    }
  }
  const auto refuse_with = [&](const char* view, std::initializer_list<const char*> others) {
    for (const char* other : others) {
      if (!arguments.has(other)) continue;
      throw UsageError(fmt::format("--{} cannot be combined with {}", other, view),
                       "give one of them");
    }
  };
  if (wants_perf_tables(arguments)) {
    refuse_with("perf's tables (--perf-style, --stats, --coalesce)",
                {"json", "html", "matrix", "function", "fail-on"});
  }
  if (arguments.has("function")) refuse_with("--function", {"json", "html"});
  if (arguments.has("html")) refuse_with("--html", {"json"});
}

// Returns whether the workload ended well; Ctrl-C is a good way to end one.
bool record_workload(const Arguments& arguments, Console& console) {
  Arguments passed{.workload = arguments.workload, .command_line = arguments.command_line};
  for (const Option& option : c2c_recording_options()) {
    if (arguments.has(option.name)) passed.options[option.name] = arguments.all(option.name);
  }
  if (arguments.has("type")) passed.options["type"] = arguments.all("type");
  if (const auto mode = arguments.text("call-graph"); mode && mode != "none") {
    passed.options["call-graph"] = {mode == "dwarf" ? "dwarf" : "fp"};
  }
  std::optional<OutputAside> aside;
  if (arguments.has("json")) aside.emplace();
  const int status = run_record(passed, console);
  const bool ended_well = status == 0 || status == 128 + SIGINT;
  if (!ended_well) {
    console.diagnostics.warn(
        fmt::format("{} exited with status {}", arguments.workload.front(), status));
  }
  return ended_well;
}

analysis::SharingOptions sharing_options(const Arguments& arguments) {
  analysis::SharingOptions options = line_size_from(arguments);
  if (const auto hits = arguments.text("display")) {
    options.rank_by = hits == "lcl"    ? HitKind::kLocal
                      : hits == "rmt"  ? HitKind::kRemote
                      : hits == "peer" ? HitKind::kPeer
                                       : HitKind::kTotal;
  }
  options.show_all = arguments.has("show-all");
  options.source_lines = !arguments.has("no-source");
  options.call_graphs = arguments.text("call-graph") != "none";
  options.matrices = arguments.has("matrix") || arguments.has("html");
  return options;
}

analysis::Coalescing coalescing(const Arguments& arguments) {
  analysis::Coalescing by{.ip = !arguments.has("coalesce")};
  for (const std::string& key : arguments.list("coalesce")) {
    bool* wanted = key == "pid"     ? &by.pid
                   : key == "tid"   ? &by.tid
                   : key == "iaddr" ? &by.ip
                   : key == "dso"   ? &by.dso
                                    : nullptr;
    if (wanted == nullptr)
      throw UsageError(fmt::format("cannot coalesce by '{}'", key), "use pid, tid, iaddr or dso");
    *wanted = true;
  }
  return by;
}

render::SharingLayout layout_of(const Arguments& arguments) {
  return {.every_line = arguments.has("all-lines") || arguments.has("show-all"),
          .full_symbols = arguments.has("full-symbols"),
          .source_lines = !arguments.has("no-source"),
          .node_info = static_cast<int>(arguments.all("node-info").size())};
}

void show_perf_tables(const analysis::PerfC2cOptions& options, const Arguments& arguments,
                      Console& console) {
  const analysis::PerfC2cReport report =
      analysis::perf_c2c(*open_session(input_path(arguments), arguments, console), options);
  const Pager pager(console);
  if (options.statistics_only) return render::print_perf_statistics(report, console.out);
  render::print_perf_tables(report, layout_of(arguments), console.out);
}

void show_findings(const analysis::Sessions& sessions, const analysis::SharingReport& report,
                   const Arguments& arguments, Console& console) {
  if (arguments.has("json")) return render::print_sharing_json(report, console.out);
  const bool wants_text = arguments.has("stdio") || arguments.has("function") ||
                          arguments.has("fail-on") || report.matrices || report.findings.empty();
  if (!wants_text && render::can_browse())
    return render::browse(render::findings_page(sessions, report));
  const Pager pager(console);
  render::SharingLayout layout = layout_of(arguments);
  layout.jobs = sessions.front()->jobs();
  (arguments.has("function") ? render::print_functions : render::print_sharing)(
      report, layout, pager.style(), console.out);
  if (report.matrices) render::print_matrices(*report.matrices, pager.style(), console.out);
}

}  // namespace

int run_c2c(const Arguments& given, Console& console) {
  // Bad usage must show before a long recording, not after it.
  check_combination(given);
  const Gate gate(given);
  const analysis::PerfC2cOptions options{sharing_options(given), coalescing(given),
                                         given.has("stats")};
  session_options(given);

  Arguments arguments = given;
  ExitStatus status = kSuccess;
  if (!arguments.workload.empty()) {
    if (!record_workload(arguments, console)) status = kFailure;
    arguments.options["input"] = {arguments.text("output").value_or("perf.data")};
  }
  if (wants_perf_tables(arguments)) {
    show_perf_tables(options, arguments, console);
    return status;
  }
  const analysis::Sessions& sessions = open_sessions(arguments, console);
  const analysis::SharingReport& report =
      *keep_until_exit(analysis::find_sharing(sessions, options.sharing));
  if (const auto page = arguments.text("html")) {
    write_web_report(*page, sessions, report, std::nullopt, console);
  } else {
    show_findings(sessions, report, arguments, console);
  }
  return status != kSuccess ? status : gate.check(report.findings, console);
}

}  // namespace amdmem::cli
