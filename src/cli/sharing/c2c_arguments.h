#pragma once

#include "measure.h"
#include "recording/workload_options.h"
#include "reports/input_options.h"
#include "reports/web_report.h"
#include "sharing_commands.h"

namespace amdmem::cli {

struct C2cArguments : Arguments {
  Text input{this, input_option(Inputs::kSeveral)};
  Flag stdio{this, {"stdio", 0, "", "print text, even on a terminal"}};
  Flag json{this, {"json", 0, "", "print JSON"}};
  Text html{this, html_option()};
  Flag measure{this, measure_option()};
  Flag patch{this,
             {"patch", 0, "",
              "propose edits for C and C++, checked against the program's sources, as a diff"}};
  Flag matrix{this,
              {"matrix", 0, "", "show who contends with whom: by thread, L3 complex and node"}};
  Flag function{this,
                {"function", 0, "", "list functions, each with those whose writes disturb it"}};
  Flag all_lines{this,
                 {"all-lines", 0, "", "print every line, offset and instruction of each finding"}};
  Flag show_all{this,
                {"show-all", 0, "",
                 "also list sharing that is too rare to matter; with --perf-style, every line"}};
  Flag perf_style{
      this,
      {"perf-style", 0, "", "print perf's tables, counted by perf's rules, in place of verdicts"}};
  Flag stats{this, {"stats", 0, "", "print only perf's totals"}};
  Text display{this,
               {"display",
                'd',
                "HITS",
                "rank lines by these hits rather than by cost",
                Completion::kChoice,
                {"tot", "lcl", "rmt", "peer"}}};
  Text coalesce{this,
                {"coalesce",
                 'c',
                 "LIST",
                 "split a line's rows by these; implies --perf-style",
                 Completion::kChoiceList,
                 {"pid", "tid", "iaddr", "dso"}}};
  Flag node_info{this,
                 {"node-info", 'N', "",
                  "show the nodes and CPUs that use a line; twice for perf's CPU lists"}};
  Text call_graph{
      this,
      {.name = "call-graph",
       .letter = 'g',
       .value = "MODE",
       .help = "with a command, record call graphs; they are shown wherever recorded, unless none",
       .completion = Completion::kChoice,
       .choices = {"fp", "dwarf", "graph", "none"},
       .value_optional = true}};
  Flag full_symbols{this, {"full-symbols", 0, "", "do not shorten function names"}};
  Flag no_source{this, {"no-source", 0, "", "do not look up source lines"}};
  Text type{this, access_option()};
  LineSizeOptions line_size{this};
  GateOptions gate{this, "any finding", false};
  WorkloadOptions recording{this};
  InputOptions inputs{this, input, type, false};
};

int run_c2c(C2cArguments& arguments, Console& console);

}  // namespace amdmem::cli
