#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "amdmem/base/diagnostics.h"
#include "amdmem/base/output.h"

// One table per command drives parsing, --help, the man page and shell completion.
namespace amdmem::cli {

enum ExitStatus : int { kSuccess = 0, kFailure = 1, kBadUsage = 2, kGateTripped = 3 };

// What the shell offers for a value.
enum class Completion {
  kNothing,
  kFile,
  kRecording,
  kDirectory,
  kPid,
  kChoice,      // one of `choices`; the parser refuses anything else
  kChoiceList,  // several of `choices`, comma-separated; the command checks them
};

struct Option {
  std::string name;   // long name, without dashes
  char letter = 0;    // short name
  std::string value;  // placeholder such as "FILE"; empty for a flag
  std::string help;
  Completion completion = Completion::kNothing;
  std::vector<std::string> choices;
  bool value_optional = false;       // given only as --name=VALUE
  std::vector<std::string> aliases;  // more long names

  [[nodiscard]] bool needs_value() const { return !value.empty() && !value_optional; }
};

// A parsed command line. Options go by their long names; a bad value throws UsageError.
struct Arguments {
  std::map<std::string, std::vector<std::string>, std::less<>> options;  // "" for each bare flag
  std::vector<std::string> operands;
  std::vector<std::string> workload;
  std::vector<std::string> command_line;  // as typed, from argv[0]

  [[nodiscard]] bool has(std::string_view name) const { return options.contains(name); }
  [[nodiscard]] std::vector<std::string> all(std::string_view name) const;
  // These take the last value given.
  [[nodiscard]] std::optional<std::string> text(std::string_view name) const;
  [[nodiscard]] std::optional<uint64_t> integer(std::string_view name, uint64_t min = 0,
                                                uint64_t max = UINT64_MAX) const;
  [[nodiscard]] std::optional<double> decimal(std::string_view name) const;  // not negative
  // Every value given, split at commas.
  [[nodiscard]] std::vector<std::string> list(std::string_view name) const;
};

struct Console {
  Output& out;               // standard output, flushed after the command returns
  Diagnostics& diagnostics;  // standard error
};

struct Example {
  std::string purpose, command;
};

struct Command {
  std::string name;
  std::string summary;      // one line, lower case, no full stop
  std::string operands;     // for the usage line, such as "BEFORE AFTER" or "[--] CMD..."
  std::string description;  // plain paragraphs, parted by a blank line
  std::vector<Option> options;
  std::vector<Example> examples;
  // Everything from "--", or from the first word that is no option, is a command to run.
  bool takes_workload = false;
  size_t min_operands = 0, max_operands = 0;
  Completion operand_completion = Completion::kNothing;
  std::vector<std::string> operand_choices;
  int (*run)(const Arguments&, Console&) = nullptr;
};

// Every command, in the order of --help.
const std::vector<Command>& commands();
const Command* find_command(std::string_view name);

// `words` follow the command's name. Throws UsageError, naming any unknown option.
Arguments parse_arguments(const Command& command, const std::vector<std::string>& words);

// The whole program; returns the exit status.
int run(const std::vector<std::string>& command_line);

}  // namespace amdmem::cli
