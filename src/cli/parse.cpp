#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "amdmem/base/error.h"
#include "amdmem/base/text.h"
#include "amdmem/cli/command.h"

namespace amdmem::cli {
namespace {

std::string help_hint(const Command& command) {
  return fmt::format("see amdmem {} --help", command.name);
}

// CLI11 reads `--` differently from version to version, and cannot tell where a workload begins.
// So the table sorts the words first, and CLI11 gets only options, each with its value.
class WordSorter {
 public:
  WordSorter(const Command& command, const std::vector<std::string>& words)
      : command_(command), words_(words) {}

  std::vector<std::string> take_options(Arguments& arguments) {
    auto& rest = command_.takes_workload ? arguments.workload : arguments.operands;
    bool options_ended = false;
    while (next_ < words_.size()) {
      const std::string& word = words_[next_++];
      if (options_ended || word.size() < 2 || word[0] != '-') {
        rest.push_back(word);
        options_ended = options_ended || command_.takes_workload;
      } else if (word == "--") {
        options_ended = true;
      } else if (word[1] == '-') {
        take_long(word);
      } else {
        take_short(word);
      }
    }
    return std::move(options_);
  }

 private:
  template <class Matches>
  const Option& find(const std::string& spelling, Matches matches) const {
    const auto found = std::find_if(command_.options.begin(), command_.options.end(), matches);
    if (found == command_.options.end()) {
      throw UsageError(fmt::format("amdmem {} has no option {}", command_.name, spelling),
                       help_hint(command_));
    }
    return *found;
  }

  void take_long(const std::string& word) {
    const size_t equals = word.find('=');
    const std::string name = word.substr(2, equals - 2);
    const Option& option = find("--" + name, [&](const Option& candidate) {
      return candidate.name == name ||
             std::count(candidate.aliases.begin(), candidate.aliases.end(), name) > 0;
    });
    if (equals == std::string::npos) return add(option, std::nullopt);
    if (option.value.empty()) {
      throw UsageError(fmt::format("--{} takes no value", name), help_hint(command_));
    }
    add(option, word.substr(equals + 1));
  }

  void take_short(const std::string& word) {
    for (size_t at = 1; at < word.size(); ++at) {
      const Option& option = find(fmt::format("-{}", word[at]), [&](const Option& candidate) {
        return candidate.letter == word[at];
      });
      if (!option.value.empty() && at + 1 < word.size()) return add(option, word.substr(at + 1));
      add(option, std::nullopt);
    }
  }

  void add(const Option& option, std::optional<std::string> value) {
    if (!value && option.needs_value()) {
      if (next_ == words_.size()) {
        throw UsageError(fmt::format("--{} needs a value ({})", option.name, option.value),
                         help_hint(command_));
      }
      value = words_[next_++];
    }
    if (!value && option.value_optional && next_ < words_.size()) {
      // As in perf's `-g none`, the next word is the value if it starts with one of the choices.
      const std::string first = words_[next_].substr(0, words_[next_].find(','));
      if (std::count(option.choices.begin(), option.choices.end(), first) > 0)
        value = words_[next_++];
    }
    options_.push_back("--" + option.name);
    if (!option.value.empty()) options_.push_back(value.value_or(""));
  }

  const Command& command_;
  const std::vector<std::string>& words_;
  size_t next_ = 0;
  std::vector<std::string> options_;
};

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

Arguments parse_arguments(const Command& command, const std::vector<std::string>& words) {
  Arguments arguments;
  std::vector<std::string> option_words = WordSorter(command, words).take_options(arguments);
  check_operand_count(command, arguments.operands);

  CLI::App app;
  app.set_help_flag();
  for (const Option& option : command.options) {
    const std::string spelling = "--" + option.name;
    CLI::Option* added = option.value.empty() ? app.add_flag(spelling) : app.add_option(spelling);
    added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)->allow_extra_args(false);
    if (option.completion != Completion::kChoice) continue;
    std::vector<std::string> choices = option.choices;
    if (option.value_optional) choices.emplace_back();
    added->check(CLI::IsMember(choices));
  }
  std::reverse(option_words.begin(), option_words.end());
  try {
    app.parse(option_words);
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what(), help_hint(command));
  }
  for (const Option& option : command.options) {
    const CLI::Option* parsed = app.get_option("--" + option.name);
    if (parsed->count() == 0) continue;
    arguments.options[option.name] =
        option.value.empty() ? std::vector<std::string>(parsed->count()) : parsed->results();
  }
  return arguments;
}

}  // namespace amdmem::cli
