"""IBS on each generation and kernel: the double samples a program's own ops, through its caches."""

import os
import re
import struct
import sys
from pathlib import Path

import pytest
import synthetic as s
from double import RUNGS, Double
from harness import amdmem, amdmem_json, run
from recorded import LOAD, STORE, USER_MODE, can_record, needs_two_cpus, perf_reads, record, samples

pytestmark = can_record
# The highest perf_event_paranoid at which each kernel lets an ordinary user have IBS.
PARANOID = {600: 0, 601: 0, 612: 1, 614: 2, 615: 2, 616: 2, 701: 2}
QUICK = [(2, 600), (3, 601), (3, 614), (4, 612), (5, 616), (6, 701)]
MACHINES = [
    pytest.param(zen, kernel, marks=[] if (zen, kernel) in QUICK else [pytest.mark.full])
    for zen, kernel in sorted({*QUICK, *((zen, k) for zen in range(2, 7) for k in RUNGS.values())})
]
ACCESS_LOAD, ACCESS_STORE = 1, 2


@needs_two_cpus
@pytest.mark.parametrize(("zen", "kernel"), MACHINES)
def test_an_ordinary_user_finds_false_sharing(
    tmp_path: Path, out: Path, awkward: Path, zen: int, kernel: int
) -> None:
    double = Double(tmp_path, kernel, zen, paranoid=PARANOID[kernel])
    record(out, "-F", 10000, awkward, "one-line", 0.5, env=double.env(COMPLEX=1 + zen % 2))
    report = amdmem_json("c2c", "-i", out)
    assert report["source"] == "ibs"
    assert [(one["verdict"], one["object"]) for one in report["findings"]] == [
        ("false-sharing", "scores")
    ]
    assert bool(report["totals"]["local_hitm"] or report["totals"]["remote_hitm"]) == (zen != 3)
    assert double.opened()[-1]["raw"] == (kernel <= 601)


@needs_two_cpus
@pytest.mark.parametrize("zen", [3, 5])
def test_separate_lines_are_innocent(tmp_path: Path, out: Path, awkward: Path, zen: int) -> None:
    record(out, "-F", 10000, awkward, "two-lines", 0.4, env=Double(tmp_path, 615, zen).env())
    assert len(samples(out)) > 500
    assert amdmem_json("c2c", "-i", out)["findings"] == []


@pytest.mark.parametrize(("kernel", "options"), [(614, ""), (614, "--raw"), (600, ""), (616, "")])
def test_the_instruction_says_what_the_registers_would(
    tmp_path: Path, out: Path, awkward: Path, kernel: int, options: str
) -> None:
    def accesses(*more: str) -> set[tuple[int, ...]]:
        env = Double(tmp_path, kernel).env()
        result = record(out, *options.split(), *more, "-F", 20000, awkward, "widths", 0.1, env=env)
        assert ("NMI handler" in result.stderr) == bool(options)
        line = int(result.stdout.split()[1], 16)
        own = [one for one in samples(out) if 0 <= one.addr - line < 64]
        return {(one.addr - line, one.width, one.op, one.place >> 40) for one in own}

    both = ACCESS_LOAD | ACCESS_STORE
    assert accesses() == {(0, 4, LOAD, both), (8, 2, LOAD, ACCESS_LOAD), (16, 1, STORE, 2)}
    assert accesses("-t", "store") == {(0, 4, STORE, both), (16, 1, STORE, ACCESS_STORE)}


@pytest.mark.parametrize(("zen", "kernel"), [(4, 612), (6, 701)])
def test_raw_is_not_warned_of_where_it_is_safe(tmp_path: Path, zen: int, kernel: int) -> None:
    said = amdmem("record", "--raw", "--dry-run", env=Double(tmp_path, kernel, zen).env())
    assert "|RAW|" in said.stdout and not said.stderr


