#include "amdmem/render/recording_text.h"
#include "amdmem/render/script_text.h"
#include "input_options.h"
#include "output_file.h"
#include "pager.h"
#include "report_commands.h"

namespace amdmem::cli {
namespace {

int run_script(const Arguments& arguments, Console& console) {
  const auto session = open_session(input_path(arguments), arguments, console);
  const perfdata::Recording& recording = session->recording();
  const render::ScriptFormat format{
      .events = analysis::choose_script_fields(recording, arguments.all("fields")),
      .nanoseconds = arguments.has("ns"),
      .call_chains = !arguments.has("hide-call-graph"),
      .inlined_frames = !arguments.has("no-inline"),
      .full_source_paths = arguments.has("full-source-path"),
      .max_stack = arguments.integer("max-stack", 1).value_or(SIZE_MAX),
      .shows_progress = output_is_a_file(),
  };
  if (recording.aux_trace() != perfdata::AuxTrace::kNone && !session->has_memory_samples()) {
    const Error lack = session->no_memory_samples();
    console.diagnostics.warn(fmt::format("{}; {}", lack.what(), lack.remedy()));
  }
  const Pager pager(console);
  if (arguments.has("header") || arguments.has("header-only")) {
    render::print_header(analysis::header_facts(recording), console.out);
  }
  if (!arguments.has("header-only")) render::print_script(*session, format, console.out);
  return kSuccess;
}

}  // namespace

Command script_command() {
  return {
      .name = "script",
      .summary = "print samples one to a line, in time order",
      .description =
          "Prints each sample with the field names, order and layout of perf script, so that "
          "tools written for that output can read this. A call chain follows its sample, one "
          "frame to a line.\n\n"
          "-F takes a whole list, or changes to the default such as +addr,+data_src,-period. A "
          "prefix hw:, sw:, raw:, trace: or break: limits it to events of that type. The order of "
          "the fields on a line is fixed.",
      .options = with_input_options(
          {
              {"fields", 'F', "FIELDS", "print these fields", Completion::kChoiceList,
               analysis::script_field_names()},
              {"type", 0, "LIST", access_option().help, Completion::kChoiceList,
               access_option().choices},
              {"ns", 0, "", "print times to the nanosecond"},
              {"hide-call-graph", 'G', "", "print the sampled code without its callers"},
              {"max-stack", 0, "N", "print at most N frames of each call chain"},
              {"no-inline", 0, "", "leave inlined functions out of unwound call chains"},
              {"full-source-path", 0, "", "print whole paths in the srcline field"},
              {"header", 0, "", "begin with the machine, command and events"},
              {"header-only", 0, "", "show only those"},
          },
          Inputs::kOne),
      .examples = {{"List each access with its address, source and latency",
                    "amdmem script -F tid,time,addr,data_src,weight,ip,sym"},
                   {"List branches with their speculation outcomes",
                    "amdmem script -F brstacksym"}},
      .run = run_script,
  };
}

}  // namespace amdmem::cli
