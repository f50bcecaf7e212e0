#include <algorithm>

#include "amdmem/base/error.h"
#include "recording/record_command.h"
#include "reports/input_options.h"
#include "reports/web_report.h"
#include "sharing_commands.h"

namespace amdmem::cli {
namespace {

std::vector<Option> own_options() {
  return {
      {"stdio", 0, "", "print text, even on a terminal"},
      {"json", 0, "", "print JSON"},
      html_option(),
      {"matrix", 0, "", "show who contends with whom: by thread, L3 complex and node"},
      {"function", 0, "", "list functions, each with those whose writes disturb it"},
      {"all-lines", 0, "", "print every line, offset and instruction of each finding"},
      {"show-all", 0, "",
       "also list sharing that is too rare to matter; with --perf-style, every line"},
      {"perf-style", 0, "", "print perf's tables, counted by perf's rules, in place of verdicts"},
      {"stats", 0, "", "print only perf's totals"},
      {"display",
       'd',
       "HITS",
       "rank lines by these hits rather than by cost",
       Completion::kChoice,
       {"tot", "lcl", "rmt", "peer"}},
      {"coalesce",
       'c',
       "LIST",
       "split a line's rows by these; implies --perf-style",
       Completion::kChoiceList,
       {"pid", "tid", "iaddr", "dso"}},
      {"node-info", 'N', "", "show the nodes and CPUs that use a line; twice for perf's CPU lists"},
      {"call-graph",
       'g',
       "MODE",
       "with a command, record call graphs; they are shown wherever recorded, unless none",
       Completion::kChoice,
       {"fp", "dwarf", "graph", "none"},
       true},
      {"full-symbols", 0, "", "do not shorten function names"},
      {"no-source", 0, "", "do not look up source lines"},
      access_option(),
  };
}

}  // namespace

std::vector<Option> line_size_options() {
  return {
      {"cacheline-size",
       0,
       "BYTES",
       "judge by lines of this size rather than the recorded machine's",
       Completion::kChoice,
       {"32", "64", "128"}},
      {"double-cl", 0, "", "judge by pairs of lines, which adjacent-line prefetch moves together"},
  };
}

analysis::SharingOptions line_size_from(const Arguments& arguments) {
  if (arguments.has("cacheline-size") && arguments.has("double-cl")) {
    throw UsageError("--cacheline-size and --double-cl both set the line size", "give one of them");
  }
  return {.line_size = static_cast<uint32_t>(arguments.integer("cacheline-size").value_or(0)),
          .double_line = arguments.has("double-cl")};
}

std::vector<Option> c2c_recording_options() {
  static constexpr std::string_view kNames[] = {
      "output", "freq",      "count", "source",   "heap",       "all-user",        "all-kernel",
      "ldlat",  "phys-data", "delay", "duration", "mmap-pages", "no-buildid-cache"};
  std::vector<Option> options = record_options();
  std::erase_if(options, [](const Option& option) {
    return std::count(std::begin(kNames), std::end(kNames), option.name) == 0;
  });
  for (Option& option : options) {
    // Here -c is --coalesce, and -N is --node-info.
    if (option.letter == 'c' || option.letter == 'N') option.letter = 0;
    option.help = "with a command: " + option.help;
  }
  return options;
}

Command c2c_command() {
  std::vector<Option> options = own_options();
  for (const auto& group :
       {line_size_options(), Gate::options("any finding"), c2c_recording_options()}) {
    options.insert(options.end(), group.begin(), group.end());
  }
  return {
      .name = "c2c",
      .summary = "say which cache lines threads fight over, and what to change",
      .operands = "[[--] CMD...]",
      .description =
          "Lists the contention in a recording, worst first. With a command, records it first. "
          "`c2c record` and `c2c report` work as in perf.\n\n"
          "A line is contended when threads on different CPUs touch it close together in time and "
          "one of them writes. If they use different bytes it is false sharing, which moving the "
          "data apart cures. If they use the same bytes it is true sharing, which needs sharding "
          "or "
          "batching. Mixed is both. Lines with one cause form one finding, with the object, its "
          "fields, the code, a lower bound on the cost, and the change to make.\n\n"
          "Read-only data, private copies after fork, memory handed over in phases, threads on one "
          "CPU, and sharing too rare to cost anything are not listed.\n\n"
          "Names come from debug information, so build with -g; optimisation may stay on. For "
          "objects on the heap, --heap adds where they were allocated.",
      .options = with_input_options(std::move(options), Inputs::kSeveral, false),
      .examples = {{"Record a program and report on it", "amdmem c2c -- ./server --threads 8"},
                   {"Name heap objects by where they were allocated",
                    "amdmem c2c --heap -- ./server"},
                   {"Rank the findings of several machines together",
                    "amdmem c2c -i a.data -i b.data"},
                   {"Fail a CI job on false sharing",
                    "amdmem c2c --fail-on false-sharing --min-cost 1 -- ./bench"}},
      .takes_workload = true,
      .run = run_c2c};
}

}  // namespace amdmem::cli
