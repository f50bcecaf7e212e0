#include <unistd.h>

#include "amdmem/render/export.h"
#include "input_options.h"
#include "output_file.h"
#include "report_commands.h"

namespace amdmem::cli {
namespace {

const std::vector<std::string> kFormats{"pprof", "folded", "csv"};

struct ExportArguments : Arguments {
  Text input{this, input_option(Inputs::kSeveral)};
  Text format{this,
              {"format", 0, "FORMAT", "pprof, folded or csv (default: by the name after -o)",
               Completion::kChoice, kFormats}};
  Text output{this,
              {"output", 'o', "FILE", "write here (default: standard output)", Completion::kFile}};
  Text count{this,
             {"count",
              0,
              "WHAT",
              "what folded stacks count (default: samples)",
              Completion::kChoice,
              {"samples", "weight"}}};
  Flag types{this,
             {"types", 0, "", "add source line, data type, field and allocation site to csv"}};
  Text type{this, access_option()};
  InputOptions inputs{this, input, type};
};

std::string chosen_format(const ExportArguments& arguments, const std::string& path) {
  if (const auto& format = arguments.format) return *format;
  for (const std::string& format : kFormats) {
    if (path.ends_with("." + format)) return format;
  }
  if (path.ends_with(".pb.gz")) return "pprof";
  throw UsageError("amdmem export needs a format",
                   "add --format pprof, folded or csv, or end the name after -o in one of those");
}

void refuse_unless(const Field& field, bool applies) {
  if (applies || !field.given()) return;
  throw UsageError(fmt::format("--{} does not apply to this format", field.option.name),
                   "see amdmem export --help");
}

int run_export(const ExportArguments& arguments, Console& console) {
  const std::string path = arguments.output.value_or("-");
  const std::string format = chosen_format(arguments, path);
  refuse_unless(arguments.count, format == "folded");
  refuse_unless(arguments.types, format == "csv");
  if (format == "pprof" && path == "-" && isatty(STDOUT_FILENO) != 0) {
    throw UsageError("a pprof profile is binary, and the output is a terminal",
                     "add -o profile.pb.gz");
  }
  const analysis::Sessions& sessions = open_sessions(arguments.inputs, console);
  if (format == "csv") {
    write_output_file(path, console, [&](Output& out) {
      render::write_csv_header(arguments.types, out);
      for (const auto& session : sessions) {
        analysis::stream_samples(*session, path != "-" || output_is_a_file(),
                                 render::csv_rows(*session, arguments.types, out));
      }
    });
    return kSuccess;
  }
  const analysis::StackProfile profile = analysis::build_stack_profile(sessions, format == "pprof");
  write_output_file(path, console, [&](Output& out) {
    format == "pprof" ? render::write_pprof(profile, out)
                      : render::write_folded(profile, arguments.count == "weight", out);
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
      .examples = {{"Browse in pprof",
                    "amdmem export -o profile.pb.gz && go tool pprof -top profile.pb.gz"},
                   {"Draw a flame graph of load latency",
                    "amdmem export --format folded --count weight | flamegraph.pl > latency.svg"},
                   {"Put two machines' samples in one table",
                    "amdmem export -i a.data -i b.data -o samples.csv"}},
      .action = action<run_export>(),
  };
}

}  // namespace amdmem::cli
