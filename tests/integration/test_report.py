"""amdmem report, on recordings whose every sample is known."""

import os
import pty
import re
import shutil
import struct
import subprocess
import termios
from pathlib import Path
from typing import Any

import pytest
import synthetic as s
from harness import AMDMEM, ROOT, amdmem, amdmem_json, run
from terminal import Terminal

BASE = 0x555500000000


@pytest.fixture(scope="module")
def ledger(tmp_path_factory: pytest.TempPathFactory) -> s.Program:
    return s.build_ledger(tmp_path_factory.mktemp("ledger"), "-fPIE", "-pie")


def known_recording(ledger: s.Program, base: int, path: Path | None = None) -> s.Recording:
    """Five samples, a second apart, that weigh 1000 in all."""
    recording = s.ledger_process(ledger, base, s.MEMORY | s.CALLCHAIN | s.CGROUP)
    if path:
        recording.load(100, ledger, base, path)
    recording.cgroup(1, "/bank")
    recording.cgroup(2, "/bank/teller")
    recording.cgroup(3, "/bankrupt")
    at = {name: base + address for name, address in ledger.symbols.items()}
    rows = [
        ("credit", at["accounts"], s.LOCAL_HITM, 300, 100, 0, 1),
        ("credit", at["accounts"] + 64, s.LOCAL_HITM, 300, 101, 1, 2),
        ("debit", at["accounts"] + 8, s.REMOTE_HITM, 250, 102, 4, 3),
        ("debit", at["accounts"] + 8, s.STORE, 0, 102, 4, 3),
        ("transfer", s.HEAP + base % 0x100000 + 72, s.DRAM, 149, 103, 5, 3),
    ]
    for second, (function, addr, source, weight, tid, cpu, cgroup) in enumerate(rows, 1):
        callers = (at["transfer"] + 9, at["main"] + 9)[function == "transfer" :]
        recording.sample(
            at[function], addr, source, weight, 100, tid, cpu, 0, second * 10**9, callers,
            cgroup=cgroup,
        )  # fmt: skip
    return recording


@pytest.fixture(scope="module")
def known(ledger: s.Program) -> Path:
    return known_recording(ledger, BASE).write(ledger.path.with_name("known.data"))


@pytest.fixture(scope="module")
def busy(ledger: s.Program) -> Path:
    recording = s.busy_ledger(ledger, BASE, 120_000, s.MEMORY | s.CALLCHAIN)
    return recording.write(ledger.path.with_name("busy.data"))


def rows(*arguments: object) -> list[dict[str, Any]]:
    return amdmem_json("report", *arguments)["events"][0]["rows"]


def weights(*arguments: object) -> list[tuple[str, int]]:
    return [("|".join(row["keys"].values()), row["weight"]) for row in rows(*arguments)]


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("sym", [("[.] credit", 600), ("[.] debit", 251), ("[.] transfer", 149)]),
        ("SYMBOL", [("[.] credit", 600), ("[.] debit", 251), ("[.] transfer", 149)]),
        ("dso", [("ledger", 1000)]),
        ("dso_daddr", [("ledger", 851), ("anon", 149)]),
        ("comm", [("worker1", 449), ("ledger", 300), ("worker0", 251)]),
        ("tgid", [("100:ledger", 1000)]),
        ("node", [("0", 600), ("1", 400)]),
        ("cpu", [("000", 300), ("001", 300), ("004", 251), ("005", 149)]),
        ("cgroup", [("/bankrupt", 400), ("/bank", 300), ("/bank/teller", 300)]),
        ("op", [("LOAD", 999), ("STORE", 1)]),
        ("snoop", [("HitM", 850), ("N/A", 150)]),
        ("weight", [("600", 600), ("250", 250), ("149", 149), ("0", 1)]),
        ("data_page_size", [("4K", 851), ("2M", 149)]),
        ("srcfile", [("ledger.cpp", 1000)]),
        ("type", [("Account", 851), ("(unknown)", 149)]),
        (
            "typeoff",
            [("Account +0x0 (credits)", 600), ("Account +0x8 (debits)", 251), ("(unknown)", 149)],
        ),
        (
            "dcacheline",
            [
                ("[.] accounts+0x0", 551),
                ("[.] accounts+0x40", 300),
                ("[.] 0x00007f0000000040", 149),
            ],
        ),
        (
            "mem",
            [
                ("L3 hit", 600),
                ("Remote core, same node Any cache hit", 250),
                ("RAM hit", 149),
                ("L1 hit", 1),
            ],
        ),
    ],
)
def test_sort_key(known: Path, key: str, expected: list[tuple[str, int]]) -> None:
    assert weights("-i", known, "-s", key) == expected


