"""What only a real AMD machine can show. Skipped without IBS; scripts/test-hardware runs it."""

import os
from collections import Counter
from pathlib import Path

import pytest
from double import ACTIVITY
from harness import AMDMEM, amdmem, amdmem_json, run
from recorded import LOAD, STORE, USER_MODE, needs_perf, perf_reads, samples

MACHINE = amdmem_json("doctor") if AMDMEM.exists() else {}
pytestmark = pytest.mark.skipif(MACHINE.get("source") != "ibs", reason="IBS does not open here")
# Offset, then width, of the members of activity.cpp's counters.
MEMBERS = {0: 8, 8: 4, 12: 2}


def record(out: Path, *options: object) -> tuple[int, int]:
    """The program's pid, and the address of its counters."""
    result = amdmem("record", "--source=ibs", "-o", out, *options, ACTIVITY, "threads", 2)
    pid, counters = result.stdout.split()
    return int(pid), int(counters, 16)


def test_samples_are_the_programs_own_loads_and_stores(out: Path) -> None:
    pid, counters = record(out, "--all-user")
    found = samples(out)
    assert {(sample.pid, sample.mode) for sample in found} == {(pid, USER_MODE)}
    assert {sample.op for sample in found} == {LOAD, STORE}
    own = Counter(
        (one.addr - counters, one.width) for one in found if 0 <= one.addr - counters < 64
    )
    assert own.keys() <= MEMBERS.items() and own.total() > len(found) / 2 > 50
    perf_reads(out)


@pytest.mark.parametrize(("kind", "op"), [("load", LOAD), ("store", STORE)])
def test_one_type(out: Path, kind: str, op: int) -> None:
    record(out, "-t", kind)
    assert {sample.op for sample in samples(out)} == {op}


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_the_contended_line_is_found(out: Path) -> None:
    _, counters = record(out)
    result = amdmem_json("c2c", "-i", out)
    assert int(result["cachelines"][0]["address"], 16) == counters
    assert any(sample.weight > 0 for sample in samples(out))
    hitms = result["totals"]["local_hitm"] + result["totals"]["remote_hitm"]
    assert (hitms == 0) == (MACHINE["cpu"]["generation"] == "Zen 3")


@needs_perf
def test_the_share_of_memory_ops_is_what_perf_sees(tmp_path: Path, out: Path) -> None:
    if MACHINE["rung"] == 4 or not MACHINE["privileged"]:
        pytest.skip("perf needs privilege, and a kernel that decodes IBS")
    theirs = tmp_path / "theirs.data"
    run(
        "perf",
        "record",
        "-N",
        "-o",
        theirs,
        "-e",
        "ibs_op//",
        "-d",
        "-c",
        200000,
        ACTIVITY,
        "threads",
        2,
    )
    lines = run("perf", "script", "-i", theirs, "-F", "data_src").stdout.splitlines()
    record(out, "-c", 200000)
    assert len(samples(out)) == pytest.approx(sum("OP N/A" not in line for line in lines), rel=0.5)
