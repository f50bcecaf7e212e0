"""c2c and diff on recordings with known contents."""

import platform
import random
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pytest
from harness import BUILD, amdmem, amdmem_json, run
from synthetic import (
    CALLCHAIN,
    HEAP,
    L1_HIT,
    LOCAL_HITM,
    MEMORY,
    REMOTE_HITM,
    STORE,
    Event,
    Program,
    Recording,
    build_ledger,
    busy_ledger,
    ledger_process,
    read_program,
)

ZEN3 = "AuthenticAMD,25,1,1"
TICK = 250_000
Report = dict[str, Any]


def process(cpuid: str = Recording.cpuid) -> Recording:
    recording = Recording(cpuid=cpuid)
    for pid in (100, 200):
        recording.comm(pid, pid, "server")
        recording.mmap(pid, HEAP, 1 << 30)
    return recording


def hammer(
    recording: Recording,
    thread: int,
    address: int,
    sources: tuple[int, ...] = (STORE, LOCAL_HITM),
    ticks: Iterable[int] = range(200),
    **fields: int,
) -> None:
    """One sample a tick from a thread on a CPU of its own, unless `fields` say otherwise."""
    for tick in ticks:
        source = sources[tick % len(sources)]
        recording.sample(
            **{"tid": 101 + thread, "cpu": thread, "ip": 0x1000 + thread} | fields,
            addr=address,
            source=source,
            weight=0 if source in (STORE, L1_HIT) else 100,
            time=10**9 + tick * TICK + thread * 1000,
        )


def analyse(recording: Recording, directory: Path, *options: str) -> Report:
    return amdmem_json("c2c", "-i", recording.write(directory / "perf.data"), *options)


def verdicts(report: Report) -> list[tuple[int, str, str]]:
    return [
        (int(line["address"], 16) - HEAP, line["verdict"], line["evidence"])
        for line in report["cachelines"]
    ]


@pytest.mark.parametrize(
    ("offsets", "verdict"),
    [([[0], [8]], "false-sharing"), ([[8], [8]], "true-sharing"), ([[0, 8], [0, 16]], "mixed")],
)
@pytest.mark.parametrize("evidence", ["hitm", "addresses"])
def test_bytes_decide_the_verdict(
    tmp_path: Path, offsets: list[list[int]], verdict: str, evidence: str
) -> None:
    recording = process() if evidence == "hitm" else process(ZEN3)
    sources = (STORE, LOCAL_HITM if evidence == "hitm" else L1_HIT, STORE)
    for thread, own in enumerate(offsets):
        for turn, offset in enumerate(own):
            hammer(recording, thread, HEAP + offset, sources, range(turn, 200, len(own)))
    report = analyse(recording, tmp_path)
    assert verdicts(report) == [(0, verdict, evidence)]
    assert (report["totals"]["local_hitm"] is None) == (evidence == "addresses")
    assert any("Zen 3" in note for note in report["notes"]) == (evidence == "addresses")


def test_a_thread_without_an_id_counts_as_another(tmp_path: Path) -> None:
    """The kernel gives the tid -1 to a task that is exiting."""
    recording = process()
    hammer(recording, 0, HEAP)
    hammer(recording, 1, HEAP + 8, tid=0xFFFFFFFF)
    report = analyse(recording, tmp_path)
    assert verdicts(report) == [(0, "false-sharing", "hitm")]
    assert [offset["tids"] for offset in report["cachelines"][0]["offsets"]] == [[101], []]
    for view in [], ["--function", "--matrix"], ["--perf-style"], ["--html", tmp_path / "page"]:
        amdmem("c2c", "-i", tmp_path / "perf.data", *view)


def test_counts_by_line_and_offset(tmp_path: Path) -> None:
    recording = process()
    hammer(recording, 0, HEAP + 64, (STORE, LOCAL_HITM, LOCAL_HITM, L1_HIT))
    hammer(recording, 5, HEAP + 72, (REMOTE_HITM,))
    hammer(recording, 1, HEAP + 4096, (REMOTE_HITM & ~(0x1F << 19) | 1 << 19,), range(100))
    report = analyse(recording, tmp_path)
    counts = ("loads", "stores", "local_hitm", "remote_hitm")
    (line,) = report["cachelines"]
    assert [report["totals"][key] for key in ("samples", *counts)] == [500, 450, 50, 100, 200]
    assert [line[key] for key in counts] == [350, 50, 100, 200]
    assert [[row[key] for key in ("offset", "tids", *counts)] for row in line["offsets"]] == [
        [0, [101], 150, 50, 100, 0],
        [8, [106], 200, 0, 0, 200],
    ]
    (finding,) = report["findings"]
    assert (finding["cost_percent"], finding["cost_basis"]) == (75, "load-latency")


