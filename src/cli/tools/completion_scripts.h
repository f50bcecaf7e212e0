#pragma once

// The parts of the completion scripts that do not come from the option tables.
namespace amdmem::cli {

// For bash and zsh. Sets cmd, and `workload` to the number of the argument that begins one.
inline constexpr const char* kScanFunction = R"sh(_amdmem_scan() {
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

inline constexpr const char* kBashMain = R"sh(_amdmem_add() {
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

inline constexpr const char* kZshMain = R"sh(_amdmem_offer() {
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

inline constexpr const char* kFishMain =
    R"sh(function __amdmem_offer --argument-names offer head word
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

}  // namespace amdmem::cli
