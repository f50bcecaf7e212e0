#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <type_traits>
#include "amdmem/base/diagnostics.h"
#include "amdmem/base/output.h"
#include "amdmem/cli/options.h"

// One Command, with the fields of its Arguments, drives parsing, --help, the man page and shell
// completion.
namespace amdmem::cli {

enum ExitStatus : int {
  kSuccess = 0,
  kFailure = 1,
  kBadUsage = 2,
  kGateTripped = 3,
  kGateUndecided = 4
};

struct Console {
  Output& out;               // standard output, flushed after the command returns
  Diagnostics& diagnostics;  // standard error
};

struct Example {
  std::string purpose, command;
};

// What a command does, and with which options. Made by action().
struct Action {
  std::unique_ptr<Arguments> (*blank_arguments)() = nullptr;
  int (*run)(Arguments&, Console&) = nullptr;
};

template <class Own>
std::remove_const_t<Own> arguments_taken_by(int (*)(Own&, Console&));

// `kRun` takes the command's own kind of Arguments and the Console, and returns the exit status.
template <auto kRun>
Action action() {
  using Own = decltype(arguments_taken_by(kRun));
  return {[]() -> std::unique_ptr<Arguments> { return std::make_unique<Own>(); },
          [](Arguments& arguments, Console& console) {
            return kRun(static_cast<Own&>(arguments), console);
          }};
}

struct Command {
  std::string name;
  std::string summary;      // one line, lower case, no full stop
  std::string operands;     // for the usage line, such as "BEFORE AFTER" or "[--] CMD..."
  std::string description;  // plain paragraphs, parted by a blank line
  std::vector<Example> examples;
  // Everything from "--", or from the first word that is no option, is a command to run.
  bool takes_workload = false;
  size_t min_operands = 0, max_operands = 0;
  Completion operand_completion = Completion::kNothing;
  std::vector<std::string> operand_choices;
  Action action;

  [[nodiscard]] std::vector<Option> options() const;
};

// Every command, in the order of --help.
const std::vector<Command>& commands();
const Command* find_command(std::string_view name);

// `words` follow the command's name. Throws UsageError, naming any unknown option.
std::unique_ptr<Arguments> parse_arguments(const Command& command,
                                           const std::vector<std::string>& words);

// The whole program; returns the exit status.
int run(const std::vector<std::string>& command_line);

}  // namespace amdmem::cli
