#include "amdmem/render/pages.h"
#include "amdmem/render/recording_text.h"
#include "amdmem/render/report_text.h"
#include "amdmem/render/script_text.h"
#include "browsing.h"
#include "input_options.h"
#include "pager.h"
#include "report_commands.h"
#include "report_request.h"
#include "web_report.h"

namespace amdmem::cli {
namespace {

// Each of these replaces the table, so two cannot both be honoured.
void refuse_rival_outputs(const ReportArguments& arguments) {
  const Field* chosen = nullptr;
  for (const Field* output : std::initializer_list<const Field*>{
           &arguments.dump_raw_trace, &arguments.dump_raw_samples, &arguments.stats,
           &arguments.header_only, &arguments.html, &arguments.histogram, &arguments.json}) {
    if (!output->given() || (output == &arguments.json && chosen == &arguments.histogram)) continue;
    if (chosen != nullptr) {
      throw UsageError(
          fmt::format("--{} and --{} do not go together", chosen->option.name, output->option.name),
          "give one of them");
    }
    chosen = output;
  }
  if (arguments.header && arguments.json) {
    throw UsageError("--header and --json do not go together", "run --header-only by itself");
  }
}

void print_headers(const analysis::Sessions& sessions, Output& out) {
  for (const auto& session : sessions) {
    render::print_header(analysis::header_facts(session->recording()), out);
  }
}

void show_records(const ReportArguments& arguments, Console& console) {
  for (const Field* filter : arguments.inputs.filters.all()) {
    if (!filter->given()) continue;
    throw UsageError(
        fmt::format("a dump shows every record, so it takes no --{}", filter->option.name),
        "use amdmem script to list some of the samples");
  }
  dump_recording(arguments.input, arguments.inputs.reading.force, arguments.verbose, console);
}

void show_raw_samples(const ReportArguments& arguments, const analysis::Sessions& sessions,
                      Console& console) {
  const Pager pager(console, Pager::OnLeaving::kExit);
  if (arguments.header) print_headers(sessions, console.out);
  const render::RawSampleFormat format{arguments.field_separator.value_or(""), arguments.phys_data,
                                       arguments.data_page_size, arguments.hide_unresolved};
  for (const auto& session : sessions) {
    analysis::stream_samples(*session, false, render::raw_sample_lines(format, console.out));
  }
}

void show_histogram(const ReportArguments& arguments, const analysis::Sessions& sessions,
                    Console& console) {
  std::vector<analysis::Session*> inputs;
  for (const auto& session : sessions) {
    if (!session->has_memory_samples()) throw session->no_memory_samples();
    if (session->source() == analysis::SourceKind::kSoftware) {
      console.diagnostics.note("the software source sees neither memory level nor latency");
    }
    inputs.push_back(session.get());
  }
  const auto levels = analysis::latency_by_level(inputs);
  if (arguments.json) return render::print_latencies_json(levels, console.out);
  const Pager pager(console, Pager::OnLeaving::kExit);
  if (arguments.header) print_headers(sessions, console.out);
  render::print_latencies(levels, pager.style(), console.out);
}

void show_table(const ReportArguments& arguments, const analysis::Sessions& sessions,
                Console& console) {
  const ReportRequest request = report_request(arguments, sessions, console.diagnostics);
  const bool wants_text = arguments.stdio || arguments.html.given() || arguments.json ||
                          arguments.header || arguments.field_separator.given() || arguments.quiet;
  if (!wants_text && render::can_browse())
    return render::browse(render::report_page(analyses_of(sessions), request.query));
  const analysis::Report report = analysis::build_report(sessions, request.query);
  if (const auto& path = arguments.html) {
    return write_web_report(
        *path, arguments.inputs, sessions,
        {.subject = render::WebPage::Subject::kSamples,
         .row_filters = as_typed({&arguments.percent_limit, &arguments.hide_unresolved}),
         .report = report},
        console);
  }
  const unsigned jobs = sessions[0]->jobs();
  if (arguments.json) return render::print_report_json(report, jobs, console.out);
  const Pager pager(console, Pager::OnLeaving::kExit);
  if (arguments.header) print_headers(sessions, console.out);
  render::print_report(report,
                       {.style = pager.style(),
                        .separator = arguments.field_separator.value_or(""),
                        .quiet = arguments.quiet,
                        .call_trees = request.call_trees,
                        .jobs = jobs},
                       console.out);
}

int run_report(const ReportArguments& arguments, Console& console) {
  refuse_rival_outputs(arguments);
  // Only perf mem's dump takes a separator.
  const bool dumps_samples =
      arguments.dump_raw_samples || (arguments.dump_raw_trace && arguments.field_separator.given());
  if (arguments.dump_raw_trace && !dumps_samples) {
    show_records(arguments, console);
    return kSuccess;
  }
  const analysis::Sessions& sessions = open_sessions(arguments.inputs, console);
  if (dumps_samples) {
    show_raw_samples(arguments, sessions, console);
  } else if (arguments.header_only) {
    print_headers(sessions, console.out);
  } else if (arguments.stats) {
    if (arguments.header) print_headers(sessions, console.out);
    for (const auto& session : sessions) {
      render::print_record_counts(analysis::count_records(session->recording()), console.out);
    }
  } else if (arguments.histogram) {
    show_histogram(arguments, sessions, console);
  } else {
    show_table(arguments, sessions, console);
  }
  return kSuccess;
}

}  // namespace

Command report_command() {
  return {
      .name = "report",
      .summary = "rank samples by code, data, memory level and more",
      .description =
          "Groups samples by the --sort keys and lists the groups, heaviest first, with the "
          "columns of perf mem report. A sample weighs its latency in cycles, and at least 1. "
          "Samples from the software source each stand for equal CPU time; their level, snoop and "
          "latency are N/A.\n\n"
          "Keys may be shortened. For code there are symbol, function (which may be inlined), "
          "symoff, dso, srcline, srcfile and "
          "symbol_iaddr; for data symbol_daddr, dso_daddr, dcacheline, type, typeoff, typecln, "
          "alloc, phys_daddr, data_page_size and data_node; for the access op, mem, snoop, tlb, "
          "locked, blocked, local_weight and local_ins_lat; for who and when comm, pid, tid, tgid, "
          "cgroup, cpu, node, socket and time; and with -b symbol_from, symbol_to, srcline_from, "
          "srcline_to, mispredict, speculation, branch_type and cycles. As in perf, pid groups by "
          "thread; tgid groups by process.\n\n"
          "A recording without memory samples is ranked by comm, dso and symbol, or by its "
          "branches if it has them. Several recordings are merged by build id, symbol, type and "
          "field rather than by address.",
      .examples = {{"Find the functions that wait longest for memory",
                    "amdmem report -s symbol,mem"},
                   {"Find the hottest fields", "amdmem report -s typeoff,op"},
                   {"Rank a fleet's recordings together",
                    "amdmem report -i a.data -i b.data -s symbol,typeoff"},
                   {"See how latency is spread at each level", "amdmem report --histogram"}},
      .max_operands = 1,
      .action = action<run_report>(),
  };
}

}  // namespace amdmem::cli
