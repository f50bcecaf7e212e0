#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "amdmem/base/error.h"
#include "amdmem/base/text.h"
#include "amdmem/cli/command.h"

namespace amdmem::cli {
namespace {

std::string help_hint(const Command& command) {
  return fmt::format("see amdmem {} --help", command.name);
}

using WordList = std::vector<std::string>;

bool looks_like_option(const std::string& word) { return word.size() > 1 && word[0] == '-'; }

// The option that `word` ends with, if that option takes a value and the word holds none.
const Option* awaiting_value(const std::vector<Option>& options, const std::string& word) {
  const auto with_value = [&](const auto& matches) -> const Option* {
    for (const Option& option : options) {
      if (!option.value.empty() && matches(option)) return &option;
    }
    return nullptr;
  };
  if (word.starts_with("--")) {
    const std::string name = word.substr(2);
    return with_value([&](const Option& option) {
      return option.name == name ||
             std::count(option.aliases.begin(), option.aliases.end(), name) > 0;
    });
  }
  for (size_t at = 1; at < word.size(); ++at) {
    const Option* found =
        with_value([&](const Option& option) { return option.letter == word[at]; });
    if (found != nullptr) return at + 1 == word.size() ? found : nullptr;
  }
  return nullptr;
}

// CLI11 gives an option the next word, whatever it is. In perf's syntax `--name=` has an empty
// value, and so has a bare option whose value may be left out, unless a choice follows (`-g none`).
WordList with_empty_values_spelled_out(const Command& command, WordList words) {
  const std::vector<Option> options = command.options();
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    if (!looks_like_option(*word)) {
      if (command.takes_workload) break;
      continue;
    }
    const bool ends_at_equals = word->starts_with("--") && word->find('=') == word->size() - 1;
    const Option* option = awaiting_value(options, word->substr(0, word->size() - ends_at_equals));
    if (option == nullptr) continue;
    const bool is_last = ++word == words.end();
    const bool choice_follows =
        !is_last && std::count(option->choices.begin(), option->choices.end(),
                               word->substr(0, word->find(','))) > 0;
    if (ends_at_equals || (option->value_optional && !choice_follows)) {
      word = words.insert(word, "");
    } else if (is_last) {
      throw UsageError(fmt::format("--{} needs a value ({})", option->name, option->value),
                       help_hint(command));
    }
  }
  return words;
}

CLI::Option* declare(CLI::App& app, const Option& option) {
  std::string names = "--" + option.name;
  for (const std::string& alias : option.aliases) names += ",--" + alias;
  if (option.letter != 0) names += std::string(",-") + option.letter;
  CLI::Option* declared = option.value.empty() ? app.add_flag(names) : app.add_option(names);
  declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)->allow_extra_args(false);
  if (option.completion == Completion::kChoice) {
    WordList choices = option.choices;
    if (option.value_optional) choices.emplace_back();
    declared->check(CLI::IsMember(choices));
  }
  return declared;
}

// What CLI11 leaves over is unknown options, operands or the workload, and the "--" before them.
void take_rest(const Command& command, const WordList& rest, Arguments& arguments) {
  bool options_ended = false;
  for (const std::string& word : rest) {
    if (options_ended || !looks_like_option(word)) {
      (command.takes_workload ? arguments.workload : arguments.operands).push_back(word);
      options_ended = options_ended || command.takes_workload;
    } else if (word == "--") {
      options_ended = true;
    } else {
      throw UsageError(fmt::format("amdmem {} has no option {}", command.name,
                                   word.substr(0, word[1] == '-' ? word.find('=') : 2)),
                       help_hint(command));
    }
  }
}

void check_operand_count(const Command& command, const std::vector<std::string>& operands) {
  if (operands.size() > command.max_operands) {
    throw UsageError(fmt::format("unexpected argument '{}'", operands[command.max_operands]),
                     help_hint(command));
  }
  if (operands.size() < command.min_operands) {
    throw UsageError(fmt::format("amdmem {} needs {}", command.name, command.operands),
                     help_hint(command));
  }
}

}  // namespace

std::unique_ptr<Arguments> parse_arguments(const Command& command, const WordList& words) {
  std::unique_ptr<Arguments> arguments = command.action.blank_arguments();
  CLI::App app;
  app.set_help_flag();
  app.allow_extras()->prefix_command(command.takes_workload);
  const CLI::Option* help = declare(app, {.name = "help", .letter = 'h'});
  std::vector<std::pair<Field*, const CLI::Option*>> declared;
  for (Field* field : arguments->fields) declared.emplace_back(field, declare(app, field->option));

  WordList reversed = with_empty_values_spelled_out(command, words);
  std::reverse(reversed.begin(), reversed.end());
  try {
    app.parse(reversed);
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what(), help_hint(command));
  }
  take_rest(command, app.remaining(), *arguments);
  arguments->wants_help = help->count() > 0;
  if (arguments->wants_help) return arguments;

  check_operand_count(command, arguments->operands);
  for (const auto& [field, parsed] : declared) {
    for (const std::string& value : parsed->results()) {
      if (field->option.value.empty() && value != "true") {
        throw UsageError(fmt::format("--{} takes no value", field->option.name),
                         help_hint(command));
      }
      field->take(value);
    }
  }
  return arguments;
}

}  // namespace amdmem::cli
