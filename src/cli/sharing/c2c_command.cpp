#include "amdmem/render/pages.h"
#include "amdmem/render/sharing.h"
#include "c2c_arguments.h"
#include "keep_until_exit.h"
#include "measure.h"
#include "patch_output.h"
#include "reports/browsing.h"
#include "reports/input_options.h"
#include "reports/pager.h"
#include "reports/web_report.h"
#include "sharing_commands.h"

namespace amdmem::cli {
namespace {

using analysis::HitKind;

bool wants_perf_tables(const C2cArguments& arguments) {
  return arguments.perf_style || arguments.stats || arguments.coalesce.given();
}

void check_combination(const C2cArguments& arguments) {
  arguments.recording.check("c2c", arguments.input);
  const auto refuse_with = [&](const char* view, std::initializer_list<const Field*> others) {
    for (const Field* other : others) {
      if (!other->given()) continue;
      throw UsageError(fmt::format("--{} cannot be combined with {}", other->option.name, view),
                       "give one of them");
    }
  };
  if (wants_perf_tables(arguments)) {
    refuse_with("perf's tables (--perf-style, --stats, --coalesce)",
                {&arguments.json, &arguments.html, &arguments.matrix, &arguments.function,
                 &arguments.gate.fail_on, &arguments.measure});
  }
  if (arguments.function) refuse_with("--function", {&arguments.json, &arguments.html});
  if (arguments.patch) {
    refuse_with("--patch", {&arguments.json, &arguments.html, &arguments.matrix,
                            &arguments.function, &arguments.perf_style, &arguments.stats,
                            &arguments.coalesce, &arguments.no_source});
  }
  if (arguments.html) refuse_with("--html", {&arguments.json});
}

// Returns whether the workload ended well.
bool record_workload(C2cArguments& arguments, Console& console) {
  RecordArguments& record = arguments.recording.record;
  for (const std::string& type : arguments.type.all()) record.type.take(type);
  if (const auto& mode = arguments.call_graph; mode) {
    record.call_graph.take(mode == "graph" || mode->empty() ? "fp" : *mode);
  }
  return arguments.recording.run(arguments.input, arguments.json || arguments.patch, console);
}

analysis::FindingOptions sharing_options(const C2cArguments& arguments) {
  analysis::FindingOptions options = line_size_from(arguments.line_size);
  if (const auto& hits = arguments.display) {
    options.rank_by = hits == "lcl"    ? HitKind::kLocal
                      : hits == "rmt"  ? HitKind::kRemote
                      : hits == "peer" ? HitKind::kPeer
                                       : HitKind::kTotal;
  }
  options.show_all = arguments.show_all;
  options.source_lines = !arguments.no_source;
  options.call_graphs = arguments.call_graph != "none";
  options.matrices = arguments.matrix || arguments.html.given();
  return options;
}

analysis::Coalescing coalescing(const C2cArguments& arguments) {
  analysis::Coalescing by{.ip = !arguments.coalesce.given()};
  for (const std::string& key : arguments.coalesce.list()) {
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

render::SharingLayout layout_of(const C2cArguments& arguments) {
  return {.every_line = arguments.all_lines || arguments.show_all,
          .full_symbols = arguments.full_symbols,
          .source_lines = !arguments.no_source,
          .node_info = static_cast<int>(arguments.node_info.all().size())};
}

void show_perf_tables(const analysis::PerfC2cOptions& options, const C2cArguments& arguments,
                      Console& console) {
  const analysis::PerfC2cReport report =
      analysis::perf_c2c(*open_session(arguments.inputs, console), options);
  const Pager pager(console);
  if (options.statistics_only) return render::print_perf_statistics(report, console.out);
  render::print_perf_tables(report, layout_of(arguments), console.out);
}

void show_findings(const analysis::Sessions& sessions, const analysis::FindingReport& report,
                   const C2cArguments& arguments, Console& console) {
  if (arguments.patch) return print_patch(report, console);
  if (arguments.json) return render::print_sharing_json(report, console.out);
  const bool wants_text = arguments.stdio || arguments.function || arguments.gate.fail_on ||
                          report.matrices || report.findings.empty();
  if (!wants_text && render::can_browse())
    return render::browse(render::findings_page(analyses_of(sessions), report));
  const Pager pager(console);
  render::SharingLayout layout = layout_of(arguments);
  layout.jobs = sessions.front()->jobs();
  (arguments.function ? render::print_functions : render::print_sharing)(
      report, layout, pager.style(), console.out);
  if (report.matrices) render::print_matrices(*report.matrices, pager.style(), console.out);
}

}  // namespace

int run_c2c(C2cArguments& arguments, Console& console) {
  // Bad usage must show before a long recording, not after it.
  check_combination(arguments);
  const Gate gate(arguments.gate);
  const analysis::PerfC2cOptions options{sharing_options(arguments), coalescing(arguments),
                                         arguments.stats};
  session_options(arguments.inputs);

  Measurement measurement(arguments.measure, arguments, arguments.recording, console);
  ExitStatus status = kSuccess;
  if (arguments.recording.records() && !record_workload(arguments, console)) status = kFailure;
  if (wants_perf_tables(arguments)) {
    show_perf_tables(options, arguments, console);
    return status;
  }
  const analysis::Sessions& sessions = open_sessions(arguments.inputs, console);
  analysis::FindingReport& report =
      *keep_until_exit(analysis::find_problems(sessions, options.sharing));
  measurement.measure(report, session_options(arguments.inputs));
  if (const auto& page = arguments.html) {
    write_web_report(*page, arguments.inputs, sessions, {.findings = report}, console);
  } else {
    show_findings(sessions, report, arguments, console);
  }
  return measurement.finish(status != kSuccess ? status : gate.check(report, console));
}

}  // namespace amdmem::cli