def test_innocent_hitms_are_not_listed(tmp_path: Path) -> None:
    recording = process()
    for thread in range(2):
        hammer(recording, thread + 2, HEAP + 64 + 8 * thread, cpu=2)  # one CPU
        hammer(recording, thread + 4, HEAP + 128, pid=100 + 100 * thread)  # private copies
    for phase in range(6):  # each hand-over costs one HITM
        ticks = range(40 * phase, 40 * phase + 40)
        hammer(recording, 6 + phase % 2, HEAP + 192, (LOCAL_HITM,), ticks[:1])
        hammer(recording, 6 + phase % 2, HEAP + 192, (STORE,), ticks[1:])
    assert verdicts(analyse(recording, tmp_path)) == []
    assert "No contended cache lines" in amdmem("c2c", cwd=tmp_path).stdout


def test_an_update_that_perf_stored_as_a_load_still_writes(tmp_path: Path) -> None:
    if platform.machine() != "x86_64":
        pytest.skip("the instruction is x86's")
    source = tmp_path / "update.cpp"
    source.write_text('asm("update: addq $1, (%rdi)\\nlook: movq (%rdi), %rax"); int main() {}')
    run("c++", "-no-pie", "-Wl,--build-id", source, "-o", tmp_path / "update")
    program, recording = read_program(tmp_path / "update"), process()
    recording.load(100, program, 0)
    for thread, (name, offset) in enumerate([("update", 0), ("update", 8), ("look", 64)] * 2):
        hammer(recording, thread, HEAP + offset, (LOCAL_HITM,), ip=program.symbols[name])
    hammer(recording, 7, HEAP + 4096, (STORE,))
    assert verdicts(analyse(recording, tmp_path)) == [(0, "mixed", "hitm")]


def test_shared_memory_is_one_line_at_two_addresses(tmp_path: Path) -> None:
    recording = process()
    for thread, (pid, start) in enumerate([(100, 0x10000), (200, 0x90000)]):
        recording.mmap(pid, start, 8192, "/dev/shm/board", shared=True, inode=77)
        hammer(recording, thread, start + 4096 + 8 * thread, pid=pid)
    (line,) = analyse(recording, tmp_path)["cachelines"]
    assert (line["address"], line["verdict"]) == ("0x11000", "false-sharing")


def test_a_line_with_a_thousandth_of_the_hitms_is_listed(tmp_path: Path) -> None:
    recording = process()
    for thread in range(2):
        hammer(recording, thread, HEAP, ticks=range(1990))
        hammer(recording, thread + 2, HEAP + 640, ticks=range(2), ip=0x2000)
    hammer(recording, 4, HEAP + 1280, ticks=[0], ip=0x3000)
    hammer(recording, 5, HEAP + 1280, ticks=[1], ip=0x3000)
    assert [line[0] for line in verdicts(analyse(recording, tmp_path))] == [0, 640]
    assert len(analyse(recording, tmp_path, "--show-all")["cachelines"]) == 3


def test_stray_coincidences_stay_out_but_thin_sharing_is_one_finding(tmp_path: Path) -> None:
    def scattered(lines: int) -> Report:
        recording, chance = process(ZEN3), random.Random(lines)
        for tick in range(4000):
            for thread in range(2):
                address = HEAP + 64 * chance.randrange(lines) + 8 * thread
                hammer(recording, thread, address, (STORE,), [tick], ip=0x1000)
        return analyse(recording, tmp_path)

    assert scattered(20_000)["findings"] == []
    (finding,) = scattered(500)["findings"]
    assert finding["verdict"] == "false-sharing"
    assert len(finding["cachelines"]) > 30


def test_lines_that_met_only_at_a_hand_over_are_not_a_fight(tmp_path: Path) -> None:
    recording = process(ZEN3)
    for line in range(20):
        start, first = 20 * line, line % 2
        hammer(recording, first, HEAP + 64 * line, (STORE,), range(start, start + 2), ip=0x1000)
        hammer(
            recording, 1 - first, HEAP + 64 * line, (STORE,), range(start + 2, start + 5), ip=0x1000
        )
    assert analyse(recording, tmp_path)["findings"] == []


