#pragma once

#include "amdmem/analysis/report.h"
#include "input_options.h"
#include "web_report.h"

namespace amdmem::cli {

inline std::vector<std::string> report_column_names() {
  std::vector<std::string> names = analysis::measure_names();
  for (std::string& key : analysis::sort_key_names()) names.push_back(std::move(key));
  return names;
}

struct ReportArguments : Arguments {
  Text input{this, input_option(Inputs::kSeveral)};
  Text sort{this,
            {"sort", 's', "KEYS", "group samples by these keys; +KEYS adds to the default",
             Completion::kChoiceList, analysis::sort_key_names()}};
  Text columns{
      this,
      {"fields", 'F', "FIELDS", "show these measures and keys; +FIELDS adds to the default",
       Completion::kChoiceList, report_column_names()}};
  Text type{this, access_option()};
  Flag phys_data{this, {"phys-data", 'p', "", "add the data's physical address"}};
  Flag data_page_size{this, {"data-page-size", 0, "", "add the size of the data's page"}};
  Flag type_profile{this, {"type-profile", 'T', "", "group by data type"}};
  Flag branch_stack{
      this, {"branch-stack", 'b', "", "rank the branches of a recording made with -b or -j"}};
  Flag no_branch_stack{
      this, {"no-branch-stack", 0, "", "rank samples even though they have branch stacks"}};
  Flag mem_mode{this,
                {"mem-mode", 0, "", "fail, rather than fall back, if there are no memory samples"}};
  Flag histogram{this,
                 {.name = "histogram",
                  .help = "show latency by memory level instead of the table",
                  .aliases = {"latency"}}};
  Text call_graph{
      this,
      {.name = "call-graph",
       .letter = 'g',
       .value = "STYLE",
       .help =
           "graph, fractal, flat, folded or none; least percentage; caller or callee; function or "
           "srcline (default: graph,0.5,callee)",
       .completion = Completion::kChoiceList,
       .choices = {"graph", "fractal", "flat", "folded", "none", "caller", "callee", "function",
                   "srcline"},
       .value_optional = true}};
  Flag inverted{this, {"inverted", 'G', "", "begin call graphs with the outermost caller"}};
  Integer max_stack{
      this, {"max-stack", 0, "N", "use only the innermost N frames of each call stack"}, 1};
  Flag inlined{this,
               {"inline", 0, "",
                "name inlined functions: in a column before the symbol, and in call graphs"}};
  Flag no_children{
      this, {"no-children", 0, "", "count a sample only where it was taken, as is always done"}};
  Decimal percent_limit{this, {"percent-limit", 0, "PERCENT", "leave out lighter rows"}};
  Text percentage{this,
                  {"percentage",
                   0,
                   "MODE",
                   "whether percentages are of all samples or of those selected",
                   Completion::kChoice,
                   {"absolute", "relative"}}};
  Flag hide_unresolved{this,
                       {"hide-unresolved", 'U', "", "leave out samples whose code has no symbol"}};
  Text time_quantum{this, {"time-quantum", 0, "TIME", "the step of the time key (default: 100ms)"}};
  Integer cacheline_size{this,
                         {"cacheline-size",
                          0,
                          "BYTES",
                          "the line of the dcacheline key (default: 64)",
                          Completion::kChoice,
                          {"32", "64", "128", "256"}}};
  Flag show_nr_samples{this,
                       {"show-nr-samples", 'n', "", "show each row's samples, as is always done"}};
  Flag show_total_period{this, {"show-total-period", 0, "", "show each row's weight"}};
  Flag show_cpu_utilization{
      this, {"show-cpu-utilization", 0, "", "split the overhead into kernel and user"}};
  Text field_separator{this,
                       {"field-separator", 'x', "SEP", "part fields by SEP, without padding"}};
  Flag verbose{this, {"verbose", 'v', "", "show whole paths, and functions with their parameters"}};
  Flag quiet{this, {"quiet", 'q', "", "print rows only"}};
  Flag stdio{this, {"stdio", 0, "", "print text, even on a terminal"}};
  Flag tui{this, {"tui", 0, "", "browse on a terminal, which is the default"}};
  Flag json{this, {"json", 0, "", "print every row as JSON"}};
  Text html{this, html_option()};
  Flag header{this, {"header", 0, "", "begin with the machine, command and events"}};
  Flag header_only{this, {"header-only", 0, "", "show only those"}};
  Flag stats{this, {"stats", 0, "", "count the records by type"}};
  Flag dump_raw_trace{this,
                      {"dump-raw-trace", 'D', "", "decode every record, as amdmem dump does"}};
  Flag dump_raw_samples{
      this, {"dump-raw-samples", 0, "", "list the samples, as perf mem report -D does"}};
  InputOptions inputs{this, input, type};
};

}  // namespace amdmem::cli
