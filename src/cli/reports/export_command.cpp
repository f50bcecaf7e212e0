#include <unistd.h>

#include "amdmem/render/export.h"
#include "input_options.h"
#include "output_file.h"
#include "report_commands.h"

namespace amdmem::cli {
namespace {

const std::vector<std::string> kFormats{"pprof", "folded", "csv"};

std::string chosen_format(const Arguments& arguments, const std::string& path) {
  if (const auto format = arguments.text("format")) return *format;
  for (const std::string& format : kFormats) {
    if (path.ends_with("." + format)) return format;
  }
  if (path.ends_with(".pb.gz")) return "pprof";
  throw UsageError("amdmem export needs a format",
                   "add --format pprof, folded or csv, or end the name after -o in one of those");
}

void refuse_unless(const Arguments& arguments, std::string_view option, bool applies) {
  if (applies || !arguments.has(option)) return;
  throw UsageError(fmt::format("--{} does not apply to this format", option),
                   "see amdmem export --help");
}

int run_export(const Arguments& arguments, Console& console) {
  const std::string path = arguments.text("output").value_or("-");
  const std::string format = chosen_format(arguments, path);
  refuse_unless(arguments, "count", format == "folded");
  refuse_unless(arguments, "types", format == "csv");
  if (format == "pprof" && path == "-" && isatty(STDOUT_FILENO) != 0) {
    throw UsageError("a pprof profile is binary, and the output is a terminal",
                     "add -o profile.pb.gz");
  }
  const analysis::Sessions& sessions = open_sessions(arguments, console);
  if (format == "csv") {
    write_output_file(path, console, [&](Output& out) {
      render::write_csv(sessions, arguments.has("types"), path != "-" || output_is_a_file(), out);
    });
    return kSuccess;
  }
  const analysis::StackProfile profile = analysis::build_stack_profile(sessions, format == "pprof");
  write_output_file(path, console, [&](Output& out) {
    format == "pprof" ? render::write_pprof(profile, out)
                      : render::write_folded(profile, arguments.text("count") == "weight", out);
  });
  return kSuccess;
}

}  // namespace

Command export_command() {
  return {
      .name = "export",
      .summary = "write samples as pprof, folded stacks or CSV",
      .description =
          "Hands samples to tools that can hold more than one machine's worth. pprof is for go "
          "tool pprof, Parca and Pyroscope: each stack has its samples and weight, and labels for "
          "event, comm, op, level, snoop and data. folded is for flame graphs. csv has a row for "
          "each sample, for DuckDB, ClickHouse, Spark or SQLite; an unknown value is an empty "
          "field.\n\n"
          "In pprof and folded output, several recordings add up by build id and symbol.",
      .options = with_input_options(
          {
              {"format", 0, "FORMAT", "pprof, folded or csv (default: by the name after -o)",
               Completion::kChoice, kFormats},
              {"output", 'o', "FILE", "write here (default: standard output)", Completion::kFile},
              {"count",
               0,
               "WHAT",
               "what folded stacks count (default: samples)",
               Completion::kChoice,
               {"samples", "weight"}},
              {"types", 0, "", "add source line, data type, field and allocation site to csv"},
              access_option(),
          },
          Inputs::kSeveral),
      .examples = {{"Browse in pprof",
                    "amdmem export -o profile.pb.gz && go tool pprof -top profile.pb.gz"},
                   {"Draw a flame graph of load latency",
                    "amdmem export --format folded --count weight | flamegraph.pl > latency.svg"},
                   {"Put two machines' samples in one table",
                    "amdmem export -i a.data -i b.data -o samples.csv"}},
      .run = run_export,
  };
}

}  // namespace amdmem::cli
