# shellcheck shell=bash
# Made by `amdmem completion` from its option tables.

_amdmem_words() {
  case $1 in
    '' | help) REPLY='mem --help --version advise try layout record stat doctor c2c diff report script dump export annotate archive completion' ;;
    mem) REPLY='record report' ;;
    advise) REPLY='--input -i --stdio --json --html --measure --patch --type -t --attach -p --fail-on --min-cost --freq -F --count --all-user --all-kernel --source --heap --no-confirm --ldlat --phys-data --output -o --delay -D --duration --mmap-pages -m --no-buildid-cache --time --cpu -C --pid --tid --comms --comm --cgroup --cgroups --dsos --dso --symbols --symbol --force -f --jobs --vmlinux -k --kallsyms --symfs --buildid-dir --help -h' ;;
    try) REPLY='--build --diff --env --huge-pages --one-l3 --rate --elapsed --check --budget --timeout --json --help -h' ;;
    layout) REPLY='--input -i --stdio --json --html --show-all --type -t --time --cpu -C --pid --tid --comms --comm -c --cgroup --cgroups --dsos --dso -d --symbols --symbol -S --force -f --jobs --vmlinux -k --kallsyms --symfs --buildid-dir --help -h' ;;
    record) REPLY='--type -t --freq -F --count -c --all-user --all-kernel --source --heap --no-confirm --call-graph --fp-call-graph -g --branch-any -b --branch-filter -j --event -e --ldlat --l3-miss-only --count-ops --phys-data --data-page-size --code-page-size --raw --raw-samples -R --all-cgroups --pid -p --tid --all-cpus -a --cpu -C --cgroup -G --output -o --delay -D --duration --compression-level -z --max-size --overwrite --switch-output --mmap-pages -m --dry-run --quiet -q --verbose -v --data -d --weight -W --sample-cpu --timestamp -T --period -P --no-buildid-cache -N --help -h' ;;
    stat) REPLY='--event -e --detailed -d --repeat -r --field-separator -x --json -j --output -o --no-scale --duration --pid -p --tid -t --all-cpus -a --cpu -C --cgroup -G --help -h' ;;
    doctor) REPLY='--json --self-test --source --keep --workload --help -h' ;;
    c2c) REPLY='--input -i --stdio --json --html --measure --patch --matrix --function --all-lines --show-all --perf-style --stats --display -d --coalesce -c --node-info -N --call-graph -g --full-symbols --no-source --type -t --cacheline-size --double-cl --fail-on --min-cost --freq -F --count --all-user --all-kernel --source --heap --no-confirm --ldlat --phys-data --output -o --delay -D --duration --mmap-pages -m --no-buildid-cache --time --cpu -C --pid --tid --comms --comm --cgroup --cgroups --dsos --dso --symbols --symbol --force -f --jobs --vmlinux -k --kallsyms --symfs --buildid-dir --help -h' ;;
    diff) REPLY='--json --stdio --sort -s --fail-on --min-cost --cacheline-size --double-cl --force -f --jobs --vmlinux -k --kallsyms --symfs --buildid-dir --help -h' ;;
    report) REPLY='--input -i --sort -s --fields -F --type -t --phys-data -p --data-page-size --type-profile -T --branch-stack -b --no-branch-stack --mem-mode --histogram --latency --call-graph -g --inverted -G --max-stack --inline --no-children --percent-limit --percentage --hide-unresolved -U --time-quantum --cacheline-size --show-nr-samples -n --show-total-period --show-cpu-utilization --field-separator -x --verbose -v --quiet -q --stdio --tui --json --html --header --header-only --stats --dump-raw-trace -D --dump-raw-samples --time --cpu -C --pid --tid --comms --comm -c --cgroup --cgroups --dsos --dso -d --symbols --symbol -S --force -f --jobs --vmlinux -k --kallsyms --symfs --buildid-dir --help -h' ;;
    script) REPLY='--input -i --fields -F --type --ns --hide-call-graph -G --max-stack --no-inline --full-source-path --header --header-only --time --cpu -C --pid --tid --comms --comm -c --cgroup --cgroups --dsos --dso -d --symbols --symbol -S --force -f --jobs --vmlinux -k --kallsyms --symfs --buildid-dir --help -h' ;;
    dump) REPLY='--input -i --force -f --verbose -v --help -h' ;;
    export) REPLY='--input -i --format --output -o --count --types --type -t --time --cpu -C --pid --tid --comms --comm -c --cgroup --cgroups --dsos --dso -d --symbols --symbol -S --force -f --jobs --vmlinux -k --kallsyms --symfs --buildid-dir --help -h' ;;
    annotate) REPLY='--input -i --function -s --stdio --stdio2 --json --prefix --prefix-strip --type -t --time --cpu -C --pid --tid --comms --comm -c --cgroup --cgroups --dsos --dso -d --symbols --symbol -S --force -f --jobs --vmlinux -k --kallsyms --symfs --buildid-dir --help -h' ;;
    archive) REPLY='--input -i --output -o --force -f --jobs --vmlinux -k --kallsyms --symfs --buildid-dir --help -h' ;;
    completion) REPLY='--help -h' ;;
    *) REPLY= ;;
  esac
}

