#include "completion.h"

#include <absl/strings/str_replace.h>

#include <array>

#include "amdmem/base/text.h"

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
  std::vector<Option> options = command.options;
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
    for (const Option& option : command.options) {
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

// For bash and zsh. Sets cmd, and `workload` to the number of the argument that begins one.
constexpr const char* kScanFunction = R"sh(_amdmem_scan() {
  local word number=0 skip=
  cmd='' workload=0 pending=''
  for word in "$@"; do
    number=$((number + 1))
    if [[ -n $skip ]]; then
      skip='' pending=''
    elif [[ -z $cmd || $cmd == mem && $word == re* || $cmd$number$word == c2c2record ]]; then
      cmd=$word
    elif [[ $cmd$number$word == c2c2report ]]; then
      :
    elif [[ $word == -* && $word != -- ]]; then
      _amdmem_value "$cmd" "$word"
      [[ -n $REPLY ]] && skip=1 pending=$REPLY
    else
      _amdmem_value "$cmd" operand
      if [[ $REPLY == workload ]]; then
        workload=$number
        [[ $word == -- ]] && workload=$((number + 1))
        return
      fi
    fi
  done
}

)sh";

constexpr const char* kBashMain = R"sh(_amdmem_add() {
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@")
}

_amdmem_offer() {
  local kind=${1%% *} choices=${1#* } word=$2 head=
  [[ $kind == list || $kind == pid ]] && [[ $word == *,* ]] && head=${word%,*}, word=${word##*,}
  case $kind in
    choice | list) _amdmem_add -P "$head" -W "$choices" -- "$word" ;;
    pid) _amdmem_add -P "$head" -W "$(cd /proc && echo [0-9]*)" -- "$word" ;;
    directory) _amdmem_add -d -- "$word" ;;
    file) _amdmem_add -f -- "$word" ;;
    workload) _amdmem_add -c -- "$word" ;;
    recording)
      _amdmem_add -f -X '!*.data*' -- "$word"
      ((${#COMPREPLY[@]})) || _amdmem_add -f -- "$word"
      _amdmem_add -d -- "$word"
      ;;
  esac
  case $kind in
    list) compopt -o nospace 2>/dev/null ;;
    directory | file | recording | workload) compopt -o filenames 2>/dev/null ;;
  esac
}

_amdmem() {
  local cmd workload pending REPLY word i
  local -a args=() starts=()
  COMPREPLY=()
  # bash splits --name=value into three words.
  for ((i = 1; i <= COMP_CWORD; i++)); do
    if ((${#args[@]})) && [[ ${args[-1]} == --* && (${COMP_WORDS[i]} == = || ${args[-1]} == *=) ]]; then
      args[-1]+=${COMP_WORDS[i]}
    else
      args+=("${COMP_WORDS[i]}") starts+=("$i")
    fi
  done
  word=${args[-1]}
  _amdmem_scan "${args[@]:0:${#args[@]}-1}"
  if ((workload == ${#args[@]})); then
    _amdmem_offer workload "$word"
  elif ((workload)) && declare -F _command_offset >/dev/null; then
    _command_offset "${starts[workload - 1]}"
  elif ((workload)); then
    _amdmem_offer file "$word"
  elif [[ -n $pending ]]; then
    _amdmem_offer "$pending" "$word"
  elif [[ $word == --*=* ]]; then
    _amdmem_value "$cmd" "${word%%=*}"
    [[ -n $REPLY ]] || _amdmem_value "$cmd" "${word%%=*}="
    _amdmem_offer "$REPLY" "${word#*=}"
  elif [[ $word == -* || -z $cmd || $cmd == mem || $cmd == help ]]; then
    _amdmem_words "$cmd"
    _amdmem_offer "choice $REPLY" "$word"
  else
    _amdmem_value "$cmd" operand
    # Without a word to go by, every program on the PATH would be listed.
    [[ $REPLY != workload || -n $word ]] && _amdmem_offer "$REPLY" "$word"
    [[ $cmd == c2c && ${#args[@]} == 2 ]] && _amdmem_offer 'choice record report' "$word"
  fi
  return 0
}

complete -F _amdmem amdmem
)sh";

constexpr const char* kZshMain = R"sh(_amdmem_offer() {
  local -a choices=(${=1})
  case $choices[1] in
    choice) compadd -- $choices[2,-1] ;;
    list) compset -P '*,'; compadd -qS, -- $choices[2,-1] ;;
    pid) compset -P '*,'; compadd -- /proc/<->(N:t) ;;
    directory) _files -/ ;;
    file) _files ;;
    recording) _files -g '*.data*' ;;
    workload) _command_names -e ;;
  esac
}

