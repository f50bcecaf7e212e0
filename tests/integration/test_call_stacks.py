"""Each form in which a recording can hold a call stack."""

import shutil
import struct
from pathlib import Path

import pytest
import synthetic as s
from harness import ROOT, amdmem, run

BRANCH_CALL_STACK = 1 << 11
DEFERRED_CONTEXT, DEFERRED_RECORD = 2**64 - 640, 22


def stacks_in(path: Path) -> list[list[str]]:
    text = amdmem("script", "-i", path, "-F", "ip,sym").stdout
    return [[line.split()[1] for line in t.strip().splitlines()] for t in text.split("\n\n")[:-1]]


@pytest.mark.parametrize("flags", ["-fomit-frame-pointer", "-fomit-frame-pointer -static"])
def test_saved_stacks_unwind_to_main(tmp_path: Path, flags: str) -> None:
    program, path = tmp_path / "deep", tmp_path / "perf.data"
    run("c++", "-O2", *flags.split(), ROOT / "tests/programs/deep_calls.cpp", "-o", program)
    options = ["-e", "cpu-clock:u", "-N", "--call-graph", "dwarf,2048", "-o", path]
    if not shutil.which("perf") or run("perf", "record", *options, program, status=None).returncode:
        pytest.skip("perf cannot record here")
    inner = [stack[:4] for stack in stacks_in(path) if stack[0] == "inner"]
    assert inner and all(stack == ["inner", "middle", "outer", "main"] for stack in inner)


def test_saved_stacks_go_on_through_a_signal_handler(tmp_path: Path) -> None:
    program, path = tmp_path / "deep", tmp_path / "perf.data"
    run("c++", "-O2", ROOT / "tests/programs/deep_calls.cpp", "-o", program)
    options = ["-e", "cpu-clock:u", "-N", "-F", "500", "--call-graph", "dwarf,32768", "-o", path]
    command = ["perf", "record", *options, program, "in a handler"]
    if not shutil.which("perf") or run(*command, status=None).returncode:
        pytest.skip("perf cannot record here")
    own = ["inner", "middle", "outer", "handler", "interrupted", "main"]
    inner = [stack for stack in stacks_in(path) if stack[0] == "inner"]
    assert len(inner) > 1
    assert all([name for name in stack if name in own] == own for stack in inner)


def test_a_branch_call_stack(ledger: s.Program, tmp_path: Path) -> None:
    at = ledger.symbols
    recording = s.ledger_process(ledger, 0, s.MEMORY | s.CALLCHAIN | s.BRANCHES)
    recording.events[0].branch_filter = BRANCH_CALL_STACK
    calls = ((at["transfer"] + 4, at["credit"], 0), (at["main"] + 4, at["transfer"], 0))
    recording.sample(at["credit"] + 3, branches=calls)
    assert stacks_in(recording.write(tmp_path / "perf.data")) == [["credit", "transfer", "main"]]


def test_deferred_frames_join_their_sample(ledger: s.Program, tmp_path: Path) -> None:
    at = ledger.symbols
    recording = s.ledger_process(ledger, 0, s.MEMORY | s.CALLCHAIN)
    for cookie, callers in [(7, ["transfer", "main"]), (8, ["main"])]:
        recording.sample(at["credit"], callers=(DEFERRED_CONTEXT, cookie))
        frames = [at[name] + 4 for name in callers]
        body = struct.pack(f"{len(frames) + 2}Q", cookie, len(frames), *frames)
        recording.side_band(DEFERRED_RECORD, body, 100)
    stacks = stacks_in(recording.write(tmp_path / "perf.data"))
    assert stacks == [["credit", "transfer", "main"], ["credit", "main"]]
