#include "amdmem/pmu/sampling.h"
#include "recording/record_command.h"
#include "recording/target_options.h"

namespace amdmem::cli {
namespace {

std::vector<Option> sampling_options() {
  return {
      {"type",
       't',
       "OPS",
       "keep load, store or load,store (the default)",
       Completion::kChoiceList,
       {"load", "store"}},
      {"freq", 'F', "HZ", "samples a second on each busy CPU, or max (default 4000)"},
      {"count", 'c', "N",
       "sample every N cycles (IBS), ops (--count-ops) or nanoseconds (software)"},
      {"all-user", 0, "", "keep only user mode"},
      {"all-kernel", 0, "", "keep only kernel mode (IBS)"},
      {"source",
       0,
       "SOURCE",
       "where samples come from (default auto: IBS where it opens)",
       Completion::kChoice,
       {"auto", "ibs", "software"}},
      {"heap", 0, "", "log allocations, so that reports can say where heap objects came from"},
      {"call-graph",
       0,
       "MODE",
       "record call graphs: fp, or dwarf[,BYTES] of stack (default 8192)",
       Completion::kChoiceList,
       {"fp", "dwarf"}},
      {"fp-call-graph", 'g', "", "the same as --call-graph fp"},
      {"branch-any", 'b', "", "also record branch stacks, on a cycles event"},
      {"branch-filter", 'j', "FILTERS",
       "as -b, for some branches: any_call, ind_call, cond, u, ...", Completion::kChoiceList,
       pmu::branch_filter_names()},
      {"event", 'e', "EVENT", "an event in perf's syntax, such as ibs_op/cnt_ctl=1/u; or list"},
      {"ldlat", 0, "CYCLES", "keep only loads that take longer than this (IBS)"},
      {"l3-miss-only", 0, "", "sample only ops that miss the L3 cache (IBS, Zen 4 and later)"},
      {"count-ops", 0, "", "count ops rather than cycles between samples (IBS)"},
      {"phys-data", 0, "", "record physical addresses (IBS)"},
      {"data-page-size", 0, "", "record the page size of each data address (IBS)"},
      {"code-page-size", 0, "", "record the page size of each instruction"},
      {.name = "raw", .letter = 'R', .help = "keep the IBS registers", .aliases = {"raw-samples"}},
      {"all-cgroups", 0, "", "record each sample's cgroup"},
  };
}

std::vector<Option> output_options() {
  return {
      {"output", 'o', "FILE", "write here (default perf.data); - is standard output",
       Completion::kFile},
      {"delay", 'D', "MS", "start sampling after this many milliseconds"},
      {"duration", 0, "SECONDS", "stop sampling after this long; a command is left to finish"},
      {.name = "compression-level",
       .letter = 'z',
       .value = "LEVEL",
       .help = "compress with zstd, at level 1 (the default) to 22",
       .value_optional = true},
      {"max-size", 0, "SIZE", "stop at this much data, such as 100M"},
      {"overwrite", 0, "", "keep only the latest samples, about -m for each CPU, in memory"},
      {.name = "switch-output",
       .value = "WHEN",
       .help = "begin a new FILE.TIMESTAMP on signal (SIGUSR2, the default), a size (1G) or a time "
               "(30s)",
       .value_optional = true},
      {"mmap-pages", 'm', "PAGES", "each CPU's ring, in pages or as a size (default 512K)"},
      {"dry-run", 0, "", "print the events, the rung and the interrupt rate, and record nothing"},
      {"quiet", 'q', "", "print only errors"},
      {"verbose", 'v', "", "first print what --dry-run would, on standard error"},
      {"data", 'd', "", "record data addresses (always on)"},
      {"weight", 'W', "", "record latencies (always on with IBS)"},
      {"sample-cpu", 0, "", "record each sample's CPU (always on)"},
      {"timestamp", 'T', "", "record each sample's time (always on)"},
      {"period", 'P', "", "record each sample's period (always on)"},
      {"no-buildid-cache", 'N', "", "do not keep the recorded binaries in ~/.debug"},
  };
}

}  // namespace

std::vector<Option> record_options() {
  std::vector<Option> options;
  for (const auto& group : {sampling_options(), target_options(0), output_options()}) {
    options.insert(options.end(), group.begin(), group.end());
  }
  return options;
}

Command record_command() {
  return {
      .name = "record",
      .summary = "sample loads and stores into perf.data",
      .operands = "[--] [CMD...]",
      .description =
          "Runs CMD, or attaches to running tasks, and samples the loads and stores of every "
          "thread and child. With -p, --tid, -a, -C or -G, a command only sets how long to record; "
          "without one, recording lasts until --duration, Ctrl-C or the tasks' end.\n\n"
          "On an AMD machine the samples come from IBS, with cache level, latency and HITMs. "
          "Elsewhere a timer samples the registers, and amdmem decodes the instructions around "
          "each sample: that gives addresses and widths, but no cache level or latency. Ops that "
          "are neither loads nor stores never reach the file.\n\n"
          "The file is an ordinary perf.data with mode 0600. An earlier one becomes FILE.old once "
          "the command has started. If amdmem is killed or the disk fills, what was written still "
          "opens.\n\n"
          "Signals sent to amdmem reach the command, and amdmem ends as the command ends. It never "
          "kills the command: when recording stops first, it finishes the file and waits.",
      .options = record_options(),
      .examples = {{"Record a program", "amdmem record ./server --threads 8"},
                   {"Name heap objects too", "amdmem record --heap ./server"},
                   {"Attach for five seconds, with call graphs",
                    "amdmem record -p 1234 --duration 5 --call-graph dwarf"},
                   {"Keep slow loads only, machine-wide", "amdmem record -a --ldlat 256 sleep 10"},
                   {"Write the last few seconds on each SIGUSR2",
                    "amdmem record -p 1234 --overwrite --switch-output"}},
      .takes_workload = true,
      .run = run_record_as_workload,
  };
}

}  // namespace amdmem::cli