_amdmem_value() {
  case "$1 $2" in
    'advise --input' | 'advise -i') REPLY='recording' ;;
    'advise --html') REPLY='file' ;;
    'advise --type' | 'advise -t') REPLY='list load store' ;;
    'advise --attach' | 'advise -p') REPLY='pid' ;;
    'advise --fail-on') REPLY='choice false-sharing true-sharing contention sparse-struct padded-struct strided set-conflict random-access scattered-objects pointer-chasing split-access remote-memory tlb any' ;;
    'advise --min-cost') REPLY='nothing' ;;
    'advise --freq' | 'advise -F') REPLY='nothing' ;;
    'advise --count') REPLY='nothing' ;;
    'advise --source') REPLY='choice auto ibs software' ;;
    'advise --ldlat') REPLY='nothing' ;;
    'advise --output' | 'advise -o') REPLY='file' ;;
    'advise --delay' | 'advise -D') REPLY='nothing' ;;
    'advise --duration') REPLY='nothing' ;;
    'advise --mmap-pages' | 'advise -m') REPLY='nothing' ;;
    'advise --time') REPLY='nothing' ;;
    'advise --cpu' | 'advise -C') REPLY='nothing' ;;
    'advise --pid') REPLY='pid' ;;
    'advise --tid') REPLY='pid' ;;
    'advise --comms' | 'advise --comm') REPLY='nothing' ;;
    'advise --cgroup' | 'advise --cgroups') REPLY='nothing' ;;
    'advise --dsos' | 'advise --dso') REPLY='nothing' ;;
    'advise --symbols' | 'advise --symbol') REPLY='nothing' ;;
    'advise --jobs') REPLY='nothing' ;;
    'advise --vmlinux' | 'advise -k') REPLY='file' ;;
    'advise --kallsyms') REPLY='file' ;;
    'advise --symfs') REPLY='directory' ;;
    'advise --buildid-dir') REPLY='directory' ;;
    'advise operand') REPLY='workload' ;;
    'try --build') REPLY='nothing' ;;
    'try --diff') REPLY='file' ;;
    'try --env') REPLY='nothing' ;;
    'try --rate') REPLY='nothing' ;;
    'try --elapsed') REPLY='nothing' ;;
    'try --check') REPLY='nothing' ;;
    'try --budget') REPLY='nothing' ;;
    'try --timeout') REPLY='nothing' ;;
    'try operand') REPLY='workload' ;;
    'layout --input' | 'layout -i') REPLY='recording' ;;
    'layout --html') REPLY='file' ;;
    'layout --type' | 'layout -t') REPLY='list load store' ;;
    'layout --time') REPLY='nothing' ;;
    'layout --cpu' | 'layout -C') REPLY='nothing' ;;
    'layout --pid') REPLY='pid' ;;
    'layout --tid') REPLY='pid' ;;
    'layout --comms' | 'layout --comm' | 'layout -c') REPLY='nothing' ;;
    'layout --cgroup' | 'layout --cgroups') REPLY='nothing' ;;
    'layout --dsos' | 'layout --dso' | 'layout -d') REPLY='nothing' ;;
    'layout --symbols' | 'layout --symbol' | 'layout -S') REPLY='nothing' ;;
    'layout --jobs') REPLY='nothing' ;;
    'layout --vmlinux' | 'layout -k') REPLY='file' ;;
    'layout --kallsyms') REPLY='file' ;;
    'layout --symfs') REPLY='directory' ;;
    'layout --buildid-dir') REPLY='directory' ;;
    'layout operand') REPLY='nothing' ;;
    'record --type' | 'record -t') REPLY='list load store' ;;
    'record --freq' | 'record -F') REPLY='nothing' ;;
    'record --count' | 'record -c') REPLY='nothing' ;;
    'record --source') REPLY='choice auto ibs software' ;;
    'record --call-graph') REPLY='list fp dwarf none' ;;
    'record --branch-filter' | 'record -j') REPLY='list u k hv any any_call any_ret ind_call abort_tx in_tx no_tx cond stack ind_jmp call no_flags no_cycles save_type hw_index priv counter' ;;
    'record --event' | 'record -e') REPLY='nothing' ;;
    'record --ldlat') REPLY='nothing' ;;
    'record --pid' | 'record -p') REPLY='pid' ;;
    'record --tid') REPLY='pid' ;;
    'record --cpu' | 'record -C') REPLY='nothing' ;;
    'record --cgroup' | 'record -G') REPLY='nothing' ;;
    'record --output' | 'record -o') REPLY='file' ;;
    'record --delay' | 'record -D') REPLY='nothing' ;;
    'record --duration') REPLY='nothing' ;;
    'record --compression-level=' | 'record -z=') REPLY='nothing' ;;
    'record --max-size') REPLY='nothing' ;;
    'record --switch-output=') REPLY='nothing' ;;
    'record --mmap-pages' | 'record -m') REPLY='nothing' ;;
    'record operand') REPLY='workload' ;;
    'stat --event' | 'stat -e') REPLY='list task-clock cpu-clock context-switches cpu-migrations page-faults minor-faults major-faults alignment-faults emulation-faults cycles instructions cache-references cache-misses branches branch-misses bus-cycles ref-cycles stalled-cycles-frontend stalled-cycles-backend' ;;
    'stat --repeat' | 'stat -r') REPLY='nothing' ;;
    'stat --field-separator' | 'stat -x') REPLY='nothing' ;;
    'stat --output' | 'stat -o') REPLY='file' ;;
    'stat --duration') REPLY='nothing' ;;
    'stat --pid' | 'stat -p') REPLY='pid' ;;
    'stat --tid' | 'stat -t') REPLY='pid' ;;
    'stat --cpu' | 'stat -C') REPLY='nothing' ;;
    'stat --cgroup' | 'stat -G') REPLY='nothing' ;;
    'stat operand') REPLY='workload' ;;
    'doctor --source') REPLY='choice ibs software' ;;
    'doctor --keep') REPLY='directory' ;;
    'doctor --workload') REPLY='choice loads stores mixed false-sharing true-sharing padded walk' ;;
    'doctor operand') REPLY='nothing' ;;
    'c2c --input' | 'c2c -i') REPLY='recording' ;;
    'c2c --html') REPLY='file' ;;
    'c2c --display' | 'c2c -d') REPLY='choice tot lcl rmt peer' ;;
    'c2c --coalesce' | 'c2c -c') REPLY='list pid tid iaddr dso' ;;
    'c2c --call-graph=' | 'c2c -g=') REPLY='choice fp dwarf graph none' ;;
    'c2c --type' | 'c2c -t') REPLY='list load store' ;;
    'c2c --cacheline-size') REPLY='choice 32 64 128' ;;
    'c2c --fail-on') REPLY='choice false-sharing true-sharing contention any' ;;
    'c2c --min-cost') REPLY='nothing' ;;
    'c2c --freq' | 'c2c -F') REPLY='nothing' ;;
    'c2c --count') REPLY='nothing' ;;
    'c2c --source') REPLY='choice auto ibs software' ;;
    'c2c --ldlat') REPLY='nothing' ;;
    'c2c --output' | 'c2c -o') REPLY='file' ;;
    'c2c --delay' | 'c2c -D') REPLY='nothing' ;;
    'c2c --duration') REPLY='nothing' ;;
    'c2c --mmap-pages' | 'c2c -m') REPLY='nothing' ;;
    'c2c --time') REPLY='nothing' ;;
    'c2c --cpu' | 'c2c -C') REPLY='nothing' ;;
    'c2c --pid') REPLY='pid' ;;
    'c2c --tid') REPLY='pid' ;;
    'c2c --comms' | 'c2c --comm') REPLY='nothing' ;;
    'c2c --cgroup' | 'c2c --cgroups') REPLY='nothing' ;;
    'c2c --dsos' | 'c2c --dso') REPLY='nothing' ;;
    'c2c --symbols' | 'c2c --symbol') REPLY='nothing' ;;
    'c2c --jobs') REPLY='nothing' ;;
    'c2c --vmlinux' | 'c2c -k') REPLY='file' ;;
    'c2c --kallsyms') REPLY='file' ;;
    'c2c --symfs') REPLY='directory' ;;
    'c2c --buildid-dir') REPLY='directory' ;;
    'c2c operand') REPLY='workload' ;;
    'diff --sort' | 'diff -s') REPLY='list dso symbol symoff function srcline srcfile addr type typeoff typecln alloc symbol_daddr symbol_iaddr dso_daddr dcacheline dso_from dso_to symbol_from symbol_to srcline_from srcline_to addr_from addr_to pid comm cpu socket cgroup time tid tgid node local_weight weight local_ins_lat ins_lat local_p_stage_cyc p_stage_cyc local_retire_lat retire_lat mem snoop tlb locked blocked op phys_daddr data_page_size code_page_size data_node mispredict speculation branch_type in_tx abort cycles' ;;
    'diff --fail-on') REPLY='choice false-sharing true-sharing contention sparse-struct padded-struct strided set-conflict random-access scattered-objects pointer-chasing split-access remote-memory tlb any' ;;
    'diff --min-cost') REPLY='nothing' ;;
    'diff --cacheline-size') REPLY='choice 32 64 128' ;;
    'diff --jobs') REPLY='nothing' ;;
    'diff --vmlinux' | 'diff -k') REPLY='file' ;;
    'diff --kallsyms') REPLY='file' ;;
    'diff --symfs') REPLY='directory' ;;
    'diff --buildid-dir') REPLY='directory' ;;
    'diff operand') REPLY='recording' ;;
    'report --input' | 'report -i') REPLY='recording' ;;
    'report --sort' | 'report -s') REPLY='list dso symbol symoff function srcline srcfile addr type typeoff typecln alloc symbol_daddr symbol_iaddr dso_daddr dcacheline dso_from dso_to symbol_from symbol_to srcline_from srcline_to addr_from addr_to pid comm cpu socket cgroup time tid tgid node local_weight weight local_ins_lat ins_lat local_p_stage_cyc p_stage_cyc local_retire_lat retire_lat mem snoop tlb locked blocked op phys_daddr data_page_size code_page_size data_node mispredict speculation branch_type in_tx abort cycles' ;;
    'report --fields' | 'report -F') REPLY='list overhead sample period overhead_sys overhead_us weight1 weight2 weight3 dso symbol symoff function srcline srcfile addr type typeoff typecln alloc symbol_daddr symbol_iaddr dso_daddr dcacheline dso_from dso_to symbol_from symbol_to srcline_from srcline_to addr_from addr_to pid comm cpu socket cgroup time tid tgid node local_weight weight local_ins_lat ins_lat local_p_stage_cyc p_stage_cyc local_retire_lat retire_lat mem snoop tlb locked blocked op phys_daddr data_page_size code_page_size data_node mispredict speculation branch_type in_tx abort cycles' ;;
    'report --type' | 'report -t') REPLY='list load store' ;;
    'report --call-graph=' | 'report -g=') REPLY='list graph fractal flat folded none caller callee function srcline' ;;
    'report --max-stack') REPLY='nothing' ;;
    'report --percent-limit') REPLY='nothing' ;;
    'report --percentage') REPLY='choice absolute relative' ;;
    'report --time-quantum') REPLY='nothing' ;;
    'report --cacheline-size') REPLY='choice 32 64 128 256' ;;
    'report --field-separator' | 'report -x') REPLY='nothing' ;;
    'report --html') REPLY='file' ;;
    'report --time') REPLY='nothing' ;;
    'report --cpu' | 'report -C') REPLY='nothing' ;;
    'report --pid') REPLY='pid' ;;
    'report --tid') REPLY='pid' ;;
    'report --comms' | 'report --comm' | 'report -c') REPLY='nothing' ;;
    'report --cgroup' | 'report --cgroups') REPLY='nothing' ;;
    'report --dsos' | 'report --dso' | 'report -d') REPLY='nothing' ;;
    'report --symbols' | 'report --symbol' | 'report -S') REPLY='nothing' ;;
    'report --jobs') REPLY='nothing' ;;
    'report --vmlinux' | 'report -k') REPLY='file' ;;
    'report --kallsyms') REPLY='file' ;;
    'report --symfs') REPLY='directory' ;;
    'report --buildid-dir') REPLY='directory' ;;
    'report operand') REPLY='nothing' ;;
    'script --input' | 'script -i') REPLY='recording' ;;
    'script --fields' | 'script -F') REPLY='list comm pid tid cpu misc time period event addr data_src weight ins_lat retire_lat cgroup ip sym symoff dso dsoff srcline iregs uregs brstack brstacksym brstackoff phys_addr data_page_size code_page_size' ;;
    'script --type') REPLY='list load store' ;;
    'script --max-stack') REPLY='nothing' ;;
    'script --time') REPLY='nothing' ;;
    'script --cpu' | 'script -C') REPLY='nothing' ;;
    'script --pid') REPLY='pid' ;;
    'script --tid') REPLY='pid' ;;
    'script --comms' | 'script --comm' | 'script -c') REPLY='nothing' ;;
    'script --cgroup' | 'script --cgroups') REPLY='nothing' ;;
    'script --dsos' | 'script --dso' | 'script -d') REPLY='nothing' ;;
    'script --symbols' | 'script --symbol' | 'script -S') REPLY='nothing' ;;
    'script --jobs') REPLY='nothing' ;;
    'script --vmlinux' | 'script -k') REPLY='file' ;;
    'script --kallsyms') REPLY='file' ;;
    'script --symfs') REPLY='directory' ;;
    'script --buildid-dir') REPLY='directory' ;;
    'script operand') REPLY='nothing' ;;
    'dump --input' | 'dump -i') REPLY='recording' ;;
    'dump operand') REPLY='nothing' ;;
    'export --input' | 'export -i') REPLY='recording' ;;
    'export --format') REPLY='choice pprof folded csv' ;;
    'export --output' | 'export -o') REPLY='file' ;;
    'export --count') REPLY='choice samples weight' ;;
    'export --type' | 'export -t') REPLY='list load store' ;;
    'export --time') REPLY='nothing' ;;
    'export --cpu' | 'export -C') REPLY='nothing' ;;
    'export --pid') REPLY='pid' ;;
    'export --tid') REPLY='pid' ;;
    'export --comms' | 'export --comm' | 'export -c') REPLY='nothing' ;;
    'export --cgroup' | 'export --cgroups') REPLY='nothing' ;;
    'export --dsos' | 'export --dso' | 'export -d') REPLY='nothing' ;;
    'export --symbols' | 'export --symbol' | 'export -S') REPLY='nothing' ;;
    'export --jobs') REPLY='nothing' ;;
    'export --vmlinux' | 'export -k') REPLY='file' ;;
    'export --kallsyms') REPLY='file' ;;
    'export --symfs') REPLY='directory' ;;
    'export --buildid-dir') REPLY='directory' ;;
    'export operand') REPLY='nothing' ;;
    'annotate --input' | 'annotate -i') REPLY='recording' ;;
    'annotate --function' | 'annotate -s') REPLY='nothing' ;;
    'annotate --prefix') REPLY='directory' ;;
    'annotate --prefix-strip') REPLY='nothing' ;;
    'annotate --type' | 'annotate -t') REPLY='list load store' ;;
    'annotate --time') REPLY='nothing' ;;
    'annotate --cpu' | 'annotate -C') REPLY='nothing' ;;
    'annotate --pid') REPLY='pid' ;;
    'annotate --tid') REPLY='pid' ;;
    'annotate --comms' | 'annotate --comm' | 'annotate -c') REPLY='nothing' ;;
    'annotate --cgroup' | 'annotate --cgroups') REPLY='nothing' ;;
    'annotate --dsos' | 'annotate --dso' | 'annotate -d') REPLY='nothing' ;;
    'annotate --symbols' | 'annotate --symbol' | 'annotate -S') REPLY='nothing' ;;
    'annotate --jobs') REPLY='nothing' ;;
    'annotate --vmlinux' | 'annotate -k') REPLY='file' ;;
    'annotate --kallsyms') REPLY='file' ;;
    'annotate --symfs') REPLY='directory' ;;
    'annotate --buildid-dir') REPLY='directory' ;;
    'annotate operand') REPLY='nothing' ;;
    'archive --input' | 'archive -i') REPLY='recording' ;;
    'archive --output' | 'archive -o') REPLY='file' ;;
    'archive --jobs') REPLY='nothing' ;;
    'archive --vmlinux' | 'archive -k') REPLY='file' ;;
    'archive --kallsyms') REPLY='file' ;;
    'archive --symfs') REPLY='directory' ;;
    'archive --buildid-dir') REPLY='directory' ;;
    'archive operand') REPLY='recording' ;;
    'completion operand') REPLY='choice bash zsh fish' ;;
    *) REPLY= ;;
  esac
}

_amdmem_scan() {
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

_amdmem_add() {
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
