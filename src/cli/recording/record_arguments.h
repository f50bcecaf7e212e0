#pragma once

#include "amdmem/cli/options.h"
#include "amdmem/pmu/sampling.h"
#include "recording/target_options.h"

namespace amdmem::cli {

struct RecordArguments : Arguments {
  Text type{this,
            {"type",
             't',
             "OPS",
             "keep load, store or load,store (the default)",
             Completion::kChoiceList,
             {"load", "store"}}};
  Text freq{this,
            {"freq", 'F', "HZ",
             "samples a second on each busy CPU, or max (default 4000, with pauses that keep the "
             "timer under 2%)"}};
  Integer count{this,
                {"count", 'c', "N",
                 "sample every N cycles (IBS), ops (--count-ops) or nanoseconds (software)"},
                1,
                INT64_MAX};
  Flag all_user{this, {"all-user", 0, "", "keep only user mode"}};
  Flag all_kernel{this, {"all-kernel", 0, "", "keep only kernel mode (IBS)"}};
  Text source{this,
              {"source",
               0,
               "SOURCE",
               "where samples come from (default auto: IBS where it opens)",
               Completion::kChoice,
               {"auto", "ibs", "software"}}};
  Flag heap{
      this,
      {"heap", 0, "", "log allocations, so that reports can say where heap objects came from"}};
  Flag no_confirm{this,
                  {"no-confirm", 0, "",
                   "do not use hardware breakpoints to confirm contention and follow hot loads"}};
  Text call_graph{
      this,
      {"call-graph",
       0,
       "MODE",
       "record call graphs: fp (the default for Go), dwarf[,BYTES] of stack (8192), or none",
       Completion::kChoiceList,
       {"fp", "dwarf", "none"}}};
  Flag fp_call_graph{this, {"fp-call-graph", 'g', "", "the same as --call-graph fp"}};
  Flag branch_any{this, {"branch-any", 'b', "", "also record branch stacks, on a cycles event"}};
  Text branch_filter{this,
                     {"branch-filter", 'j', "FILTERS",
                      "as -b, for some branches: any_call, ind_call, cond, u, ...",
                      Completion::kChoiceList, pmu::branch_filter_names()}};
  Text event{
      this,
      {"event", 'e', "EVENT", "an event in perf's syntax, such as ibs_op/cnt_ctl=1/u; or list"}};
  Integer ldlat{this,
                {"ldlat", 0, "CYCLES", "keep only loads that take longer than this (IBS)"},
                0,
                UINT16_MAX};
  Flag l3_miss_only{
      this,
      {"l3-miss-only", 0, "", "sample only ops that miss the L3 cache (IBS, Zen 4 and later)"}};
  Flag count_ops{this, {"count-ops", 0, "", "count ops rather than cycles between samples (IBS)"}};
  Flag phys_data{this, {"phys-data", 0, "", "record physical addresses (IBS)"}};
  Flag data_page_size{this,
                      {"data-page-size", 0, "", "record the page size of each data address (IBS)"}};
  Flag code_page_size{this, {"code-page-size", 0, "", "record the page size of each instruction"}};
  Flag raw{
      this,
      {.name = "raw", .letter = 'R', .help = "keep the IBS registers", .aliases = {"raw-samples"}}};
  Flag all_cgroups{this, {"all-cgroups", 0, "", "record each sample's cgroup"}};

  TargetOptions target{this};

  Text output{this,
              {"output", 'o', "FILE", "write here (default perf.data); - is standard output",
               Completion::kFile}};
  Decimal delay{this, {"delay", 'D', "MS", "start sampling after this many milliseconds"}};
  Decimal duration{
      this,
      {"duration", 0, "SECONDS", "stop sampling after this long; a command is left to finish"}};
  Text compression_level{this,
                         {.name = "compression-level",
                          .letter = 'z',
                          .value = "LEVEL",
                          .help = "compress with zstd, at level 1 (the default) to 22",
                          .value_optional = true}};
  Text max_size{this, {"max-size", 0, "SIZE", "stop at this much data, such as 100M"}};
  Flag overwrite{
      this, {"overwrite", 0, "", "keep only the latest samples, about -m for each CPU, in memory"}};
  Text switch_output{
      this,
      {.name = "switch-output",
       .value = "WHEN",
       .help = "begin a new FILE.TIMESTAMP on signal (SIGUSR2, the default), a size (1G) or a time "
               "(30s)",
       .value_optional = true}};
  Text mmap_pages{
      this, {"mmap-pages", 'm', "PAGES", "each CPU's ring, in pages or as a size (default 512K)"}};
  Flag dry_run{this,
               {"dry-run", 0, "",
                "print the events, the filters and the interrupt rate, and record nothing"}};
  Flag quiet{this, {"quiet", 'q', "", "print only errors"}};
  Flag verbose{this, {"verbose", 'v', "", "first print what --dry-run would, on standard error"}};
  Flag data{this, {"data", 'd', "", "record data addresses (always on)"}};
  Flag weight{this, {"weight", 'W', "", "record latencies (always on with IBS)"}};
  Flag sample_cpu{this, {"sample-cpu", 0, "", "record each sample's CPU (always on)"}};
  Flag timestamp{this, {"timestamp", 'T', "", "record each sample's time (always on)"}};
  Flag period{this, {"period", 'P', "", "record each sample's period (always on)"}};
  Flag no_buildid_cache{
      this, {"no-buildid-cache", 'N', "", "do not keep the recorded binaries in ~/.debug"}};
};

}  // namespace amdmem::cli
