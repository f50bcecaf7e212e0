#include <fmt/format.h>
#include <sys/stat.h>

#include "amdmem/base/error.h"
#include "amdmem/base/text.h"
#include "amdmem/render/annotation_text.h"
#include "amdmem/symbols/archive.h"
#include "command_groups.h"
#include "completion.h"
#include "reports/input_options.h"
#include "reports/pager.h"

namespace amdmem::cli {
namespace {

struct AnnotateArguments : Arguments {
  Text input{this, input_option(Inputs::kOne)};
  Text function{
      this,
      {.name = "function", .letter = 's', .value = "SYMBOL", .help = "the same as an operand"}};
  Flag stdio{this,
             {.name = "stdio", .help = "print text, which is the default", .aliases = {"stdio2"}}};
  Flag json{this, {.name = "json", .help = "print one JSON object"}};
  Text prefix{
      this,
      {"prefix", 0, "DIR", "look for source files under this directory", Completion::kDirectory}};
  Integer prefix_strip{
      this, {"prefix-strip", 0, "N", "with --prefix, first drop N directories from each path"}};
  Text type{this, access_option()};
  InputOptions inputs{this, input, type};
};

int run_annotate(const AnnotateArguments& arguments, Console& console) {
  if (arguments.prefix_strip && !arguments.prefix)
    throw UsageError("--prefix-strip does nothing without --prefix", "add --prefix DIR");
  const auto session = open_session(arguments.inputs, console);
  std::vector<std::string> names = arguments.function.all();
  names.insert(names.end(), arguments.operands.begin(), arguments.operands.end());
  const analysis::Annotation annotation = analysis::annotate(
      *session, names, {arguments.prefix.value_or(""), arguments.prefix_strip.value_or(0)});
  if (arguments.json) {
    render::print_annotation_json(annotation, console.out);
    return kSuccess;
  }
  const Pager pager(console);
  render::print_annotation(annotation, console.out, pager.style());
  return kSuccess;
}

Command annotate_command() {
  return {
      .name = "annotate",
      .summary = "show a function's source and instructions, with samples and fields",
      .operands = "[SYMBOL...]",
      .description =
          "Lists the instructions of each SYMBOL under their source lines, with the samples that "
          "each took, "
          "their mean latency in cycles, and the field that each touches. A name may be given with "
          "or without "
          "its parameters and its scope; an inlined function's name lists those that it was "
          "inlined into, and stripped code goes by an address that report gives. Without a SYMBOL, "
          "every sampled function is listed, "
          "busiest first.\n\n"
          "Fields are inferred from the code and its debug information, so build with -g. Code "
          "inlined from the "
          "standard library appears under the line that uses it. Latency is N/A where the source "
          "does not "
          "measure it. Only x86-64 code can be listed.",
      .examples = {{"see which fields a function touches", "amdmem annotate count_miss"},
                   {"only the stores of one thread",
                    "amdmem annotate -t store --tid 4321 Queue::push"}},
      .max_operands = SIZE_MAX,
      .action = action<run_annotate>(),
  };
}

// Writing goes by a rename, which must replace neither the input nor a device.
void check_archive_path(const std::string& output, const std::string& input) {
  struct stat to {
  }, from{};
  if (stat(output.c_str(), &to) != 0) return;
  const bool is_input =
      stat(input.c_str(), &from) == 0 && from.st_dev == to.st_dev && from.st_ino == to.st_ino;
  if (is_input || !S_ISREG(to.st_mode)) {
    throw UsageError(
        fmt::format("{} is {}", output, is_input ? "the recording itself" : "not a regular file"),
        "name another file with -o");
  }
}

struct ArchiveArguments : Arguments {
  Text input{this,
             {.name = "input",
              .letter = 'i',
              .value = "FILE",
              .help = "the same as RECORDING",
              .completion = Completion::kRecording}};
  Text output{this,
              {.name = "output",
               .letter = 'o',
               .value = "FILE",
               .help = "the archive to write (default: RECORDING.tar)",
               .completion = Completion::kFile}};
  ReadingOptions reading{this};
};

int run_archive(const ArchiveArguments& arguments, Console& console) {
  if (!arguments.operands.empty() && arguments.input.given())
    throw UsageError("two recordings are named", "give either RECORDING or -i");
  std::string input =
      arguments.operands.empty() ? arguments.input.value_or("perf.data") : arguments.operands[0];
  while (input.size() > 1 && input.ends_with('/')) input.pop_back();
  const std::string output = arguments.output.value_or(input + ".tar");
  if (input == "-" || output == "-")
    throw UsageError("archive works on files, not pipes",
                     "save the recording first, and name a file with -o");
  if (symbols::is_archive(input))
    throw UsageError(input + " is an archive already", "name a recording");
  check_archive_path(output, input);
  const auto session = open_session(input, session_options(arguments.reading), console);
  const symbols::ArchiveSummary summary =
      symbols::write_archive(output, session->recording(), session->spaces(), session->heap(),
                             session->symbolizer().files());
  console.diagnostics.note(fmt::format(
      "Wrote {0}: the recording and {1}, {2:.1f} MB. Read it with: amdmem report -i {0}", output,
      counted(summary.files, "file"), static_cast<double>(summary.bytes) / 1e6));
  return kSuccess;
}

Command archive_command() {
  return {
      .name = "archive",
      .summary = "pack a recording with its binaries, for analysis elsewhere",
      .operands = "[RECORDING]",
      .description =
          "Writes a tar file that holds RECORDING (default: perf.data) and all that its names come "
          "from: the "
          "programs and libraries that its samples touch, their debug files, the kernel's symbols "
          "and JIT maps. "
          "Source files are left out.\n\n"
          "Every command that reads a recording takes the archive in its place. After tar xf, they "
          "also find the "
          "binaries beside the unpacked perf.data. The archive is created with mode 0600, since it "
          "shows as much "
          "as the recording does.",

      .examples = {{"pack perf.data into perf.data.tar", "amdmem archive"},
                   {"read it on another machine", "amdmem c2c -i perf.data.tar"}},
      .max_operands = 1,
      .operand_completion = Completion::kRecording,
      .action = action<run_archive>(),
  };
}

int run_completion(const Arguments& arguments, Console& console) {
  const std::string& shell = arguments.operands[0];
  if (shell == "bash") {
    print_bash_completion(console.out);
  } else if (shell == "zsh") {
    print_zsh_completion(console.out);
  } else if (shell == "fish") {
    print_fish_completion(console.out);
  } else {
    throw UsageError(fmt::format("there is no completion for '{}'", shell),
                     "give bash, zsh or fish");
  }
  return kSuccess;
}

Command completion_command() {
  return {
      .name = "completion",
      .summary = "print the tab completion script for bash, zsh or fish",
      .operands = "SHELL",
      .description =
          "Prints a script that completes commands, options, sort keys and fields, recordings, "
          "process ids, and "
          "the command to be recorded. An installed amdmem has the scripts in place already.",
      .examples = {{"in bash, for this session", "source <(amdmem completion bash)"},
                   {"in zsh, after compinit", "source <(amdmem completion zsh)"},
                   {"in fish", "amdmem completion fish | source"}},
      .min_operands = 1,
      .max_operands = 1,
      .operand_completion = Completion::kChoice,
      .operand_choices = {"bash", "zsh", "fish"},
      .action = action<run_completion>(),
  };
}

}  // namespace

std::vector<Command> tool_commands() {
  return {annotate_command(), archive_command(), completion_command()};
}

}  // namespace amdmem::cli
