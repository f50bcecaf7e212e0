#include "completion.h"

#include <absl/strings/str_replace.h>

#include <array>

#include "amdmem/base/text.h"
#include "completion_scripts.h"

// The three scripts work alike. Each walks the words so far to find the command, whether the last
// word awaits a value, and whether a workload has begun; the tables say what to offer then.
namespace amdmem::cli {
namespace {

constexpr const char* kNotice = "# Made by `amdmem completion` from its option tables.\n";
constexpr const char* kMemSummary = "record or report, as perf mem spells them";

std::vector<std::string> spellings(const Option& option) {
  std::vector<std::string> words{"--" + option.name};
  for (const std::string& alias : option.aliases) words.push_back("--" + alias);
  if (option.letter != 0) words.push_back({'-', option.letter});
  return words;
}

std::vector<Option> options_of(const Command& command) {
  std::vector<Option> options = command.options();
  options.push_back({.name = "help", .letter = 'h', .help = "show this help"});
  return options;
}

// A word for the kind of value, and then any choices.
std::string offer(Completion completion, const std::vector<std::string>& choices) {
  constexpr std::array kKinds{"nothing", "file", "recording", "directory", "pid", "choice", "list"};
  std::vector<std::string> words{kKinds.at(static_cast<size_t>(completion))};
  words.insert(words.end(), choices.begin(), choices.end());
  return join(words, " ");
}

// What to offer after "COMMAND WORD", or "COMMAND operand", by the words that lead there.
std::vector<std::pair<std::vector<std::string>, std::string>> value_table() {
  std::vector<std::pair<std::vector<std::string>, std::string>> table;
  for (const Command& command : commands()) {
    for (const Option& option : command.options()) {
      if (option.value.empty()) continue;
      std::vector<std::string> keys;
      for (const std::string& word : spellings(option))
        keys.push_back(
            fmt::format("'{} {}{}'", command.name, word, option.value_optional ? "=" : ""));
      table.emplace_back(std::move(keys), offer(option.completion, option.choices));
    }
    table.push_back({{fmt::format("'{} operand'", command.name)},
                     command.takes_workload
                         ? "workload"
                         : offer(command.operand_completion, command.operand_choices)});
  }
  return table;
}

void print_value_function(Output& out) {
  out.write("_amdmem_value() {\n  case \"$1 $2\" in\n");
  for (const auto& [keys, value] : value_table())
    out.print("    {}) REPLY='{}' ;;\n", join(keys, " | "), value);
  out.write("    *) REPLY= ;;\n  esac\n}\n\n");
}

struct Word {
  std::string text, help;
};

// The commands, and each command's options, under the pattern for what has been typed.
std::vector<std::pair<std::vector<std::string>, std::vector<Word>>> word_table() {
  std::vector<std::pair<std::vector<std::string>, std::vector<Word>>> table{
      {{"''", "help"},
       {{"mem", kMemSummary}, {"--help", "list the commands"}, {"--version", "print the version"}}},
      {{"mem"}, {}}};
  for (const Command& command : commands()) {
    table[0].second.push_back({command.name, command.summary});
    if (command.name == "record" || command.name == "report")
      table[1].second.push_back(table[0].second.back());
    table.push_back({{command.name}, {}});
    for (const Option& option : options_of(command))
      for (const std::string& word : spellings(option))
        table.back().second.push_back({word, option.help});
  }
  return table;
}

}  // namespace

void print_bash_completion(Output& out) {
  out.print("# shellcheck shell=bash\n{}\n_amdmem_words() {{\n  case $1 in\n", kNotice);
  for (const auto& [patterns, words] : word_table()) {
    std::vector<std::string> texts;
    for (const Word& word : words) texts.push_back(word.text);
    out.print("    {}) REPLY='{}' ;;\n", join(patterns, " | "), join(texts, " "));
  }
  out.write("    *) REPLY= ;;\n  esac\n}\n\n");
  print_value_function(out);
  out.print("{}{}", kScanFunction, kBashMain);
}

void print_zsh_completion(Output& out) {
  out.print("#compdef amdmem\n{}\n_amdmem_words() {{\n  case $1 in\n", kNotice);
  for (const auto& [patterns, words] : word_table()) {
    out.print("    {}) reply=(\n", join(patterns, " | "));
    for (const Word& word : words)
      out.print("      '{}:{}'\n", word.text, absl::StrReplaceAll(word.help, {{"'", "'\\''"}}));
    out.write("    ) ;;\n");
  }
  out.write("  esac\n}\n\n");
  print_value_function(out);
  out.print("{}{}", kScanFunction, kZshMain);
}

void print_fish_completion(Output& out) {
  out.print("{}\nfunction __amdmem_words\n    switch $argv[1]\n", kNotice);
  for (const auto& [patterns, words] : word_table()) {
    out.print("        case {}\n            printf '%s\\t%s\\n'", join(patterns, " "));
    for (const Word& word : words)
      out.print(" \\\n                {} '{}'", word.text,
                absl::StrReplaceAll(word.help, {{"\\", "\\\\"}, {"'", "\\'"}}));
    out.write("\n");
  }
  out.write("    end\nend\n\nfunction __amdmem_value\n    switch \"$argv\"\n");
  for (const auto& [keys, value] : value_table())
    out.print("        case {}\n            echo {}\n", join(keys, " "), value);
  out.print("    end\nend\n\n{}", kFishMain);
}

}  // namespace amdmem::cli
