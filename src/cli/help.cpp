#include "help.h"

#include <fmt/format.h>

#include "amdmem/base/text.h"

namespace amdmem::cli {
namespace {

constexpr size_t kWidth = 80;
constexpr size_t kHelpColumn = 28;

}  // namespace

std::string option_synopsis(const Option& option) {
  std::string text = option.letter != 0 ? fmt::format("-{}, ", option.letter) : "";
  text += "--" + option.name;
  for (const std::string& alias : option.aliases) text += ", --" + alias;
  if (option.value.empty()) return text;
  return text + (option.value_optional ? "[=" + option.value + "]" : " " + option.value);
}

std::string option_description(const Option& option) {
  if (option.choices.empty()) return option.help;
  return fmt::format("{} ({})", option.help, join(option.choices, ", "));
}

void print_overview(Output& out) {
  out.write("Usage: amdmem COMMAND [OPTIONS]\n\n");
  out.write("Samples loads and stores, and says which cache lines threads fight over.\n\n");
  out.write("Commands:\n");
  for (const Command& command : commands()) {
    out.print("  {:<12}{}\n", command.name, command.summary);
  }
  out.write("\nStart with:  amdmem c2c -- ./program\n");
  out.write("More:        amdmem COMMAND --help, amdmem --version, man amdmem\n");
}

void print_help(const Command& command, Output& out) {
  out.print("Usage: amdmem {} [OPTIONS]{}{}\n\n", command.name, command.operands.empty() ? "" : " ",
            command.operands);
  for (const std::string_view paragraph : split(command.description, '\n')) {
    out.print("{}\n\n", join(wrap(paragraph, kWidth), "\n"));
  }
  out.write("Options:\n");
  const std::string new_line = "\n" + std::string(kHelpColumn, ' ');
  for (const Option& option : command.options()) {
    const std::string synopsis = (option.letter != 0 ? "  " : "      ") + option_synopsis(option);
    out.print("{:<{}}{}{}\n", synopsis, kHelpColumn - 1,
              synopsis.size() < kHelpColumn - 1 ? " " : new_line,
              join(wrap(option_description(option), kWidth - kHelpColumn), new_line));
  }
  out.print("{:<{}}show this help\n\nExamples:\n", "  -h, --help", kHelpColumn);
  for (const Example& example : command.examples) {
    out.print("  # {}\n  {}\n", example.purpose, example.command);
  }
}

}  // namespace amdmem::cli