def test_json_has_the_documented_shape(known: Path) -> None:
    report = amdmem_json("report", "-i", known, "--sort", "symbol_daddr,srcl", "-g", "none")
    assert (report["schema"], report["source"]) == (1, "ibs")
    event = report["events"][0]
    assert (event["name"], event["samples"], event["weight"]) == ("ibs_op//", 5, 1000)
    keys = {"symbol_daddr": "[.] accounts+0x0", "srcl": "ledger.cpp:14"}
    assert event["rows"][0] == {"overhead": 30, "samples": 1, "weight": 300, "keys": keys}


@pytest.mark.parametrize(
    ("options", "weight"),
    [
        ("-t store", 1),
        ("-t load", 999),
        ("-t load,store", 1000),
        ("-C 1,4", 551),
        ("--tid 100,103", 449),
        ("--pid 100", 1000),
        ("--pid 101", 0),
        ("--comms worker0,ledger", 551),
        ("--dsos ledger", 1000),
        ("--dsos libc.so.6", 0),
        ("--symbols debit,transfer", 400),
        ("--cgroup /bank", 600),
        ("--cgroup bank/teller/", 300),
        ("--time 2,3.5", 550),
        ("--time ,1.999999999", 300),
        ("--time 50%/2", 400),
        ("--time 0%-25%,75%-100%", 450),
        ("--tid 102 -t load", 250),
        ("--percent-limit 25.1", 851),
    ],
)
def test_filter(known: Path, options: str, weight: int) -> None:
    assert sum(row["weight"] for row in rows("-i", known, "-s", "sym", *options.split())) == weight


def test_percentages_are_of_all_samples_unless_relative(known: Path) -> None:
    selected = ("-i", known, "-s", "sym", "--symbols", "credit")
    assert rows(*selected)[0]["overhead"] == 60
    assert rows(*selected, "--percentage", "relative")[0]["overhead"] == 100


def test_fields_and_separator(known: Path) -> None:
    options = ("-q", "-gnone", "-x,", "-F", "period,sample,weight1,mem", "-s", "mem")
    assert amdmem("mem", "report", "-i", known, *options).stdout.splitlines()[:2] == [
        "600,2,300.0,L3 hit",
        "250,1,250.0,Remote core. same node Any cache hit",
    ]


def test_default_columns_follow_the_options(known: Path) -> None:
    def keys(*options: str) -> str:
        return ",".join(rows("-i", known, *options)[0]["keys"])

    common = "mem,sym,dso,symbol_daddr,dso_daddr"
    assert keys().startswith(f"local_weight,{common},snoop,tlb,locked,blocked,local_ins_lat")
    assert keys("-t", "store") == f"{common},tlb,locked"
    assert keys("-p", "--data-page-size").endswith("locked,blocked,phys_daddr,data_page_size")
    assert keys("-T") == "mem,snoop,tlb,type"
    assert keys("-s", "+cpu") == keys() + ",cpu"


def test_time_can_lead_the_order(known: Path) -> None:
    assert weights("-i", known, "-s", "time,overhead,sym", "--time-quantum", "2s") == [
        ("0.000000|[.] credit", 300),
        ("2.000000|[.] credit", 300),
        ("2.000000|[.] debit", 250),
        ("4.000000|[.] transfer", 149),
        ("4.000000|[.] debit", 1),
    ]