def test_line_size_and_ranking_options(tmp_path: Path) -> None:
    recording = process()
    for thread in range(2):
        hammer(recording, thread, HEAP + 64 * thread, (STORE,))
        hammer(recording, thread + 2, HEAP + 256, ip=0x2000)
        hammer(recording, thread + 4, HEAP + 512, (STORE, REMOTE_HITM), range(50), ip=0x3000)

    def addresses(*options: str) -> list[int]:
        return [line[0] for line in verdicts(analyse(recording, tmp_path, *options))]

    assert addresses() == [256, 512]
    assert addresses("-d", "rmt") == [512, 256]
    assert sorted(addresses("--double-cl")) == [0, 256, 512]
    assert addresses("--cacheline-size", "128") == addresses("--double-cl")


def test_matrix_says_who_meets_whom(tmp_path: Path) -> None:
    recording = process()
    for thread, line in [(0, 0), (4, 0), (1, 64), (2, 64)]:
        hammer(recording, thread, HEAP + line + 8 * thread)
    matrix = analyse(recording, tmp_path, "--matrix")["matrix"]
    assert matrix["threads"]["rows"] == [101, 102, 103, 105]
    met = [[count > 0 for count in row] for row in matrix["threads"]["cells"]]
    assert [row.index(True) for row in met] == [3, 2, 1, 0] and sum(map(sum, met)) == 4
    assert matrix["nodes"]["cells"] == [[400, 400], [400, 0]]
    assert "by thread" in amdmem("c2c", "-i", tmp_path / "perf.data", "--matrix").stdout


def test_text_names_fields_functions_and_callers(tmp_path: Path, ledger: Program) -> None:
    path = busy_ledger(ledger, 0, 3000, MEMORY | CALLCHAIN).write(tmp_path / "perf.data")
    text = amdmem("c2c", "report", "-i", path, "--stdio").stdout
    for words in ("False sharing in accounts", "accounts[1].", "ledger.cpp:", "alignas(64)"):
        assert words in text
    assert "transfer" in text
    assert "transfer" not in amdmem("c2c", "-i", path, "-g", "none").stdout.split("\n2. ")[0]
    assert "disturbed by credit" in amdmem("c2c", "-i", path, "--function").stdout


def test_recordings_merge_by_name_not_address(tmp_path: Path) -> None:
    program = build_ledger(tmp_path, "-pie", "-fPIE")
    paths = [
        busy_ledger(program, base, 2000).write(tmp_path / f"{base:x}.data")
        for base in (0x555500000000, 0x566600000000)
    ]
    alone = amdmem_json("c2c", "-i", paths[0])["findings"][0]
    merged = amdmem_json("c2c", "-i", paths[0], "-i", paths[1])["findings"][0]
    assert (merged["object"], merged["recordings"]) == ("accounts", 2)
    assert len(merged["cachelines"]) == 2 * len(alone["cachelines"])
    assert merged["cost_percent"] == pytest.approx(alone["cost_percent"], abs=0.01)

    diff = amdmem_json("diff", *paths, "--fail-on", "false-sharing")
    assert (diff["gone"], diff["new"]) == ([], [])
    assert diff["kept"][0]["before"]["cachelines"] != diff["kept"][0]["after"]["cachelines"]


def test_gate_and_diff(tmp_path: Path, ledger: Program) -> None:
    bad = busy_ledger(ledger, 0, 2000).write(tmp_path / "bad.data")
    quiet = process()
    hammer(quiet, 0, HEAP, (STORE,))
    good = quiet.write(tmp_path / "good.data")
    gate = ("--fail-on", "false-sharing")
    assert "tripped" in amdmem("c2c", "-i", bad, *gate, status=3).stderr
    amdmem("c2c", "-i", bad, *gate, "--min-cost", "99")
    amdmem("c2c", "-i", good, *gate)
    assert amdmem_json("diff", bad, good, *gate)["gone"][0]["object"] == "accounts"
    assert "New   False sharing in accounts" in amdmem("diff", good, bad, *gate, status=3).stdout


