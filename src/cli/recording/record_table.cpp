
#include "recording/record_command.h"

namespace amdmem::cli {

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

      .examples = {{"Record a program", "amdmem record ./server --threads 8"},
                   {"Name heap objects too", "amdmem record --heap ./server"},
                   {"Attach for five seconds, with call graphs",
                    "amdmem record -p 1234 --duration 5 --call-graph dwarf"},
                   {"Keep slow loads only, machine-wide", "amdmem record -a --ldlat 256 sleep 10"},
                   {"Write the last few seconds on each SIGUSR2",
                    "amdmem record -p 1234 --overwrite --switch-output"}},
      .takes_workload = true,
      .action = action<run_record_as_workload>(),
  };
}

}  // namespace amdmem::cli