def test_call_graph(known: Path) -> None:
    def graph(*options: str) -> list[str]:
        text = amdmem("report", "-i", known, "-q", "-s", "dso", *options).stdout
        return [line.strip(" |") for line in text.splitlines()[1:] if line.strip(" |")]

    assert graph("-g", "graph,20") == [
        *("--60.00%--credit", "transfer", "main"),
        *("--25.10%--debit", "transfer", "main"),
    ]
    assert graph("-G") == ["---main", "transfer", "--60.00%--credit", "--25.10%--debit"]
    assert graph("-gfolded,20,caller", "--max-stack", "2") == [
        "60.00% transfer;credit",
        "25.10% transfer;debit",
    ]
    assert graph("-g", "none") == []


def test_latency_histogram(known: Path) -> None:
    levels = {x["level"]: x for x in amdmem_json("report", "-i", known, "--histogram")["levels"]}
    assert levels["L3 hit"]["buckets"] == [{"low": 256, "high": 511, "samples": 2}]
    assert (levels["L3 hit"]["mean"], levels["L3 hit"]["median"]) == (300, 300)
    assert (levels["L1 hit"]["stores"], levels["L1 hit"]["mean"]) == (1, None)
    assert re.search(r"256-511 +2 +100.0% +#+", amdmem("report", "-i", known, "--histogram").stdout)


def test_recordings_merge_by_build_and_name(ledger: s.Program, known: Path, tmp_path: Path) -> None:
    renamed = Path(shutil.copy(ledger.path, tmp_path / "renamed"))
    other = known_recording(ledger, BASE + 0x1234000, renamed).write(tmp_path / "other.data")
    for key in ("sym,dso", "typeoff", "srcline", "symoff", "mem"):
        doubled = [(text, 2 * weight) for text, weight in weights("-i", known, "-s", key)]
        assert weights("-i", known, "-i", other, "-s", key) == doubled
    assert weights("-i", known, "-i", other, "-s", "symbol_daddr")[2:] == [
        ("[.] accounts+0x8", 502),
        ("[.] anon", 298),
    ]


def test_allocation_site_is_that_of_the_block_at_the_time(
    ledger: s.Program, tmp_path: Path
) -> None:
    recording = s.ledger_process(ledger, BASE)
    recording.events.append(s.Event("heap", s.BASIC | s.RAW, 1, 0x414D444D0001 << 16 | 4))
    credit, debit = (BASE + ledger.symbols[name] + 4 for name in ("credit", "debit"))
    stacks = (1 << 56 | 1, 1, credit, 1 << 56 | 1, 2, debit)
    lives = (2 << 56 | 64, 10, s.HEAP, 1, 3 << 56, 20, s.HEAP, 2 << 56 | 64, 30, s.HEAP, 2)
    recording.sample(event=1, raw=struct.pack("=I17Q", 0, *stacks, *lives))
    for time in (15, 25, 35):
        recording.sample(addr=s.HEAP + 8, source=s.DRAM, weight=time, time=time)
    assert weights("-i", recording.write(tmp_path / "a.data"), "-s", "alloc") == [
        ("ledger.cpp:16", 35),
        ("N/A", 25),
        ("ledger.cpp:14", 15),
    ]


def test_a_line_is_shared_only_through_a_shared_mapping(tmp_path: Path) -> None:
    recording = s.Recording()
    for pid in (1, 2):
        recording.mmap(pid, s.HEAP, 4096)
        recording.mmap(pid, 0x10000 * pid, 4096, "/dev/shm/queue", shared=True, inode=7)
        recording.sample(addr=s.HEAP + pid, pid=pid, tid=pid)
        recording.sample(addr=0x10000 * pid + 64 + pid, pid=pid, tid=pid)
    assert weights("-i", recording.write(tmp_path / "a.data"), "-s", "dcacheline") == [
        ("[s] 0x0000000000000040", 2),
        *[("[.] 0x00007f0000000000", 1)] * 2,
    ]