@pytest.mark.threaded
@pytest.mark.parametrize("view", [["--json", "--matrix"], ["--perf-style", "-NN", "-c", "tid"]])
def test_output_is_the_same_at_any_thread_count(
    tmp_path: Path, ledger: Program, view: list[str]
) -> None:
    path = tmp_path / "server.data"
    run(BUILD / "bench" / "make_recording", path, 120_000, ledger.path, "-g")
    outputs = {amdmem("c2c", "-i", path, *view, "--jobs", jobs).stdout for jobs in (1, 2, 5)}
    assert len(outputs) == 1 and len(outputs.pop()) > 100_000


@pytest.fixture(scope="module")
def many_units(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A recording of code in which each function uses the globals of a dozen other units."""
    directory, units = tmp_path_factory.mktemp("units"), range(12)
    types = "".join(f"struct T{n} {{ long a, b; }}; extern struct T{n}* p{n};\n" for n in units)
    for unit in units:
        uses = "".join(f"p{(unit + n) % 12}->b += {n + 2}; " for n in units)
        (directory / f"{unit}.c").write_text(
            f"{types}struct T{unit}* p{unit};\nvoid f{unit}(void) {{ {uses}}}\n"
            + ("int main(void) {}\n" if unit == 0 else "")
        )
    # Far apart, since each stretch of code has its own symbolizer.
    flags = ["-O2", "-g", "-gz", "-falign-functions=65536"]
    run("cc", *flags, *directory.glob("*.c"), "-o", directory / "program")
    path = directory / "perf.data"
    run(BUILD / "bench" / "make_recording", path, 60_000, directory / "program")
    return path


@pytest.mark.threaded
@pytest.mark.skipif(platform.machine() != "x86_64", reason="infers types from x86 code")
@pytest.mark.parametrize("view", [["c2c"], ["c2c", "--json"], ["report", "-s", "typeoff"]])
def test_names_do_not_depend_on_which_thread_asks_first(many_units: Path, view: list[str]) -> None:
    outputs = {amdmem(*view, "-i", many_units, "--jobs", jobs).stdout for jobs in (1, 2, 3, 8)}
    assert len(outputs) == 1 and "T11" in outputs.pop()


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["-i", "absent.data"], 1, "record first"),
        (["-i", "empty.data"], 1, "is empty"),
        (["-i", "text.data"], 1, "not a perf.data"),
        (["-i", "cut.data"], 1, "--force"),
        (["-i", "cycles.data"], 1, "amdmem record"),
        (["--stitch-lbr"], 2, "no option --stitch-lbr"),
        (["-d", "far"], 2, "far"),
        (["-c", "cpu"], 2, "coalesce by 'cpu'"),
        (["--heap"], 2, "no command"),
        (["--min-cost", "1"], 2, "--fail-on"),
        (["--perf-style", "--json"], 2, "cannot be combined"),
        (["--", "./no-such-program"], 1, "no-such-program"),
    ],
)
def test_bad_input(tmp_path: Path, arguments: list[str], status: int, words: str) -> None:
    recording = process()
    hammer(recording, 0, HEAP)
    (tmp_path / "cut.data").write_bytes(recording.write(tmp_path / "whole").read_bytes()[:5000])
    (tmp_path / "empty.data").touch()
    (tmp_path / "text.data").write_text("samples,loads\n" * 20)
    cycles = Recording([Event("cycles", fields=7, type=0)])
    cycles.sample()
    cycles.write(tmp_path / "cycles.data")
    result = amdmem("c2c", *arguments, status=status, cwd=tmp_path)
    assert words in result.stderr and "fix: " in result.stderr
    assert result.stdout == ""


def test_diff_compares_two_reports_by_any_keys(tmp_path: Path, ledger: Program) -> None:
    paths = []
    for credits, debits in (30, 10), (0, 20):
        recording = ledger_process(ledger, 0)
        for function, count in ("credit", credits), ("debit", debits):
            for _ in range(count):
                recording.sample(ledger.symbols[function])
        paths.append(recording.write(tmp_path / f"{credits}.data"))
    (event,) = amdmem_json("diff", "--sort", "symbol", *paths)["events"]
    assert [(row["keys"]["symbol"][4:], row["delta"], row["after"]) for row in event["rows"]] == [
        ("credit", -75, None),
        ("debit", 75, {"overhead": 100, "samples": 20}),
    ]
    assert "75.00%  -75.00%" in amdmem("diff", "-s", "symbol", *paths).stdout
    assert "sort key" in amdmem("diff", "-s", "nonsense", *paths, status=2).stderr
