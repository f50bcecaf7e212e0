#include "amdmem/render/recording_text.h"
#include "amdmem/render/script_text.h"
#include "input_options.h"
#include "output_file.h"
#include "pager.h"
#include "report_commands.h"

namespace amdmem::cli {
namespace {

struct ScriptArguments : Arguments {
  Text input{this, input_option(Inputs::kOne)};
  Text columns{this,
               {"fields", 'F', "FIELDS", "print these fields", Completion::kChoiceList,
                analysis::script_field_names()}};
  Text type{
      this,
      {"type", 0, "LIST", access_option().help, Completion::kChoiceList, access_option().choices}};
  Flag ns{this, {"ns", 0, "", "print times to the nanosecond"}};
  Flag hide_call_graph{this,
                       {"hide-call-graph", 'G', "", "print the sampled code without its callers"}};
  Integer max_stack{this, {"max-stack", 0, "N", "print at most N frames of each call chain"}, 1};
  Flag no_inline{this, {"no-inline", 0, "", "leave inlined functions out of unwound call chains"}};
  Flag full_source_path{this,
                        {"full-source-path", 0, "", "print whole paths in the srcline field"}};
  Flag header{this, {"header", 0, "", "begin with the machine, command and events"}};
  Flag header_only{this, {"header-only", 0, "", "show only those"}};
  InputOptions inputs{this, input, type};
};

int run_script(const ScriptArguments& arguments, Console& console) {
  const auto session = open_session(arguments.inputs, console);
  const perfdata::Recording& recording = session->recording();
  const render::ScriptFormat format{
      .events = analysis::choose_script_fields(recording, arguments.columns.all()),
      .nanoseconds = arguments.ns,
      .call_chains = !arguments.hide_call_graph,
      .inlined_frames = !arguments.no_inline,
      .full_source_paths = arguments.full_source_path,
      .max_stack = arguments.max_stack.value_or(SIZE_MAX),

  };
  if (recording.aux_trace() != perfdata::AuxTrace::kNone && !session->has_memory_samples()) {
    const Error lack = session->no_memory_samples();
    console.diagnostics.warn(fmt::format("{}; {}", lack.what(), lack.remedy()));
  }
  const Pager pager(console, Pager::OnLeaving::kExit);
  if (arguments.header || arguments.header_only) {
    render::print_header(analysis::header_facts(recording), console.out);
  }
  if (!arguments.header_only) {
    analysis::stream_samples(*session, output_is_a_file(),
                             render::script_lines(format, console.out));
  }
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
      .examples = {{"List each access with its address, source and latency",
                    "amdmem script -F tid,time,addr,data_src,weight,ip,sym"},
                   {"List branches with their speculation outcomes",
                    "amdmem script -F brstacksym"}},
      .action = action<run_script>(),
  };
}

}  // namespace amdmem::cli