def test_branches_rank_with_mispredicts_and_speculation(ledger: s.Program, tmp_path: Path) -> None:
    recording = s.ledger_process(ledger, BASE, s.BASIC | s.BRANCHES)
    caller, credit = (BASE + ledger.symbols[name] for name in ("transfer", "credit"))
    right, wrong = (caller, credit, 2 | 3 << 24 | 7 << 4), (credit, caller, 1 | 1 << 24)
    recording.sample(branches=(right, wrong, right))
    assert weights("-i", recording.write(tmp_path / "a.data"), "-b") == [
        ("ledger|ledger|[.] transfer|[.] credit|7|N|SPEC_CORRECT_PATH", 2),
        ("ledger|ledger|[.] credit|[.] transfer|-|Y|SPEC_WRONG_PATH", 1),
    ]


def test_software_source_claims_no_latency_and_hides_its_evidence(tmp_path: Path) -> None:
    tag, fields = 0x414D444D0001 << 16, s.MEMORY | s.RAW
    recording = s.Recording(
        [s.Event("tick", fields, 1, tag | 2), s.Event("near", fields, 1, tag | 3)]
    )
    for event in (0, 1):
        recording.sample(source=0x1E05080022, event=event, raw=bytes(12))
    path = recording.write(tmp_path / "a.data")
    (event,) = amdmem_json("report", "-i", path, "-F", "weight1,local_weight,mem,snoop")["events"]
    assert (event["samples"], event["rows"][0]["weight1"]) == (1, None)
    assert set(event["rows"][0]["keys"].values()) == {"N/A"}
    assert len(amdmem("export", "-i", path, "--format", "csv").stdout.splitlines()) == 2
    assert len(amdmem("script", "-i", path).stdout.splitlines()) == 2


def test_without_memory_samples_it_falls_back(tmp_path: Path) -> None:
    recording = s.Recording([s.Event("cycles", s.BASIC, 0)])
    recording.sample()
    path = recording.write(tmp_path / "a.data")
    assert weights("-i", path) == [(":100|[unknown]|[.] 0x0000000000001000", 4000)]
    assert "has no memory samples" in amdmem("report", "-i", path).stderr
    assert "amdmem record" in amdmem("report", "-i", path, "--mem-mode", status=1).stderr
    assert "-b or -j" in amdmem("report", "-i", path, "-b", status=1).stderr
    assert "call chains" in amdmem("report", "-i", path, "-g", status=1).stderr


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("-s symbol,bogus", "'bogus'"),
        ("-F overhead,bogus", "'bogus'"),
        ("-s symbol_from", "add -b"),
        ("--time 5,1", "'5,1'"),
        ("--time 10%/11", "'10%/11'"),
        ("-t fetch", "'fetch'"),
        ("-C 3-1", "'3-1'"),
        ("-g sideways", "'sideways'"),
        ("--time-quantum 0ms", "'0ms'"),
        ("--hierarchy", "--hierarchy"),
        ("--json --header", "do not go together"),
        ("--json --stats", "do not go together"),
        ("perf.data", "-i FILE"),
    ],
)
def test_bad_usage_is_named(known: Path, options: str, named: str) -> None:
    result = amdmem("report", "-i", known, *options.split(), status=2)
    assert named in result.stderr and result.stdout == ""


@pytest.mark.parametrize(
    "command",
    [
        "report",
        "report --json -s dcacheline,tid",
        "report -s sym,mem -g graph,0",
        "script -F +addr,+data_src",
        "export --format csv",
        "export --format folded",
        "export --format pprof",
    ],
)
@pytest.mark.threaded
def test_output_is_the_same_for_any_number_of_jobs(busy: Path, command: str) -> None:
    outputs = {amdmem(*command.split(), "-i", busy, "--jobs", jobs).stdout for jobs in (1, 2, 7)}
    assert len(outputs) == 1 and len(outputs.pop()) > 50


def test_many_rows_are_complete_distinct_and_in_order(busy: Path) -> None:
    found = rows("-i", busy, "-g", "none", "-s", "symbol_daddr,local_weight,tid,mem")
    assert len(found) > 15_000 and sum(row["samples"] for row in found) == 120_000
    assert len({tuple(row["keys"].values()) for row in found}) == len(found)
    assert all(a["weight"] >= b["weight"] for a, b in zip(found, found[1:], strict=False))


