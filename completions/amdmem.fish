# Made by `amdmem completion` from its option tables.

function __amdmem_words
    switch $argv[1]
        case '' help
            printf '%s\t%s\n' \
                mem 'record or report, as perf mem spells them' \
                --help 'list the commands' \
                --version 'print the version' \
                advise 'say what is worth changing in a program\'s data layout, worst first' \
                try 'prove a change by experiment: build it in a copy, check it and time it' \
                layout 'show the hottest types\' members, with the loads and stores of each' \
                record 'sample loads and stores into perf.data' \
                stat 'count events, and show their ratios' \
                doctor 'say what this machine can sample, and how to get more' \
                c2c 'say which cache lines threads fight over, and what to change' \
                diff 'compare two recordings: what was fixed, what is new' \
                report 'rank samples by code, data, memory level and more' \
                script 'print samples one to a line, in time order' \
                dump 'decode every record of a recording' \
                export 'write samples as pprof, folded stacks or CSV' \
                annotate 'show a function\'s source and instructions, with samples and fields' \
                archive 'pack a recording with its binaries, for analysis elsewhere' \
                completion 'print the tab completion script for bash, zsh or fish'
        case mem
            printf '%s\t%s\n' \
                record 'sample loads and stores into perf.data' \
                report 'rank samples by code, data, memory level and more'
        case advise
            printf '%s\t%s\n' \
                --input 'read this recording, or - for standard input (default: perf.data); repeat to merge several' \
                -i 'read this recording, or - for standard input (default: perf.data); repeat to merge several' \
                --stdio 'print text, even on a terminal' \
                --json 'print JSON' \
                --html 'write one self-contained web page instead of text' \
                --measure 'run the command ten or more times again, to measure the CPU time that contention costs' \
                --patch 'propose edits, checked against the program\'s sources, as a unified diff' \
                --type 'only loads or only stores' \
                -t 'only loads or only stores' \
                --attach 'record these running processes, for --duration or until Ctrl-C' \
                -p 'record these running processes, for --duration or until Ctrl-C' \
                --fail-on 'exit 3 on any finding of this kind (a mixed one is of both), or 4 if the recording cannot tell' \
                --min-cost 'with --fail-on, overlook findings whose fix saves less: as measured, else as estimated' \
                --freq 'with a command: samples a second on each busy CPU, or max (default 4000, with pauses that keep the timer under 2%)' \
                -F 'with a command: samples a second on each busy CPU, or max (default 4000, with pauses that keep the timer under 2%)' \
                --count 'with a command: sample every N cycles (IBS), ops (--count-ops) or nanoseconds (software)' \
                --all-user 'with a command: keep only user mode' \
                --all-kernel 'with a command: keep only kernel mode (IBS)' \
                --source 'with a command: where samples come from (default auto: IBS where it opens)' \
                --heap 'with a command: log allocations, so that reports can say where heap objects came from' \
                --no-confirm 'with a command: do not use hardware breakpoints to confirm contention and follow hot loads' \
                --ldlat 'with a command: keep only loads that take longer than this (IBS)' \
                --phys-data 'with a command: record physical addresses (IBS)' \
                --output 'with a command: write here (default perf.data); - is standard output' \
                -o 'with a command: write here (default perf.data); - is standard output' \
                --delay 'with a command: start sampling after this many milliseconds' \
                -D 'with a command: start sampling after this many milliseconds' \
                --duration 'with a command: stop sampling after this long; a command is left to finish' \
                --mmap-pages 'with a command: each CPU\'s ring, in pages or as a size (default 512K)' \
                -m 'with a command: each CPU\'s ring, in pages or as a size (default 512K)' \
                --no-buildid-cache 'with a command: do not keep the recorded binaries in ~/.debug' \
                --time 'only samples in START,STOP (seconds), or a part such as 10%/2' \
                --cpu 'only samples from these CPUs, such as 0-3,8' \
                -C 'only samples from these CPUs, such as 0-3,8' \
                --pid 'only samples from these processes' \
                --tid 'only samples from these threads' \
                --comms 'only samples from threads with these names' \
                --comm 'only samples from threads with these names' \
                --cgroup 'only samples from these cgroups and those below them' \
                --cgroups 'only samples from these cgroups and those below them' \
                --dsos 'only samples in the code of these objects' \
                --dso 'only samples in the code of these objects' \
                --symbols 'only samples in these functions' \
                --symbol 'only samples in these functions' \
                --force 'read what is left of a file that has been cut short' \
                -f 'read what is left of a file that has been cut short' \
                --jobs 'threads to use (default: one per CPU); the output is the same for any' \
                --vmlinux 'take kernel symbols from this image' \
                -k 'take kernel symbols from this image' \
                --kallsyms 'take kernel symbols from this copy of /proc/kallsyms' \
                --symfs 'look for binaries under this directory' \
                --buildid-dir 'the build-id cache (default: ~/.debug)' \
                --help 'show this help' \
                -h 'show this help'
        case try
            printf '%s\t%s\n' \
                --build 'build with this shell command, in copies of the project; without --diff, try amdmem\'s own patches' \
                --diff 'with --build, try this edit' \
                --env 'try this setting; may be repeated' \
                --huge-pages 'try transparent huge pages for glibc\'s malloc' \
                --one-l3 'try keeping the threads in one L3 complex' \
                --rate 'go by this number in the output, of which more is better' \
                --elapsed 'go by this number in the output, of which less is better' \
                --check 'call a change broken unless this shell command then succeeds' \
                --budget 'time each change for at most this long (default: 60, or five pairs of runs)' \
                --timeout 'stop any one build or run after this long (default: 3600)' \
                --json 'print JSON' \
                --help 'show this help' \
                -h 'show this help'
        case layout
            printf '%s\t%s\n' \
                --input 'read this recording, or - for standard input (default: perf.data)' \
                -i 'read this recording, or - for standard input (default: perf.data)' \
                --stdio 'print text, even on a terminal' \
                --json 'print JSON' \
                --html 'write one self-contained web page instead of text' \
                --show-all 'print every type, and not only the ten hottest' \
                --type 'only loads or only stores' \
                -t 'only loads or only stores' \
                --time 'only samples in START,STOP (seconds), or a part such as 10%/2' \
                --cpu 'only samples from these CPUs, such as 0-3,8' \
                -C 'only samples from these CPUs, such as 0-3,8' \
                --pid 'only samples from these processes' \
                --tid 'only samples from these threads' \
                --comms 'only samples from threads with these names' \
                --comm 'only samples from threads with these names' \
                -c 'only samples from threads with these names' \
                --cgroup 'only samples from these cgroups and those below them' \
                --cgroups 'only samples from these cgroups and those below them' \
                --dsos 'only samples in the code of these objects' \
                --dso 'only samples in the code of these objects' \
                -d 'only samples in the code of these objects' \
                --symbols 'only samples in these functions' \
                --symbol 'only samples in these functions' \
                -S 'only samples in these functions' \
                --force 'read what is left of a file that has been cut short' \
                -f 'read what is left of a file that has been cut short' \
                --jobs 'threads to use (default: one per CPU); the output is the same for any' \
                --vmlinux 'take kernel symbols from this image' \
                -k 'take kernel symbols from this image' \
                --kallsyms 'take kernel symbols from this copy of /proc/kallsyms' \
                --symfs 'look for binaries under this directory' \
                --buildid-dir 'the build-id cache (default: ~/.debug)' \
                --help 'show this help' \
                -h 'show this help'
        case record
            printf '%s\t%s\n' \
                --type 'keep load, store or load,store (the default)' \
                -t 'keep load, store or load,store (the default)' \
                --freq 'samples a second on each busy CPU, or max (default 4000, with pauses that keep the timer under 2%)' \
                -F 'samples a second on each busy CPU, or max (default 4000, with pauses that keep the timer under 2%)' \
                --count 'sample every N cycles (IBS), ops (--count-ops) or nanoseconds (software)' \
                -c 'sample every N cycles (IBS), ops (--count-ops) or nanoseconds (software)' \
                --all-user 'keep only user mode' \
                --all-kernel 'keep only kernel mode (IBS)' \
                --source 'where samples come from (default auto: IBS where it opens)' \
                --heap 'log allocations, so that reports can say where heap objects came from' \
                --no-confirm 'do not use hardware breakpoints to confirm contention and follow hot loads' \
                --call-graph 'record call graphs: fp (the default for Go), dwarf[,BYTES] of stack (8192), or none' \
                --fp-call-graph 'the same as --call-graph fp' \
                -g 'the same as --call-graph fp' \
                --branch-any 'also record branch stacks, on a cycles event' \
                -b 'also record branch stacks, on a cycles event' \
                --branch-filter 'as -b, for some branches: any_call, ind_call, cond, u, ...' \
                -j 'as -b, for some branches: any_call, ind_call, cond, u, ...' \
                --event 'an event in perf\'s syntax, such as ibs_op/cnt_ctl=1/u; or list' \
                -e 'an event in perf\'s syntax, such as ibs_op/cnt_ctl=1/u; or list' \
                --ldlat 'keep only loads that take longer than this (IBS)' \
                --l3-miss-only 'sample only ops that miss the L3 cache (IBS, Zen 4 and later)' \
                --count-ops 'count ops rather than cycles between samples (IBS)' \
                --phys-data 'record physical addresses (IBS)' \
                --data-page-size 'record the page size of each data address (IBS)' \
                --code-page-size 'record the page size of each instruction' \
                --raw 'keep the IBS registers' \
                --raw-samples 'keep the IBS registers' \
                -R 'keep the IBS registers' \
                --all-cgroups 'record each sample\'s cgroup' \
                --pid 'attach to these processes, with their threads and new children' \
                -p 'attach to these processes, with their threads and new children' \
                --tid 'attach to these threads alone' \
                --all-cpus 'watch everything, on all CPUs' \
                -a 'watch everything, on all CPUs' \
                --cpu 'watch everything on these CPUs, such as 0-3,8; or limit -p to them' \
                -C 'watch everything on these CPUs, such as 0-3,8; or limit -p to them' \
                --cgroup 'watch these cgroups, and those within them' \
                -G 'watch these cgroups, and those within them' \
                --output 'write here (default perf.data); - is standard output' \
                -o 'write here (default perf.data); - is standard output' \
                --delay 'start sampling after this many milliseconds' \
                -D 'start sampling after this many milliseconds' \
                --duration 'stop sampling after this long; a command is left to finish' \
                --compression-level 'compress with zstd, at level 1 (the default) to 22' \
                -z 'compress with zstd, at level 1 (the default) to 22' \
                --max-size 'stop at this much data, such as 100M' \
                --overwrite 'keep only the latest samples, about -m for each CPU, in memory' \
                --switch-output 'begin a new FILE.TIMESTAMP on signal (SIGUSR2, the default), a size (1G) or a time (30s)' \
                --mmap-pages 'each CPU\'s ring, in pages or as a size (default 512K)' \
                -m 'each CPU\'s ring, in pages or as a size (default 512K)' \
                --dry-run 'print the events, the filters and the interrupt rate, and record nothing' \
                --quiet 'print only errors' \
                -q 'print only errors' \
                --verbose 'first print what --dry-run would, on standard error' \
                -v 'first print what --dry-run would, on standard error' \
                --data 'record data addresses (always on)' \
                -d 'record data addresses (always on)' \
                --weight 'record latencies (always on with IBS)' \
                -W 'record latencies (always on with IBS)' \
                --sample-cpu 'record each sample\'s CPU (always on)' \
                --timestamp 'record each sample\'s time (always on)' \
                -T 'record each sample\'s time (always on)' \
                --period 'record each sample\'s period (always on)' \
                -P 'record each sample\'s period (always on)' \
                --no-buildid-cache 'do not keep the recorded binaries in ~/.debug' \
                -N 'do not keep the recorded binaries in ~/.debug' \
                --help 'show this help' \
                -h 'show this help'
        case stat
            printf '%s\t%s\n' \
                --event 'count these: names, rNNN or PMU/terms/, with :u or :k' \
                -e 'count these: names, rNNN or PMU/terms/, with :u or :k' \
                --detailed 'also count L1 and last-level cache loads and misses' \
                -d 'also count L1 and last-level cache loads and misses' \
                --repeat 'run the command N times, and give means with their standard errors' \
                -r 'run the command N times, and give means with their standard errors' \
                --field-separator 'print one line of fields for each counter, as perf does' \
                -x 'print one line of fields for each counter, as perf does' \
                --json 'print JSON; the command\'s own output then goes to standard error' \
                -j 'print JSON; the command\'s own output then goes to standard error' \
                --output 'write the counts here' \
                -o 'write the counts here' \
                --no-scale 'do not make up for the time that a shared counter was not running' \
                --duration 'stop counting after this long' \
                --pid 'attach to these processes, with their threads and new children' \
                -p 'attach to these processes, with their threads and new children' \
                --tid 'attach to these threads alone' \
                -t 'attach to these threads alone' \
                --all-cpus 'watch everything, on all CPUs' \
                -a 'watch everything, on all CPUs' \
                --cpu 'watch everything on these CPUs, such as 0-3,8; or limit -p to them' \
                -C 'watch everything on these CPUs, such as 0-3,8; or limit -p to them' \
                --cgroup 'watch these cgroups, and those within them' \
                -G 'watch these cgroups, and those within them' \
                --help 'show this help' \
                -h 'show this help'
        case doctor
            printf '%s\t%s\n' \
                --json 'print JSON' \
                --self-test 'record workloads with known answers, and check each source against them' \
                --source 'with --self-test, test only ibs or software' \
                --keep 'with --self-test, keep its recordings there' \
                --workload 'only run one of the self-test\'s workloads, as under perf' \
                --help 'show this help' \
                -h 'show this help'
        case c2c
            printf '%s\t%s\n' \
                --input 'read this recording, or - for standard input (default: perf.data); repeat to merge several' \
                -i 'read this recording, or - for standard input (default: perf.data); repeat to merge several' \
                --stdio 'print text, even on a terminal' \
                --json 'print JSON' \
                --html 'write one self-contained web page instead of text' \
                --measure 'run the command ten or more times again, to measure the CPU time that contention costs' \
                --patch 'propose edits for C and C++, checked against the program\'s sources, as a diff' \
                --matrix 'show who contends with whom: by thread, L3 complex and node' \
                --function 'list functions, each with those whose writes disturb it' \
                --all-lines 'print every line, offset and instruction of each finding' \
                --show-all 'also list sharing that is too rare to matter; with --perf-style, every line' \
                --perf-style 'print perf\'s tables, counted by perf\'s rules, in place of verdicts' \
                --stats 'print only perf\'s totals' \
                --display 'rank lines by these hits rather than by cost' \
                -d 'rank lines by these hits rather than by cost' \
                --coalesce 'split a line\'s rows by these; implies --perf-style' \
                -c 'split a line\'s rows by these; implies --perf-style' \
                --node-info 'show the nodes and CPUs that use a line; twice for perf\'s CPU lists' \
                -N 'show the nodes and CPUs that use a line; twice for perf\'s CPU lists' \
                --call-graph 'with a command, record call graphs; they are shown wherever recorded, unless none' \
                -g 'with a command, record call graphs; they are shown wherever recorded, unless none' \
                --full-symbols 'do not shorten function names' \
                --no-source 'do not look up source lines' \
                --type 'only loads or only stores' \
                -t 'only loads or only stores' \
                --cacheline-size 'judge by lines of this size rather than the recorded machine\'s' \
                --double-cl 'judge by pairs of lines, which adjacent-line prefetch moves together' \
                --fail-on 'exit 3 on any finding of this kind (a mixed one is of both), or 4 if the recording cannot tell' \
                --min-cost 'with --fail-on, overlook findings whose fix saves less: as measured, else as estimated' \
                --freq 'with a command: samples a second on each busy CPU, or max (default 4000, with pauses that keep the timer under 2%)' \
                -F 'with a command: samples a second on each busy CPU, or max (default 4000, with pauses that keep the timer under 2%)' \
                --count 'with a command: sample every N cycles (IBS), ops (--count-ops) or nanoseconds (software)' \
                --all-user 'with a command: keep only user mode' \
                --all-kernel 'with a command: keep only kernel mode (IBS)' \
                --source 'with a command: where samples come from (default auto: IBS where it opens)' \
                --heap 'with a command: log allocations, so that reports can say where heap objects came from' \
                --no-confirm 'with a command: do not use hardware breakpoints to confirm contention and follow hot loads' \
                --ldlat 'with a command: keep only loads that take longer than this (IBS)' \
                --phys-data 'with a command: record physical addresses (IBS)' \
                --output 'with a command: write here (default perf.data); - is standard output' \
                -o 'with a command: write here (default perf.data); - is standard output' \
                --delay 'with a command: start sampling after this many milliseconds' \
                -D 'with a command: start sampling after this many milliseconds' \
                --duration 'with a command: stop sampling after this long; a command is left to finish' \
                --mmap-pages 'with a command: each CPU\'s ring, in pages or as a size (default 512K)' \
                -m 'with a command: each CPU\'s ring, in pages or as a size (default 512K)' \
                --no-buildid-cache 'with a command: do not keep the recorded binaries in ~/.debug' \
                --time 'only samples in START,STOP (seconds), or a part such as 10%/2' \
                --cpu 'only samples from these CPUs, such as 0-3,8' \
                -C 'only samples from these CPUs, such as 0-3,8' \
                --pid 'only samples from these processes' \
                --tid 'only samples from these threads' \
                --comms 'only samples from threads with these names' \
                --comm 'only samples from threads with these names' \
                --cgroup 'only samples from these cgroups and those below them' \
                --cgroups 'only samples from these cgroups and those below them' \
                --dsos 'only samples in the code of these objects' \
                --dso 'only samples in the code of these objects' \
                --symbols 'only samples in these functions' \
                --symbol 'only samples in these functions' \
                --force 'read what is left of a file that has been cut short' \
                -f 'read what is left of a file that has been cut short' \
                --jobs 'threads to use (default: one per CPU); the output is the same for any' \
                --vmlinux 'take kernel symbols from this image' \
                -k 'take kernel symbols from this image' \
                --kallsyms 'take kernel symbols from this copy of /proc/kallsyms' \
                --symfs 'look for binaries under this directory' \
                --buildid-dir 'the build-id cache (default: ~/.debug)' \
                --help 'show this help' \
                -h 'show this help'
        case diff
            printf '%s\t%s\n' \
                --json 'print JSON' \
                --stdio 'print text (the default)' \
                --sort 'compare report\'s rows by these keys, in place of findings' \
                -s 'compare report\'s rows by these keys, in place of findings' \
                --fail-on 'exit 3 on any finding that is new, or has grown past --min-cost, of this kind (a mixed one is of both), or 4 if the recording cannot tell' \
                --min-cost 'with --fail-on, overlook findings whose fix saves less: as measured, else as estimated' \
                --cacheline-size 'judge by lines of this size rather than the recorded machine\'s' \
                --double-cl 'judge by pairs of lines, which adjacent-line prefetch moves together' \
                --force 'read what is left of a file that has been cut short' \
                -f 'read what is left of a file that has been cut short' \
                --jobs 'threads to use (default: one per CPU); the output is the same for any' \
                --vmlinux 'take kernel symbols from this image' \
                -k 'take kernel symbols from this image' \
                --kallsyms 'take kernel symbols from this copy of /proc/kallsyms' \
                --symfs 'look for binaries under this directory' \
                --buildid-dir 'the build-id cache (default: ~/.debug)' \
                --help 'show this help' \
                -h 'show this help'
        case report
            printf '%s\t%s\n' \
                --input 'read this recording, or - for standard input (default: perf.data); repeat to merge several' \
                -i 'read this recording, or - for standard input (default: perf.data); repeat to merge several' \
                --sort 'group samples by these keys; +KEYS adds to the default' \
                -s 'group samples by these keys; +KEYS adds to the default' \
                --fields 'show these measures and keys; +FIELDS adds to the default' \
                -F 'show these measures and keys; +FIELDS adds to the default' \
                --type 'only loads or only stores' \
                -t 'only loads or only stores' \
                --phys-data 'add the data\'s physical address' \
                -p 'add the data\'s physical address' \
                --data-page-size 'add the size of the data\'s page' \
                --type-profile 'group by data type' \
                -T 'group by data type' \
                --branch-stack 'rank the branches of a recording made with -b or -j' \
                -b 'rank the branches of a recording made with -b or -j' \
                --no-branch-stack 'rank samples even though they have branch stacks' \
                --mem-mode 'fail, rather than fall back, if there are no memory samples' \
                --histogram 'show latency by memory level instead of the table' \
                --latency 'show latency by memory level instead of the table' \
                --call-graph 'graph, fractal, flat, folded or none; least percentage; caller or callee; function or srcline (default: graph,0.5,callee)' \
                -g 'graph, fractal, flat, folded or none; least percentage; caller or callee; function or srcline (default: graph,0.5,callee)' \
                --inverted 'begin call graphs with the outermost caller' \
                -G 'begin call graphs with the outermost caller' \
                --max-stack 'use only the innermost N frames of each call stack' \
                --inline 'name inlined functions: in a column before the symbol, and in call graphs' \
                --no-children 'count a sample only where it was taken, as is always done' \
                --percent-limit 'leave out lighter rows' \
                --percentage 'whether percentages are of all samples or of those selected' \
                --hide-unresolved 'leave out samples whose code has no symbol' \
                -U 'leave out samples whose code has no symbol' \
                --time-quantum 'the step of the time key (default: 100ms)' \
                --cacheline-size 'the line of the dcacheline key (default: 64)' \
                --show-nr-samples 'show each row\'s samples, as is always done' \
                -n 'show each row\'s samples, as is always done' \
                --show-total-period 'show each row\'s weight' \
                --show-cpu-utilization 'split the overhead into kernel and user' \
                --field-separator 'part fields by SEP, without padding' \
                -x 'part fields by SEP, without padding' \
                --verbose 'show whole paths, and functions with their parameters' \
                -v 'show whole paths, and functions with their parameters' \
                --quiet 'print rows only' \
                -q 'print rows only' \
                --stdio 'print text, even on a terminal' \
                --tui 'browse on a terminal, which is the default' \
                --json 'print every row as JSON' \
                --html 'write one self-contained web page instead of text' \
                --header 'begin with the machine, command and events' \
                --header-only 'show only those' \
                --stats 'count the records by type' \
                --dump-raw-trace 'decode every record, as amdmem dump does' \
                -D 'decode every record, as amdmem dump does' \
                --dump-raw-samples 'list the samples, as perf mem report -D does' \
                --time 'only samples in START,STOP (seconds), or a part such as 10%/2' \
                --cpu 'only samples from these CPUs, such as 0-3,8' \
                -C 'only samples from these CPUs, such as 0-3,8' \
                --pid 'only samples from these processes' \
                --tid 'only samples from these threads' \
                --comms 'only samples from threads with these names' \
                --comm 'only samples from threads with these names' \
                -c 'only samples from threads with these names' \
                --cgroup 'only samples from these cgroups and those below them' \
                --cgroups 'only samples from these cgroups and those below them' \
                --dsos 'only samples in the code of these objects' \
                --dso 'only samples in the code of these objects' \
                -d 'only samples in the code of these objects' \
                --symbols 'only samples in these functions' \
                --symbol 'only samples in these functions' \
                -S 'only samples in these functions' \
                --force 'read what is left of a file that has been cut short' \
                -f 'read what is left of a file that has been cut short' \
                --jobs 'threads to use (default: one per CPU); the output is the same for any' \
                --vmlinux 'take kernel symbols from this image' \
                -k 'take kernel symbols from this image' \
                --kallsyms 'take kernel symbols from this copy of /proc/kallsyms' \
                --symfs 'look for binaries under this directory' \
                --buildid-dir 'the build-id cache (default: ~/.debug)' \
                --help 'show this help' \
                -h 'show this help'
        case script
            printf '%s\t%s\n' \
                --input 'read this recording, or - for standard input (default: perf.data)' \
                -i 'read this recording, or - for standard input (default: perf.data)' \
                --fields 'print these fields' \
                -F 'print these fields' \
                --type 'only loads or only stores' \
                --ns 'print times to the nanosecond' \
                --hide-call-graph 'print the sampled code without its callers' \
                -G 'print the sampled code without its callers' \
                --max-stack 'print at most N frames of each call chain' \
                --no-inline 'leave inlined functions out of unwound call chains' \
                --full-source-path 'print whole paths in the srcline field' \
                --header 'begin with the machine, command and events' \
                --header-only 'show only those' \
                --time 'only samples in START,STOP (seconds), or a part such as 10%/2' \
                --cpu 'only samples from these CPUs, such as 0-3,8' \
                -C 'only samples from these CPUs, such as 0-3,8' \
                --pid 'only samples from these processes' \
                --tid 'only samples from these threads' \
                --comms 'only samples from threads with these names' \
                --comm 'only samples from threads with these names' \
                -c 'only samples from threads with these names' \
                --cgroup 'only samples from these cgroups and those below them' \
                --cgroups 'only samples from these cgroups and those below them' \
                --dsos 'only samples in the code of these objects' \
                --dso 'only samples in the code of these objects' \
                -d 'only samples in the code of these objects' \
                --symbols 'only samples in these functions' \
                --symbol 'only samples in these functions' \
                -S 'only samples in these functions' \
                --force 'read what is left of a file that has been cut short' \
                -f 'read what is left of a file that has been cut short' \
                --jobs 'threads to use (default: one per CPU); the output is the same for any' \
                --vmlinux 'take kernel symbols from this image' \
                -k 'take kernel symbols from this image' \
                --kallsyms 'take kernel symbols from this copy of /proc/kallsyms' \
                --symfs 'look for binaries under this directory' \
                --buildid-dir 'the build-id cache (default: ~/.debug)' \
                --help 'show this help' \
                -h 'show this help'
        case dump
            printf '%s\t%s\n' \
                --input 'read this recording, or - for standard input (default: perf.data)' \
                -i 'read this recording, or - for standard input (default: perf.data)' \
                --force 'read what is left of a file that has been cut short' \
                -f 'read what is left of a file that has been cut short' \
                --verbose 'show the bytes of every record' \
                -v 'show the bytes of every record' \
                --help 'show this help' \
                -h 'show this help'
        case export
            printf '%s\t%s\n' \
                --input 'read this recording, or - for standard input (default: perf.data); repeat to merge several' \
                -i 'read this recording, or - for standard input (default: perf.data); repeat to merge several' \
                --format 'pprof, folded or csv (default: by the name after -o)' \
                --output 'write here (default: standard output)' \
                -o 'write here (default: standard output)' \
                --count 'what folded stacks count (default: samples)' \
                --types 'add source line, data type, field and allocation site to csv' \
                --type 'only loads or only stores' \
                -t 'only loads or only stores' \
                --time 'only samples in START,STOP (seconds), or a part such as 10%/2' \
                --cpu 'only samples from these CPUs, such as 0-3,8' \
                -C 'only samples from these CPUs, such as 0-3,8' \
                --pid 'only samples from these processes' \
                --tid 'only samples from these threads' \
                --comms 'only samples from threads with these names' \
                --comm 'only samples from threads with these names' \
                -c 'only samples from threads with these names' \
                --cgroup 'only samples from these cgroups and those below them' \
                --cgroups 'only samples from these cgroups and those below them' \
                --dsos 'only samples in the code of these objects' \
                --dso 'only samples in the code of these objects' \
                -d 'only samples in the code of these objects' \
                --symbols 'only samples in these functions' \
                --symbol 'only samples in these functions' \
                -S 'only samples in these functions' \
                --force 'read what is left of a file that has been cut short' \
                -f 'read what is left of a file that has been cut short' \
                --jobs 'threads to use (default: one per CPU); the output is the same for any' \
                --vmlinux 'take kernel symbols from this image' \
                -k 'take kernel symbols from this image' \
                --kallsyms 'take kernel symbols from this copy of /proc/kallsyms' \
                --symfs 'look for binaries under this directory' \
                --buildid-dir 'the build-id cache (default: ~/.debug)' \
                --help 'show this help' \
                -h 'show this help'
        case annotate
            printf '%s\t%s\n' \
                --input 'read this recording, or - for standard input (default: perf.data)' \
                -i 'read this recording, or - for standard input (default: perf.data)' \
                --function 'the same as an operand' \
                -s 'the same as an operand' \
                --stdio 'print text, which is the default' \
                --stdio2 'print text, which is the default' \
                --json 'print one JSON object' \
                --prefix 'look for source files under this directory' \
                --prefix-strip 'with --prefix, first drop N directories from each path' \
                --type 'only loads or only stores' \
                -t 'only loads or only stores' \
                --time 'only samples in START,STOP (seconds), or a part such as 10%/2' \
                --cpu 'only samples from these CPUs, such as 0-3,8' \
                -C 'only samples from these CPUs, such as 0-3,8' \
                --pid 'only samples from these processes' \
                --tid 'only samples from these threads' \
                --comms 'only samples from threads with these names' \
                --comm 'only samples from threads with these names' \
                -c 'only samples from threads with these names' \
                --cgroup 'only samples from these cgroups and those below them' \
                --cgroups 'only samples from these cgroups and those below them' \
                --dsos 'only samples in the code of these objects' \
                --dso 'only samples in the code of these objects' \
                -d 'only samples in the code of these objects' \
                --symbols 'only samples in these functions' \
                --symbol 'only samples in these functions' \
                -S 'only samples in these functions' \
                --force 'read what is left of a file that has been cut short' \
                -f 'read what is left of a file that has been cut short' \
                --jobs 'threads to use (default: one per CPU); the output is the same for any' \
                --vmlinux 'take kernel symbols from this image' \
                -k 'take kernel symbols from this image' \
                --kallsyms 'take kernel symbols from this copy of /proc/kallsyms' \
                --symfs 'look for binaries under this directory' \
                --buildid-dir 'the build-id cache (default: ~/.debug)' \
                --help 'show this help' \
                -h 'show this help'
        case archive
            printf '%s\t%s\n' \
                --input 'the same as RECORDING' \
                -i 'the same as RECORDING' \
                --output 'the archive to write (default: RECORDING.tar)' \
                -o 'the archive to write (default: RECORDING.tar)' \
                --force 'read what is left of a file that has been cut short' \
                -f 'read what is left of a file that has been cut short' \
                --jobs 'threads to use (default: one per CPU); the output is the same for any' \
                --vmlinux 'take kernel symbols from this image' \
                -k 'take kernel symbols from this image' \
                --kallsyms 'take kernel symbols from this copy of /proc/kallsyms' \
                --symfs 'look for binaries under this directory' \
                --buildid-dir 'the build-id cache (default: ~/.debug)' \
                --help 'show this help' \
                -h 'show this help'
        case completion
            printf '%s\t%s\n' \
                --help 'show this help' \
                -h 'show this help'
    end
