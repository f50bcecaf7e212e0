#include "report_request.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "amdmem/base/text.h"

namespace amdmem::cli {
namespace {

using analysis::ReportMode;
using analysis::ReportQuery;
using Names = std::vector<std::string>;

void require_sample_field(const analysis::Sessions& sessions, uint64_t field, std::string_view what,
                          std::string_view option) {
  for (const auto& session : sessions) {
    for (const perfdata::Event& event : session->recording().events()) {
      if (event.has(field)) return;
    }
  }
  throw Error(fmt::format("{} has no {}", sessions[0]->recording().path(), what),
              fmt::format("record again with {}", option));
}

std::optional<ReportMode> chosen_mode(const ReportArguments& arguments,
                                      const analysis::Sessions& sessions,
                                      Diagnostics& diagnostics) {
  if (arguments.branch_stack) {
    require_sample_field(sessions, PERF_SAMPLE_BRANCH_STACK, "branch stacks", "-b or -j");
    return ReportMode::kBranch;
  }
  bool has_memory = false;
  for (const auto& session : sessions) {
    has_memory = has_memory || session->has_memory_samples();
    if (session->has_memory_samples()) continue;
    const Error lack = session->no_memory_samples();
    if (arguments.mem_mode || arguments.type || arguments.phys_data || arguments.data_page_size ||
        arguments.type_profile) {
      throw Error(lack);
    }
    if (session->recording().aux_trace() != perfdata::AuxTrace::kNone) {
      diagnostics.warn(fmt::format("{}; {}", lack.what(), lack.remedy()));
    } else if (!arguments.quiet) {
      diagnostics.note(lack.what());
    }
  }
  if (!has_memory && arguments.no_branch_stack) return ReportMode::kPlain;
  return std::nullopt;
}

// As in perf, a list that begins with + adds to the default.
Names given_or_extended(Names given, Names defaults) {
  if (given.empty() || !given[0].starts_with('+')) return given.empty() ? defaults : given;
  given[0].erase(0, 1);
  std::erase(given, "");
  defaults.insert(defaults.end(), given.begin(), given.end());
  return defaults;
}

// On a terminal, the columns that the source cannot fill give way to the data's type and field.
// Scripts read the other forms, which keep perf's columns.
void make_room_for_types(const ReportArguments& arguments, const analysis::Sessions& sessions,
                         ReportQuery& query) {
  if (isatty(STDOUT_FILENO) == 0 || arguments.json || arguments.html || arguments.field_separator ||
      query.mode != ReportMode::kMemory)
    return;
  const auto all_from = [&](analysis::SourceKind source) {
    return std::all_of(sessions.begin(), sessions.end(),
                       [&](const auto& session) { return session->source() == source; });
  };
  // The timer's samples spread so thinly over addresses that no row of perf's would stand out.
  if (all_from(analysis::SourceKind::kSoftware)) query.sort = {"function", "srcline", "typeoff"};
  if (!all_from(analysis::SourceKind::kIbs)) return;
  for (const char* key : {"blocked", "local_p_stage_cyc"}) std::erase(query.sort, key);
  std::erase(query.sort, "typeoff");
  query.sort.insert(std::find(query.sort.begin(), query.sort.end(), "symbol_daddr") + 1, "typeoff");
}

void choose_columns(const ReportArguments& arguments, ReportQuery& query) {
  const auto drop = [&](const Names& keys) {
    for (const std::string& key : keys) std::erase(query.sort, key);
  };
  if (arguments.type_profile) {
    query.sort = {"mem", "snoop", "tlb", "type"};
  } else if (arguments.type.list() == Names{"store"}) {
    drop({"local_weight", "snoop", "blocked", "local_ins_lat", "local_p_stage_cyc"});
  } else if (arguments.phys_data || arguments.data_page_size) {
    drop({"local_ins_lat", "local_p_stage_cyc"});
  }
  if (arguments.show_cpu_utilization) {
    query.fields.insert(query.fields.begin() + 1, {"overhead_sys", "overhead_us"});
  }
  if (arguments.show_total_period) query.fields.emplace_back("period");

  const Names fields = arguments.columns.list();
  const bool fields_say_all = !fields.empty() && !fields[0].starts_with('+');
  query.fields = given_or_extended(fields, query.fields);
  query.sort = fields_say_all && !arguments.sort.given()
                   ? Names{}
                   : given_or_extended(arguments.sort.list(), query.sort);
  if (arguments.inlined && std::count(query.sort.begin(), query.sort.end(), "function") == 0) {
    const auto is_symbol = [](const std::string& key) { return key == "sym" || key == "symbol"; };
    query.sort.insert(std::find_if(query.sort.begin(), query.sort.end(), is_symbol), "function");
  }
  if (arguments.phys_data) query.sort.emplace_back("phys_daddr");
  if (arguments.data_page_size) query.sort.emplace_back("data_page_size");
  if (arguments.type_profile && join(query.sort, ",").find("type") == std::string::npos) {
    query.sort.emplace_back("type");
  }
}

uint64_t time_quantum(const std::string& text) {
  static const std::map<std::string, uint64_t> kUnits{
      {"s", 1'000'000'000}, {"ms", 1'000'000}, {"us", 1000}, {"ns", 1}};
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const uint64_t count = parse_unsigned(text.substr(0, digits)).value_or(0);
  const auto unit = kUnits.find(text.substr(digits));
  if (count == 0 || unit == kUnits.end() || count > UINT64_MAX / unit->second) {
    throw UsageError(fmt::format("--time-quantum cannot be '{}'", text),
                     "give a whole number with s, ms, us or ns, such as 10ms");
  }
  return count * unit->second;
}

void apply_call_graph_word(const std::string& word, ReportRequest& request) {
  using Shape = render::CallTreeShape;
  static const std::map<std::string, Shape> kShapes{{"graph", Shape::kGraph},
                                                    {"fractal", Shape::kFractal},
                                                    {"flat", Shape::kFlat},
                                                    {"folded", Shape::kFolded}};
  analysis::CallGraphQuery& graph = *request.query.call_graph;
  double percent = 0;
  if (const auto shape = kShapes.find(word); shape != kShapes.end()) {
    request.call_trees.shape = shape->second;
  } else if (word == "caller" || word == "callee") {
    graph.callers_first = word == "caller";
  } else if (word == "function" || word == "address" || word == "srcline") {
    graph.by_source_line = word != "function";
  } else if (absl::SimpleAtod(word, &percent) && percent >= 0 && percent <= 100) {
    graph.min_percent = percent;
  } else if (word != "percent") {
    throw UsageError(fmt::format("--call-graph has no setting '{}'", word),
                     "give graph, fractal, flat, folded or none; a least percentage; caller or "
                     "callee; function or srcline");
  }
}

void choose_call_graph(const ReportArguments& arguments, const analysis::Sessions& sessions,
                       ReportRequest& request) {
  Names words = arguments.call_graph.list();
  // The value is optional, so after a space it arrives as an operand.
  for (const std::string& operand : arguments.operands) {
    if (!arguments.call_graph.given()) {
      throw UsageError(fmt::format("unexpected argument '{}'", operand),
                       "name a recording with -i FILE");
    }
    for (const std::string_view word : split(operand, ',')) words.emplace_back(word);
  }
  ReportQuery& query = request.query;
  if (std::count(words.begin(), words.end(), "none") > 0) return query.call_graph.reset();
  if (arguments.call_graph.given() || arguments.inverted) {
    require_sample_field(sessions, PERF_SAMPLE_CALLCHAIN, "call chains", "-g");
    query.call_graph.emplace();
  }
  if (!query.call_graph) return;
  query.call_graph->with_inlined = arguments.inlined;
  query.call_graph->callers_first = arguments.inverted;
  query.call_graph->max_depth = arguments.max_stack.value_or(SIZE_MAX);
  if (arguments.percent_limit.given()) query.call_graph->min_percent = query.percent_limit;
  for (const std::string& word : words) apply_call_graph_word(word, request);
  request.call_trees.min_percent = query.call_graph->min_percent;
}

}  // namespace

ReportRequest report_request(const ReportArguments& arguments, const analysis::Sessions& sessions,
                             Diagnostics& diagnostics) {
  ReportRequest request{
      analysis::default_query(sessions, chosen_mode(arguments, sessions, diagnostics))};
  ReportQuery& query = request.query;
  make_room_for_types(arguments, sessions, query);
  choose_columns(arguments, query);
  query.percent_limit = arguments.percent_limit.value_or(0);
  query.relative_percent = arguments.percentage == "relative";
  query.hide_unresolved = arguments.hide_unresolved;
  query.full_paths = arguments.verbose;
  query.line_size = arguments.cacheline_size.value_or(query.line_size);
  if (const auto& quantum = arguments.time_quantum) query.time_quantum = time_quantum(*quantum);
  choose_call_graph(arguments, sessions, request);
  return request;
}

}  // namespace amdmem::cli