def test_reads_a_pipe_but_not_an_idle_one(known: Path, tmp_path: Path) -> None:
    piped = run("sh", "-c", 'cat "$1" | "$0" report -s dso -q -g none', AMDMEM, known)
    assert piped.stdout.split() == ["100.00%", "5", "ledger"]
    shutil.copy(known, tmp_path / "perf.data")
    idle = run("sh", "-c", 'true | "$0" report -s dso -q -g none', AMDMEM, cwd=tmp_path)
    assert idle.stdout == piped.stdout


def on_terminal(
    columns: int, environment: dict[str, str], *arguments: object, status: int = 0
) -> str:
    controller, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, columns))
    settings = os.environ | {"TERM": "xterm", "NO_COLOR": "", "PAGER": ""} | environment
    command = [str(word) for word in (AMDMEM, *arguments)]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=terminal, env=settings
    ) as child:
        os.close(terminal)
        output = b""
        with pytest.raises(OSError):  # how a terminal says that its last writer has gone
            while True:
                output += os.read(controller, 1 << 16)
    os.close(controller)
    assert child.returncode == status
    return output.decode()


@pytest.mark.parametrize("columns", [40, 80, 132])
def test_text_fits_the_terminal(known: Path, columns: int) -> None:
    text = on_terminal(columns, {"NO_COLOR": "1"}, "report", "-i", known, "--stdio")
    assert max(map(len, text.splitlines())) <= columns
    assert "30.00%" in text and "No room for" in text and "\x1b" not in text


def test_terminal_gets_colour_and_a_pager(known: Path, busy: Path) -> None:
    report = ("report", "--stdio", "-i")
    assert "\x1b[31m" in on_terminal(80, {}, *report, known)
    assert on_terminal(80, {"PAGER": "sed 's/^/paged /'"}, *report, known).startswith("paged #")
    assert "30.00%" in on_terminal(80, {"PAGER": "no-such-pager"}, *report, known)
    assert len(on_terminal(80, {"PAGER": "head -1"}, *report, busy).splitlines()) == 1


def test_leaving_the_pager_does_not_skip_the_gate(tmp_path: Path) -> None:
    recording = s.Recording()
    for line in range(300):
        for number in range(64):
            source, thread = (s.STORE, s.REMOTE_HITM)[number // 2 % 2], number % 2
            address = s.HEAP + (line << 20) + 8 * thread
            recording.sample(0x1000 + line, address, source, 99, tid=100 + thread, cpu=thread)
    gate = ["c2c", "-i", recording.write(tmp_path / "a.data"), "--show-all", "--fail-on", "any"]
    assert len(amdmem(*gate, status=3).stdout) > 1 << 16  # more than a pipe holds
    assert on_terminal(80, {"PAGER": "true"}, *gate, status=3) == ""


def test_a_page_is_written_from_a_terminal_too(known: Path, tmp_path: Path) -> None:
    page = tmp_path / "page.html"
    with Terminal(tmp_path, "sh") as terminal:
        terminal.type(f"{AMDMEM} report -i {known} --html page.html\n")
        terminal.expect("wrote page.html")
    assert page.read_text().endswith("</html>\n")


def test_a_failed_write_keeps_the_older_file(known: Path, tmp_path: Path) -> None:
    page, link = tmp_path / "pages" / "page.html", tmp_path / "link.html"
    page.parent.mkdir()
    page.write_text("older")
    page.chmod(0o640)
    link.symlink_to("pages/page.html")
    command = [AMDMEM, "report", "-i", known, "--html", link]
    refused = run("sh", "-c", 'ulimit -f 1; exec "$@"', "sh", *command, status=1)
    assert "too large" in refused.stderr
    assert page.read_text() == "older" and list(page.parent.iterdir()) == [page]
    run(*command)
    assert link.is_symlink() and page.read_text().endswith("</html>\n")
    assert page.stat().st_mode & 0o777 == 0o640


def test_on_a_terminal_empty_columns_give_way_to_types() -> None:
    report = ["report", "--stdio", "-i", ROOT / "tests" / "data" / "software-v1.data"]
    shown, piped = on_terminal(250, {}, *report), amdmem(*report).stdout
    assert "Data Type Offset" in shown and "Snoop" not in shown
    assert "Data Type Offset" not in piped and "Snoop" in piped
