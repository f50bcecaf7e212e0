#include "amdmem/base/error.h"
#include "c2c_arguments.h"
#include "sharing_commands.h"

namespace amdmem::cli {

analysis::FindingOptions line_size_from(const LineSizeOptions& options) {
  if (options.cacheline_size.given() && options.double_cl) {
    throw UsageError("--cacheline-size and --double-cl both set the line size", "give one of them");
  }
  return {.line_size = static_cast<uint32_t>(options.cacheline_size.value_or(0)),
          .double_line = options.double_cl};
}

Command c2c_command() {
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
          "fields, the code, its share of the time, and the change to make.\n\n"
          "Read-only data, private copies after fork, memory handed over in phases, threads on one "
          "CPU, and sharing too rare to cost anything are not listed.\n\n"
          "Names come from debug information, so build with -g; optimisation may stay on. For "
          "objects on the heap, --heap adds where they were allocated.",
      .examples = {{"Record a program and report on it", "amdmem c2c -- ./server --threads 8"},
                   {"Measure what each finding costs", "amdmem c2c --measure -- ./bench"},
                   {"Name heap objects by where they were allocated",
                    "amdmem c2c --heap -- ./server"},
                   {"Rank the findings of several machines together",
                    "amdmem c2c -i a.data -i b.data"},
                   {"Fail a CI job on false sharing",
                    "amdmem c2c --fail-on false-sharing --min-cost 1 -- ./bench"}},
      .takes_workload = true,
      .action = action<run_c2c>()};
}

}  // namespace amdmem::cli
