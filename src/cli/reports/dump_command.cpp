#include "amdmem/render/recording_text.h"
#include "input_options.h"
#include "pager.h"
#include "report_commands.h"

namespace amdmem::cli {

int run_dump(const Arguments& arguments, Console& console) {
  for (const Option& filter : filter_options()) {
    if (!arguments.has(filter.name)) continue;
    throw UsageError(fmt::format("a dump shows every record, so it takes no --{}", filter.name),
                     "use amdmem script to list some of the samples");
  }
  const perfdata::Recording recording(input_path(arguments), session_options(arguments).read,
                                      console.diagnostics);
  const Pager pager(console);
  const bool with_bytes = arguments.has("verbose");
  render::print_header(analysis::header_facts(recording), console.out);
  analysis::dump_records(recording, [&](const analysis::DumpedRecord& record) {
    render::print_record(record, with_bytes, console.out);
  });
  render::print_record_counts(analysis::count_records(recording), console.out);
  return kSuccess;
}

Command dump_command() {
  return {
      .name = "dump",
      .summary = "decode every record of a recording",
      .description =
          "Prints the header, then every record in file order in the layout of perf report -D, "
          "then a count of the records by type. Compressed records are inflated.\n\n"
          "A sample shows all its fields: each branch with its speculation outcome, the IBS op or "
          "fetch registers field by field if it was recorded with --raw, the software source's "
          "neighbouring accesses, and the entries of the heap log. A record that amdmem cannot "
          "wholly decode is also shown as bytes.",
      .options = {input_option(Inputs::kOne),
                  force_option(),
                  {"verbose", 'v', "", "show the bytes of every record"}},
      .examples = {{"Look at the IBS registers of each sample",
                    "amdmem record --raw ./program && amdmem dump"}},
      .run = run_dump,
  };
}

}  // namespace amdmem::cli