def test_the_double_dies_of_raw_that_nobody_asked_for(tmp_path: Path) -> None:
    attr = "struct.pack('IIQQQ', 11, 128, 0, 1600, 1024).ljust(128, bytes(1))"
    script = f"import ctypes, struct; ctypes.CDLL(None).syscall(298, {attr}, 0, -1, -1, 0)"
    run(sys.executable, "-c", script, env=Double(tmp_path, 612).env())
    assert (
        "NMI"
        in run(sys.executable, "-c", script, env=Double(tmp_path, 614).env(), status=-6).stderr
    )


def test_a_call_chain_starts_at_the_op(tmp_path: Path, out: Path, awkward: Path) -> None:
    record(out, "-g", "-F", 20000, awkward, "widths", 0.1, env=Double(tmp_path).env())
    found = samples(out)
    assert len(found) > 300
    for sample in found:
        assert struct.unpack_from("2Q", sample.callchain) == (s.USER_CONTEXT, sample.ip)
    perf_reads(out, ["script --no-inline"])


def test_perfs_own_call_chains_are_read_from_the_op(tmp_path: Path, out: Path) -> None:
    recording = s.Recording([s.Event(fields=s.IDENTIFIER | s.IP | s.TID | s.TIME | s.CALLCHAIN)])
    kernel_context, in_kernel, exact_user = 2**64 - 128, 0xFFFFFFFF81000000, 1 << 14 | USER_MODE
    chain = (kernel_context, in_kernel, s.USER_CONTEXT, 0x1008, 0x2000)
    recording.add(9, struct.pack("QQIIQ6Q", 1, 0x1000, 100, 100, 5, 5, *chain), exact_user)
    assert amdmem("script", "-F", "ip", "-i", recording.write(out)).stdout.split() == [
        "1000",
        "2000",
    ]


def test_guests_are_left_out(tmp_path: Path, out: Path, awkward: Path) -> None:
    result = record(out, awkward, "alone", 0.2, env=Double(tmp_path).env(GUEST=2))
    assert {sample.mode for sample in samples(out)} == {USER_MODE}
    assert re.search(r"left out \d\d+ samples of virtual machines", result.stderr)


def test_guests_in_perfs_files_are_left_out(out: Path) -> None:
    recording = s.Recording([s.Event(fields=s.IDENTIFIER | s.IP | s.TID | s.TIME)])
    for mode in USER_MODE, 4, 5:
        recording.add(9, struct.pack("QQIIQ", 1, 0x1000 * mode, 100, 100, 5), mode)
    assert amdmem("script", "-F", "ip", "-i", recording.write(out)).stdout.split() == ["2000"]


def test_a_cpu_that_goes_silent_is_named(tmp_path: Path, out: Path, awkward: Path) -> None:
    said = record(out, awkward, "alone", 1.2, env=Double(tmp_path).env(STALL=200)).stderr
    assert f"samples stopped on CPU {min(os.sched_getaffinity(0))} while" in said
    script = f"{awkward} alone 0.1; sleep 0.5"
    assert "warning" not in record(out, "sh", "-c", script, env=Double(tmp_path).env()).stderr


@pytest.mark.parametrize("kernel", [600, 612, 614])
@pytest.mark.parametrize(("paranoid", "has_perfmon"), [(2, False), (3, False), (3, True)])
@pytest.mark.parametrize("options", ["", "--all-kernel", "--phys-data", "-g", "-a"])
def test_a_remedy_works_when_followed(
    tmp_path: Path, kernel: int, paranoid: int, has_perfmon: bool, options: str
) -> None:
    command = ["record", "--dry-run", "--source=ibs", *options.split()]
    double = Double(tmp_path, kernel, paranoid=paranoid, has_perfmon=has_perfmon)
    first = amdmem(*command, env=double.env(), status=None)
    if first.returncode != 0:
        (level,) = re.findall(r"sysctl kernel.perf_event_paranoid=(\d)", first.stderr)
        assert (level == "0") == (options == "-a")
        double.paranoid = 0 if kernel < 602 and "0 before Linux 6.2" in first.stderr else int(level)
        assert "Source:      ibs" in amdmem(*command, env=double.env()).stdout
    assert first.returncode != 0 or (paranoid == 2 and kernel == 614)