_amdmem() {
  local cmd workload pending REPLY word=$words[CURRENT]
  local -a reply
  _amdmem_scan "${(@)words[2,CURRENT-1]}"
  if (( workload )); then
    shift $workload words
    (( CURRENT -= workload ))
    _normal
  elif [[ -n $pending ]]; then
    _amdmem_offer $pending
  elif [[ $word == --*=* ]]; then
    _amdmem_value $cmd ${word%%=*}
    [[ -n $REPLY ]] || _amdmem_value $cmd "${word%%=*}="
    compset -P 1 '*='
    _amdmem_offer $REPLY
  elif [[ $word == -* || -z $cmd || $cmd == (mem|help) ]]; then
    _amdmem_words "$cmd"
    _describe amdmem reply
  else
    [[ $cmd == c2c && $CURRENT == 3 ]] && compadd record report
    _amdmem_value $cmd operand
    _amdmem_offer $REPLY
  fi
}

if [[ $funcstack[1] == _amdmem ]]; then
  _amdmem "$@"
else
  compdef _amdmem amdmem
fi
)sh";

constexpr const char* kFishMain = R"sh(function __amdmem_offer --argument-names offer head word
    set -l choices (string split ' ' -- $offer)
    set -l done (string match -r '.*,' -- $word; or echo)
    switch "$choices[1]"
        case choice
            printf '%s\n' $head$choices[2..]
        case list
            printf '%s\n' $head$done$choices[2..]
        case pid
            printf '%s\n' $head$done(__fish_complete_pids)
        case directory
            printf '%s\n' $head(__fish_complete_directories "$word" '')
        case file
            printf '%s\n' $head(__fish_complete_path "$word")
        case recording
            set -l paths (__fish_complete_path "$word")
            set -l likely (string match -e .data -- $paths); and set paths $likely (string match -er '/(\t|$)' -- $paths)
            printf '%s\n' $head$paths
        case workload
            complete -C "$word"
    end
end

function __amdmem_complete
    set -l args (commandline -opc)[2..]
    set -l word (commandline -ct)
    set -l cmd ''
    set -l pending ''
    set -l number 0
    for arg in $args
        set number (math $number + 1)
        if test -n "$pending"
            set pending ''
        else if test -z "$cmd"; or string match -qr '^(mem \d+ re|c2c 2 record$)' -- "$cmd $number $arg"
            set cmd $arg
        else if test "$cmd $number $arg" = 'c2c 2 report'
            continue
        else if string match -qr '^-(?!-$)' -- $arg
            set pending (__amdmem_value $cmd $arg)
        else if string match -q workload -- (__amdmem_value $cmd operand)
            test "$arg" = --; and set number (math $number + 1)
            complete -C (string join -- ' ' (string escape -- $args[$number..]) "$word")
            return
        end
    end
    if test -n "$pending"
        __amdmem_offer $pending '' "$word"
    else if set -l parts (string match -r '^(--[^=]+)=(.*)' -- "$word")
        set -l offer (__amdmem_value $cmd $parts[2]) (__amdmem_value $cmd $parts[2]=)
        __amdmem_offer "$offer" $parts[2]= "$parts[3]"
    else if string match -q -- '-*' "$word"; or contains -- "$cmd" '' mem help
        __amdmem_words "$cmd"
    else
        test "$cmd $number" = 'c2c 1'; and printf '%s\n' record report
        set -l offer (__amdmem_value $cmd operand)
        __amdmem_offer "$offer" '' "$word"
    end
end

complete -c amdmem -f -a '(__amdmem_complete)'
)sh";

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