end

function __amdmem_value
    switch "$argv"
        case 'advise --input' 'advise -i'
            echo recording
        case 'advise --html'
            echo file
        case 'advise --type' 'advise -t'
            echo list load store
        case 'advise --attach' 'advise -p'
            echo pid
        case 'advise --fail-on'
            echo choice false-sharing true-sharing contention sparse-struct padded-struct strided set-conflict random-access scattered-objects pointer-chasing split-access remote-memory tlb any
        case 'advise --min-cost'
            echo nothing
        case 'advise --freq' 'advise -F'
            echo nothing
        case 'advise --count'
            echo nothing
        case 'advise --source'
            echo choice auto ibs software
        case 'advise --ldlat'
            echo nothing
        case 'advise --output' 'advise -o'
            echo file
        case 'advise --delay' 'advise -D'
            echo nothing
        case 'advise --duration'
            echo nothing
        case 'advise --mmap-pages' 'advise -m'
            echo nothing
        case 'advise --time'
            echo nothing
        case 'advise --cpu' 'advise -C'
            echo nothing
        case 'advise --pid'
            echo pid
        case 'advise --tid'
            echo pid
        case 'advise --comms' 'advise --comm'
            echo nothing
        case 'advise --cgroup' 'advise --cgroups'
            echo nothing
        case 'advise --dsos' 'advise --dso'
            echo nothing
        case 'advise --symbols' 'advise --symbol'
            echo nothing
        case 'advise --jobs'
            echo nothing
        case 'advise --vmlinux' 'advise -k'
            echo file
        case 'advise --kallsyms'
            echo file
        case 'advise --symfs'
            echo directory
        case 'advise --buildid-dir'
            echo directory
        case 'advise operand'
            echo workload
        case 'try --build'
            echo nothing
        case 'try --diff'
            echo file
        case 'try --env'
            echo nothing
        case 'try --rate'
            echo nothing
        case 'try --elapsed'
            echo nothing
        case 'try --check'
            echo nothing
        case 'try --budget'
            echo nothing
        case 'try --timeout'
            echo nothing
        case 'try operand'
            echo workload
        case 'layout --input' 'layout -i'
            echo recording
        case 'layout --html'
            echo file
        case 'layout --type' 'layout -t'
            echo list load store
        case 'layout --time'
            echo nothing
        case 'layout --cpu' 'layout -C'
            echo nothing
        case 'layout --pid'
            echo pid
        case 'layout --tid'
            echo pid
        case 'layout --comms' 'layout --comm' 'layout -c'
            echo nothing
        case 'layout --cgroup' 'layout --cgroups'
            echo nothing
        case 'layout --dsos' 'layout --dso' 'layout -d'
            echo nothing
        case 'layout --symbols' 'layout --symbol' 'layout -S'
            echo nothing
        case 'layout --jobs'
            echo nothing
        case 'layout --vmlinux' 'layout -k'
            echo file
        case 'layout --kallsyms'
            echo file
        case 'layout --symfs'
            echo directory
        case 'layout --buildid-dir'
            echo directory
        case 'layout operand'
            echo nothing
        case 'record --type' 'record -t'
            echo list load store
        case 'record --freq' 'record -F'
            echo nothing
        case 'record --count' 'record -c'
            echo nothing
        case 'record --source'
            echo choice auto ibs software
        case 'record --call-graph'
            echo list fp dwarf none
        case 'record --branch-filter' 'record -j'
            echo list u k hv any any_call any_ret ind_call abort_tx in_tx no_tx cond stack ind_jmp call no_flags no_cycles save_type hw_index priv counter
        case 'record --event' 'record -e'
            echo nothing
        case 'record --ldlat'
            echo nothing
        case 'record --pid' 'record -p'
            echo pid
        case 'record --tid'
            echo pid
        case 'record --cpu' 'record -C'
            echo nothing
        case 'record --cgroup' 'record -G'
            echo nothing
        case 'record --output' 'record -o'
            echo file
        case 'record --delay' 'record -D'
            echo nothing
        case 'record --duration'
            echo nothing
        case 'record --compression-level=' 'record -z='
            echo nothing
        case 'record --max-size'
            echo nothing
        case 'record --switch-output='
            echo nothing
        case 'record --mmap-pages' 'record -m'
            echo nothing
        case 'record operand'
            echo workload
        case 'stat --event' 'stat -e'
            echo list task-clock cpu-clock context-switches cpu-migrations page-faults minor-faults major-faults alignment-faults emulation-faults cycles instructions cache-references cache-misses branches branch-misses bus-cycles ref-cycles stalled-cycles-frontend stalled-cycles-backend
        case 'stat --repeat' 'stat -r'
            echo nothing
        case 'stat --field-separator' 'stat -x'
            echo nothing
        case 'stat --output' 'stat -o'
            echo file
        case 'stat --duration'
            echo nothing
        case 'stat --pid' 'stat -p'
            echo pid
        case 'stat --tid' 'stat -t'
            echo pid
        case 'stat --cpu' 'stat -C'
            echo nothing
        case 'stat --cgroup' 'stat -G'
            echo nothing
        case 'stat operand'
            echo workload
        case 'doctor --source'
            echo choice ibs software
        case 'doctor --keep'
            echo directory
        case 'doctor --workload'
            echo choice loads stores mixed false-sharing true-sharing padded walk
        case 'doctor operand'
            echo nothing
        case 'c2c --input' 'c2c -i'
            echo recording
        case 'c2c --html'
            echo file
        case 'c2c --display' 'c2c -d'
            echo choice tot lcl rmt peer
        case 'c2c --coalesce' 'c2c -c'
            echo list pid tid iaddr dso
        case 'c2c --call-graph=' 'c2c -g='
            echo choice fp dwarf graph none
        case 'c2c --type' 'c2c -t'
            echo list load store
        case 'c2c --cacheline-size'
            echo choice 32 64 128
        case 'c2c --fail-on'
            echo choice false-sharing true-sharing contention any
        case 'c2c --min-cost'
            echo nothing
        case 'c2c --freq' 'c2c -F'
            echo nothing
        case 'c2c --count'
            echo nothing
        case 'c2c --source'
            echo choice auto ibs software
        case 'c2c --ldlat'
            echo nothing
        case 'c2c --output' 'c2c -o'
            echo file
        case 'c2c --delay' 'c2c -D'
            echo nothing
        case 'c2c --duration'
            echo nothing
        case 'c2c --mmap-pages' 'c2c -m'
            echo nothing
        case 'c2c --time'
            echo nothing
        case 'c2c --cpu' 'c2c -C'
            echo nothing
        case 'c2c --pid'
            echo pid
        case 'c2c --tid'
            echo pid
        case 'c2c --comms' 'c2c --comm'
            echo nothing
        case 'c2c --cgroup' 'c2c --cgroups'
            echo nothing
        case 'c2c --dsos' 'c2c --dso'
            echo nothing
        case 'c2c --symbols' 'c2c --symbol'
            echo nothing
        case 'c2c --jobs'
            echo nothing
        case 'c2c --vmlinux' 'c2c -k'
            echo file
        case 'c2c --kallsyms'
            echo file
        case 'c2c --symfs'
            echo directory
        case 'c2c --buildid-dir'
            echo directory
        case 'c2c operand'
            echo workload
        case 'diff --sort' 'diff -s'
            echo list dso symbol symoff function srcline srcfile addr type typeoff typecln alloc symbol_daddr symbol_iaddr dso_daddr dcacheline dso_from dso_to symbol_from symbol_to srcline_from srcline_to addr_from addr_to pid comm cpu socket cgroup time tid tgid node local_weight weight local_ins_lat ins_lat local_p_stage_cyc p_stage_cyc local_retire_lat retire_lat mem snoop tlb locked blocked op phys_daddr data_page_size code_page_size data_node mispredict speculation branch_type in_tx abort cycles
        case 'diff --fail-on'
            echo choice false-sharing true-sharing contention sparse-struct padded-struct strided set-conflict random-access scattered-objects pointer-chasing split-access remote-memory tlb any
        case 'diff --min-cost'
            echo nothing
        case 'diff --cacheline-size'
            echo choice 32 64 128
        case 'diff --jobs'
            echo nothing
        case 'diff --vmlinux' 'diff -k'
            echo file
        case 'diff --kallsyms'
            echo file
        case 'diff --symfs'
            echo directory
        case 'diff --buildid-dir'
            echo directory
        case 'diff operand'
            echo recording
        case 'report --input' 'report -i'
            echo recording
        case 'report --sort' 'report -s'
            echo list dso symbol symoff function srcline srcfile addr type typeoff typecln alloc symbol_daddr symbol_iaddr dso_daddr dcacheline dso_from dso_to symbol_from symbol_to srcline_from srcline_to addr_from addr_to pid comm cpu socket cgroup time tid tgid node local_weight weight local_ins_lat ins_lat local_p_stage_cyc p_stage_cyc local_retire_lat retire_lat mem snoop tlb locked blocked op phys_daddr data_page_size code_page_size data_node mispredict speculation branch_type in_tx abort cycles
        case 'report --fields' 'report -F'
            echo list overhead sample period overhead_sys overhead_us weight1 weight2 weight3 dso symbol symoff function srcline srcfile addr type typeoff typecln alloc symbol_daddr symbol_iaddr dso_daddr dcacheline dso_from dso_to symbol_from symbol_to srcline_from srcline_to addr_from addr_to pid comm cpu socket cgroup time tid tgid node local_weight weight local_ins_lat ins_lat local_p_stage_cyc p_stage_cyc local_retire_lat retire_lat mem snoop tlb locked blocked op phys_daddr data_page_size code_page_size data_node mispredict speculation branch_type in_tx abort cycles
        case 'report --type' 'report -t'
            echo list load store
        case 'report --call-graph=' 'report -g='
            echo list graph fractal flat folded none caller callee function srcline
        case 'report --max-stack'
            echo nothing
        case 'report --percent-limit'
            echo nothing
        case 'report --percentage'
            echo choice absolute relative
        case 'report --time-quantum'
            echo nothing
        case 'report --cacheline-size'
            echo choice 32 64 128 256
        case 'report --field-separator' 'report -x'
            echo nothing
        case 'report --html'
            echo file
        case 'report --time'
            echo nothing
        case 'report --cpu' 'report -C'
            echo nothing
        case 'report --pid'
            echo pid
        case 'report --tid'
            echo pid
        case 'report --comms' 'report --comm' 'report -c'
            echo nothing
        case 'report --cgroup' 'report --cgroups'
            echo nothing
        case 'report --dsos' 'report --dso' 'report -d'
            echo nothing
        case 'report --symbols' 'report --symbol' 'report -S'
            echo nothing
        case 'report --jobs'
            echo nothing
        case 'report --vmlinux' 'report -k'
            echo file
        case 'report --kallsyms'
            echo file
        case 'report --symfs'
            echo directory
        case 'report --buildid-dir'
            echo directory
        case 'report operand'
            echo nothing
        case 'script --input' 'script -i'
            echo recording
        case 'script --fields' 'script -F'
            echo list comm pid tid cpu misc time period event addr data_src weight ins_lat retire_lat cgroup ip sym symoff dso dsoff srcline iregs uregs brstack brstacksym brstackoff phys_addr data_page_size code_page_size
        case 'script --type'
            echo list load store
        case 'script --max-stack'
            echo nothing
        case 'script --time'
            echo nothing
        case 'script --cpu' 'script -C'
            echo nothing
        case 'script --pid'
            echo pid
        case 'script --tid'
            echo pid
        case 'script --comms' 'script --comm' 'script -c'
            echo nothing
        case 'script --cgroup' 'script --cgroups'
            echo nothing
        case 'script --dsos' 'script --dso' 'script -d'
            echo nothing
        case 'script --symbols' 'script --symbol' 'script -S'
            echo nothing
        case 'script --jobs'
            echo nothing
        case 'script --vmlinux' 'script -k'
            echo file
        case 'script --kallsyms'
            echo file
        case 'script --symfs'
            echo directory
        case 'script --buildid-dir'
            echo directory
        case 'script operand'
            echo nothing
        case 'dump --input' 'dump -i'
            echo recording
        case 'dump operand'
            echo nothing
        case 'export --input' 'export -i'
            echo recording
        case 'export --format'
            echo choice pprof folded csv
        case 'export --output' 'export -o'
            echo file
        case 'export --count'
            echo choice samples weight
        case 'export --type' 'export -t'
            echo list load store
        case 'export --time'
            echo nothing
        case 'export --cpu' 'export -C'
            echo nothing
        case 'export --pid'
            echo pid
        case 'export --tid'
            echo pid
        case 'export --comms' 'export --comm' 'export -c'
            echo nothing
        case 'export --cgroup' 'export --cgroups'
            echo nothing
        case 'export --dsos' 'export --dso' 'export -d'
            echo nothing
        case 'export --symbols' 'export --symbol' 'export -S'
            echo nothing
        case 'export --jobs'
            echo nothing
        case 'export --vmlinux' 'export -k'
            echo file
        case 'export --kallsyms'
            echo file
        case 'export --symfs'
            echo directory
        case 'export --buildid-dir'
            echo directory
        case 'export operand'
            echo nothing
        case 'annotate --input' 'annotate -i'
            echo recording
        case 'annotate --function' 'annotate -s'
            echo nothing
        case 'annotate --prefix'
            echo directory
        case 'annotate --prefix-strip'
            echo nothing
        case 'annotate --type' 'annotate -t'
            echo list load store
        case 'annotate --time'
            echo nothing
        case 'annotate --cpu' 'annotate -C'
            echo nothing
        case 'annotate --pid'
            echo pid
        case 'annotate --tid'
            echo pid
        case 'annotate --comms' 'annotate --comm' 'annotate -c'
            echo nothing
        case 'annotate --cgroup' 'annotate --cgroups'
            echo nothing
        case 'annotate --dsos' 'annotate --dso' 'annotate -d'
            echo nothing
        case 'annotate --symbols' 'annotate --symbol' 'annotate -S'
            echo nothing
        case 'annotate --jobs'
            echo nothing
        case 'annotate --vmlinux' 'annotate -k'
            echo file
        case 'annotate --kallsyms'
            echo file
        case 'annotate --symfs'
            echo directory
        case 'annotate --buildid-dir'
            echo directory
        case 'annotate operand'
            echo nothing
        case 'archive --input' 'archive -i'
            echo recording
        case 'archive --output' 'archive -o'
            echo file
        case 'archive --jobs'
            echo nothing
        case 'archive --vmlinux' 'archive -k'
            echo file
        case 'archive --kallsyms'
            echo file
        case 'archive --symfs'
            echo directory
        case 'archive --buildid-dir'
            echo directory
        case 'archive operand'
            echo recording
        case 'completion operand'
            echo choice bash zsh fish
    end
end

function __amdmem_offer --argument-names offer head word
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
