#include "amdmem/render/record_dump.h"
#include "amdmem/render/recording_text.h"
#include "input_options.h"
#include "pager.h"
#include "report_commands.h"

namespace amdmem::cli {
namespace {

struct DumpArguments : Arguments {
  Text input{this, input_option(Inputs::kOne)};
  Flag force{this, force_option()};
  Flag verbose{this, {"verbose", 'v', "", "show the bytes of every record"}};
};

int run_dump(const DumpArguments& arguments, Console& console) {
  dump_recording(arguments.input, arguments.force, arguments.verbose, console);
  return kSuccess;
}

}  // namespace

void dump_recording(const Text& input, bool force, bool with_bytes, Console& console) {
  const perfdata::Recording recording(input_path(input), {.accept_cut_off = force},
                                      console.diagnostics);
  const Pager pager(console, Pager::OnLeaving::kExit);
  render::print_header(analysis::header_facts(recording), console.out);
  render::print_records(recording, with_bytes, console.out);
  render::print_record_counts(analysis::count_records(recording), console.out);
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
      .examples = {{"Look at the IBS registers of each sample",
                    "amdmem record --raw ./program && amdmem dump"}},
      .action = action<run_dump>(),
  };
}

}  // namespace amdmem::cli
