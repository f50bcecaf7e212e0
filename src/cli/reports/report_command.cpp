#include "amdmem/render/pages.h"
#include "amdmem/render/recording_text.h"
#include "amdmem/render/report_text.h"
#include "amdmem/render/script_text.h"
#include "input_options.h"
#include "pager.h"
#include "report_commands.h"
#include "report_request.h"
#include "web_report.h"

namespace amdmem::cli {
namespace {

// Each of these replaces the table, so two cannot both be honoured.
void refuse_rival_outputs(const Arguments& arguments) {
  std::string chosen;
  for (const std::string option : {"dump-raw-trace", "dump-raw-samples", "stats", "header-only",
                                   "html", "histogram", "json"}) {
    if (!arguments.has(option) || (option == "json" && chosen == "histogram")) continue;
    if (!chosen.empty()) {
      throw UsageError(fmt::format("--{} and --{} do not go together", chosen, option),
                       "give one of them");
    }
    chosen = option;
  }
  if (arguments.has("header") && arguments.has("json")) {
    throw UsageError("--header and --json do not go together", "run --header-only by itself");
  }
}

void print_headers(const analysis::Sessions& sessions, Output& out) {
  for (const auto& session : sessions) {
    render::print_header(analysis::header_facts(session->recording()), out);
  }
}

void show_raw_samples(const Arguments& arguments, const analysis::Sessions& sessions,
                      Console& console) {
  const Pager pager(console);
  if (arguments.has("header")) print_headers(sessions, console.out);
  const render::RawSampleFormat format{arguments.text("field-separator").value_or(""),
                                       arguments.has("phys-data"), arguments.has("data-page-size"),
                                       arguments.has("hide-unresolved")};
  for (const auto& session : sessions) render::print_raw_samples(*session, format, console.out);
}

void show_histogram(const Arguments& arguments, const analysis::Sessions& sessions,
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
  if (arguments.has("json")) return render::print_latencies_json(levels, console.out);
  const Pager pager(console);
  if (arguments.has("header")) print_headers(sessions, console.out);
  render::print_latencies(levels, pager.style(), console.out);
}

void show_table(const Arguments& arguments, const analysis::Sessions& sessions, Console& console) {
  const ReportRequest request = report_request(arguments, sessions, console.diagnostics);
  const bool wants_text = arguments.has("stdio") || arguments.has("json") ||
                          arguments.has("header") || arguments.has("field-separator") ||
                          arguments.has("quiet");
  if (!wants_text && render::can_browse())
    return render::browse(render::report_page(sessions, request.query));
  const analysis::Report report = analysis::build_report(sessions, request.query);
  if (const auto path = arguments.text("html")) {
    return write_web_report(*path, sessions, std::nullopt, report, console);
  }
  const unsigned jobs = sessions[0]->jobs();
  if (arguments.has("json")) return render::print_report_json(report, jobs, console.out);
  const Pager pager(console);
  if (arguments.has("header")) print_headers(sessions, console.out);
  render::print_report(report,
                       {.style = pager.style(),
                        .separator = arguments.text("field-separator").value_or(""),
                        .quiet = arguments.has("quiet"),
                        .call_trees = request.call_trees,
                        .jobs = jobs},
                       console.out);
}

int run_report(const Arguments& arguments, Console& console) {
  refuse_rival_outputs(arguments);
  // Only perf mem's dump takes a separator.
  const bool dumps_samples = arguments.has("dump-raw-samples") ||
                             (arguments.has("dump-raw-trace") && arguments.has("field-separator"));
  if (arguments.has("dump-raw-trace") && !dumps_samples) return run_dump(arguments, console);
  const analysis::Sessions& sessions = open_sessions(arguments, console);
  if (dumps_samples) {
    show_raw_samples(arguments, sessions, console);
  } else if (arguments.has("header-only")) {
    print_headers(sessions, console.out);
  } else if (arguments.has("stats")) {
    if (arguments.has("header")) print_headers(sessions, console.out);
    for (const auto& session : sessions) {
      render::print_record_counts(analysis::count_records(session->recording()), console.out);
    }
  } else if (arguments.has("histogram")) {
    show_histogram(arguments, sessions, console);
  } else {
    show_table(arguments, sessions, console);
  }
  return kSuccess;
}

std::vector<Option> report_options() {
  std::vector<std::string> fields = analysis::measure_names();
  for (std::string& key : analysis::sort_key_names()) fields.push_back(std::move(key));
  return {
      {"sort", 's', "KEYS", "group samples by these keys; +KEYS adds to the default",
       Completion::kChoiceList, analysis::sort_key_names()},
      {"fields", 'F', "FIELDS", "show these measures and keys; +FIELDS adds to the default",
       Completion::kChoiceList, fields},
      access_option(),
      {"phys-data", 'p', "", "add the data's physical address"},
      {"data-page-size", 0, "", "add the size of the data's page"},
      {"type-profile", 'T', "", "group by data type"},
      {"branch-stack", 'b', "", "rank the branches of a recording made with -b or -j"},
      {"no-branch-stack", 0, "", "rank samples even though they have branch stacks"},
      {"mem-mode", 0, "", "fail, rather than fall back, if there are no memory samples"},
      {"histogram",
       0,
       "",
       "show latency by memory level instead of the table",
       {},
       {},
       false,
       {"latency"}},
      {"call-graph",
       'g',
       "STYLE",
       "graph, fractal, flat, folded or none; least percentage; caller or callee; function or "
       "srcline (default: graph,0.5,callee)",
       Completion::kChoiceList,
       {"graph", "fractal", "flat", "folded", "none", "caller", "callee", "function", "srcline"},
       true},
      {"inverted", 'G', "", "begin call graphs with the outermost caller"},
      {"max-stack", 0, "N", "use only the innermost N frames of each call stack"},
      {"no-children", 0, "", "count a sample only where it was taken, as is always done"},
      {"percent-limit", 0, "PERCENT", "leave out lighter rows"},
      {"percentage",
       0,
       "MODE",
       "whether percentages are of all samples or of those selected",
       Completion::kChoice,
       {"absolute", "relative"}},
      {"hide-unresolved", 'U', "", "leave out samples whose code has no symbol"},
      {"time-quantum", 0, "TIME", "the step of the time key (default: 100ms)"},
      {"cacheline-size",
       0,
       "BYTES",
       "the line of the dcacheline key (default: 64)",
       Completion::kChoice,
       {"32", "64", "128", "256"}},
      {"show-nr-samples", 'n', "", "show each row's samples, as is always done"},
      {"show-total-period", 0, "", "show each row's weight"},
      {"show-cpu-utilization", 0, "", "split the overhead into kernel and user"},
      {"field-separator", 'x', "SEP", "part fields by SEP, without padding"},
      {"verbose", 'v', "", "show whole paths, and functions with their parameters"},
      {"quiet", 'q', "", "print rows only"},
      {"stdio", 0, "", "print text, even on a terminal"},
      {"tui", 0, "", "browse on a terminal, which is the default"},
      {"json", 0, "", "print every row as JSON"},
      html_option(),
      {"header", 0, "", "begin with the machine, command and events"},
      {"header-only", 0, "", "show only those"},
      {"stats", 0, "", "count the records by type"},
      {"dump-raw-trace", 'D', "", "decode every record, as amdmem dump does"},
      {"dump-raw-samples", 0, "", "list the samples, as perf mem report -D does"},
  };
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
          "Keys may be shortened. For code there are symbol, symoff, dso, srcline, srcfile and "
          "symbol_iaddr; for data symbol_daddr, dso_daddr, dcacheline, type, typeoff, typecln, "
          "alloc, phys_daddr, data_page_size and data_node; for the access op, mem, snoop, tlb, "
          "locked, blocked, local_weight and local_ins_lat; for who and when comm, pid, tid, tgid, "
          "cgroup, cpu, node, socket and time; and with -b symbol_from, symbol_to, srcline_from, "
          "srcline_to, mispredict, speculation, branch_type and cycles. As in perf, pid groups by "
          "thread; tgid groups by process.\n\n"
          "A recording without memory samples is ranked by comm, dso and symbol, or by its "
          "branches if it has them. Several recordings are merged by build id, symbol, type and "
          "field rather than by address.",
      .options = with_input_options(report_options(), Inputs::kSeveral),
      .examples = {{"Find the functions that wait longest for memory",
                    "amdmem report -s symbol,mem"},
                   {"Find the hottest fields", "amdmem report -s typeoff,op"},
                   {"Rank a fleet's recordings together",
                    "amdmem report -i a.data -i b.data -s symbol,typeoff"},
                   {"See how latency is spread at each level", "amdmem report --histogram"}},
      .max_operands = 1,
      .run = run_report,
  };
}

}  // namespace amdmem::cli
