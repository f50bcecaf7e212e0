"""The recorder with the software source: what it stores, what it can watch, and bad input."""

import os
import re
import shutil
import signal
import struct
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median

import pytest
from double import ACTIVITY, RUNGS, Double
from harness import AMDMEM, amdmem, run
from recorded import (
    LOAD,
    NOBODY,
    SOFTWARE,
    STORE,
    can_record,
    closing_line,
    has_samples,
    needs_root,
    perf_reads,
    record,
    running,
    samples,
    started,
    uses_every_descriptor,
    wait_until,
)

pytestmark = can_record


@pytest.fixture(params=["software", 2, 4])
def env(request: pytest.FixtureRequest, tmp_path: Path) -> dict[str, str] | None:
    """Each source: software, IBS for tasks, and IBS for whole CPUs."""
    return None if request.param == "software" else Double(tmp_path, RUNGS[request.param]).env()


def symbols_in(path: Path) -> str:
    return amdmem("report", "-i", path, "--sort", "comm,symbol").stdout


@pytest.mark.parametrize("stripped", [False, True])
def test_addresses_widths_and_types_are_right(tmp_path: Path, out: Path, stripped: bool) -> None:
    program = shutil.copy(ACTIVITY, tmp_path)
    if stripped:
        run("strip", program)
    result = record(out, program, "threads", 0.3)
    counters = int(result.stdout.split()[1], 16)
    found = samples(out)
    assert closing_line(result.stderr)[0] == len(found)

    own = [sample for sample in samples(out, SOFTWARE) if 0 <= sample.addr - counters < 64]
    assert len(own) > 0.3 * len(found) > 100
    kinds = {(one.addr - counters, one.width, one.op, one.data_src >> 24 & 3) for one in own}
    assert (0, 8, STORE, 2) in kinds <= {(0, 8, STORE, 2), (8, 4, STORE, 1), (12, 2, LOAD, 1)}
    nearby = {
        (address - counters, width, flags)
        for sample in found
        for address, _, width, flags, _ in struct.iter_unpack("QiBBH", sample.raw[12:])
        if 0 <= address - counters < 64
    }
    assert nearby and nearby <= {(0, 8, 7), (8, 4, 2), (12, 2, 1)}
    assert {sample.period for sample in found} == {250000}
    assert out.stat().st_mode & 0o777 == 0o600
    perf_reads(out)


@pytest.mark.parametrize(("kind", "op"), [("load", LOAD), ("store", STORE)])
def test_only_the_wanted_type_is_kept(out: Path, kind: str, op: int) -> None:
    result = record(out, "-t", kind, "sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done")
    found = samples(out)
    assert {sample.op for sample in found} == {op}
    skipped = sum(struct.unpack_from("I", sample.raw, 4)[0] for sample in found)
    assert 0.8 * closing_line(result.stderr)[1] <= skipped <= closing_line(result.stderr)[1]


@pytest.mark.parametrize("mode", ["fp", "dwarf"])
def test_call_graphs(out: Path, env: dict[str, str] | None, mode: str) -> None:
    record(out, "--call-graph", mode, "-F", 1000, ACTIVITY, "alone", 0.15, env=env)
    report = amdmem("report", "-g", "-i", out, "--sort", "symbol").stdout
    # A leaf function keeps no frame pointer, which hides its caller.
    callers = r"work\s+main" if mode == "dwarf" else r"(work\s+)?main"
    assert re.search(rf"-touch_counters\s+{callers}", report)
    perf_reads(out, ["script --no-inline"])


def test_attaching_to_a_process(out: Path, env: dict[str, str] | None) -> None:
    with running("new-threads") as pid, running("alone"):
        record(out, "-p", pid, "--duration", 0.7, env=env)
        os.kill(pid, 0)
    found = samples(out)
    assert {sample.pid for sample in found} == {pid}
    assert len({sample.tid for sample in found}) > 2
    assert "touch_counters" in symbols_in(out)
    perf_reads(out)


def test_a_thread_born_during_the_attach_is_sampled_once(out: Path) -> None:
    # The idle threads make attaching slow.
    with running("new-threads", 400) as pid:
        record(out, "-p", pid, "--duration", 0.3)
    times = defaultdict(list)
    for sample in samples(out):
        times[sample.tid].append(sample.time)
    gaps = [[b - a for a, b in pairwise(sorted(own))] for own in times.values() if len(own) > 15]
    assert gaps and all(median(own) > 230000 for own in gaps)


@needs_root
def test_attaching_to_a_container_from_outside(tmp_path: Path, out: Path) -> None:
    if run("unshare", "-m", "true", status=None).returncode != 0:
        pytest.skip("needs a mount namespace")
    inside = tmp_path / "inside"
    inside.mkdir()
    script = f'mount -t tmpfs none {inside} && cp $0 {inside} && exec {inside}/activity "$@"'
    with running("alone", 1, "unshare", "-m", "sh", "-c", script) as pid:
        result = record(out, "-p", pid, "--duration", 0.3)
    kept, filtered, _ = closing_line(result.stderr)
    assert kept > 5 * filtered


def test_attaching_to_a_thread(out: Path, env: dict[str, str] | None) -> None:
    with running("threads") as pid:
        wait_until(lambda: len(os.listdir(f"/proc/{pid}/task")) == 3)
        tid = next(int(name) for name in os.listdir(f"/proc/{pid}/task") if int(name) != pid)
        record(out, "--tid", tid, "sleep", 0.4, env=env)
    assert {sample.tid for sample in samples(out)} == {tid}


@needs_root
def test_whole_cpus(out: Path, env: dict[str, str] | None) -> None:
    cpu = min(os.sched_getaffinity(0))
    with running("alone", 1, "taskset", "-c", cpu) as pid:
        record(out, "-a", "--duration", 0.4, env=env)
        assert pid in {sample.pid for sample in samples(out)}
        assert "touch_counters" in symbols_in(out)
        perf_reads(out, ["script -F pid,ip,addr", "c2c report --stats --no-source"])
    record(out, "-C", f"{cpu},9999", "taskset", "-c", cpu, ACTIVITY, "alone", 0.1, env=env)
    assert {sample.cpu for sample in samples(out)} == {cpu}
    assert "touch_counters" in symbols_in(out)


@pytest.fixture
def cgroup() -> Iterator[Path]:
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    roots = [Path(mount[1]) for mount in mounts if mount[2] == "cgroup2"]
    if not roots or not os.access(roots[0], os.W_OK) or any("perf_event" in m[3] for m in mounts):
        pytest.skip("needs a cgroup of its own")
    path = roots[0] / f"amdmem-test-{os.getpid()}"
    path.mkdir()
    yield path
    wait_until(lambda: not (path / "cgroup.procs").read_text())
    path.rmdir()


@needs_root
def test_a_cgroup(out: Path, env: dict[str, str] | None, cgroup: Path) -> None:
    with running("alone") as member, running("alone"):
        (cgroup / "cgroup.procs").write_text(str(member))
        record(out, "-G", cgroup.name, "--all-cgroups", "--duration", 0.4, env=env)
    found = samples(out)
    assert {(sample.pid, sample.cgroup) for sample in found} == {(member, cgroup.stat().st_ino)}
    assert "touch_counters" in amdmem("report", "-i", out, "--cgroup", f"/{cgroup.name}").stdout


def test_delay_and_duration(out: Path, env: dict[str, str] | None) -> None:
    script = f"{ACTIVITY} alone 100 & sleep 1.2; kill $!; exit 0"
    result = record(out, "--delay", 300, "--duration", 0.4, "sh", "-c", script, env=env)
    times = [sample.time for sample in samples(out)]
    assert max(times) - min(times) < 0.8e9
    assert "waiting for the command" in result.stderr
    assert "touch_counters" in symbols_in(out)
    perf_reads(out, ["report --stdio"])
    record(out, "--delay", 60000, ACTIVITY, "alone", 0.05, env=env)
    assert not samples(out)


def test_ctrl_c_ends_an_attach_and_so_does_the_targets_end(out: Path) -> None:
    for victim in "recorder", "target":
        out.unlink(missing_ok=True)
        with running("alone") as pid, started(AMDMEM, "record", "-o", out, "-p", pid) as recorder:
            wait_until(lambda: has_samples(out))
            if victim == "recorder":
                recorder.send_signal(signal.SIGINT)
            else:
                os.kill(pid, signal.SIGTERM)
            assert recorder.wait(60) == 0
        assert "warning" not in amdmem("report", "-i", out).stderr


def test_a_fork_storm(out: Path, env: dict[str, str] | None) -> None:
    result = record(out, "-m", "2M", ACTIVITY, "each-child", 0.004, 200, env=env)
    assert closing_line(result.stderr)[2] == 0
    assert len({sample.pid for sample in samples(out)}) > 180
    assert "touch_counters" in symbols_in(out)


@pytest.mark.threaded
def test_a_thousand_threads(out: Path) -> None:
    result = record(out, "-m", "2M", "-F", 4000, ACTIVITY, "each-thread", 0.001, 1000)
    assert closing_line(result.stderr)[2] == 0
    assert len(Counter(sample.tid for sample in samples(out))) > 900


@needs_root
@uses_every_descriptor
def test_attaching_to_a_thousand_threads_with_few_descriptors(out: Path) -> None:
    attach = [AMDMEM, "record", "--source=software", "-o", out, "--duration", 0.4, "-p"]
    with running("idle-threads", 1000) as pid, running("alone"):
        for limit in "256:", "256:256":
            result = run("prlimit", f"--nofile={limit}", *attach, pid)
            assert {sample.pid for sample in samples(out)} == {pid}
        assert "whole CPUs" in result.stderr


@needs_root
def test_an_unprivileged_user() -> None:
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) not in (1, 2):
        pytest.skip("needs the usual perf_event_paranoid")
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        home = Path(name)
        home.chmod(0o777)
        out = home / "perf.data"
        program = shutil.copy(ACTIVITY, home)
        own = [*NOBODY, shutil.copy(AMDMEM, home), "record", "-o", out]
        result = run("prlimit", "--memlock=0", *own, "-m", "64M", program, "threads", 0.1)
        assert "ulimit -l" in result.stderr and has_samples(out)
        assert "perf_event_paranoid=0" in run(*own, "-a", "true", status=1).stderr
        assert "another user's" in run(*own, "-p", os.getpid(), status=1).stderr
        with started(*NOBODY, program, "idle-threads", 60, 300) as server:
            assert server.stdout and server.stdout.readline()
            few = run("prlimit", "--nofile=100:100", *own, "-p", server.pid, status=1)
            assert "ulimit -n" in few.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("", 2, "nothing to record"),
        ("no-such-program", 1, "cannot run no-such-program"),
        ("/dev/null", 1, "Permission denied"),
        ("-t fetch true", 2, "fetch"),
        ("-F 0 true", 2, "freq"),
        ("-c 1 -F 1 true", 2, "cannot be combined"),
        ("--all-user --all-kernel true", 2, "cannot be combined"),
        ("--source=software --ldlat 200 true", 2, "--ldlat needs IBS"),
        ("-t store --ldlat 200 true", 2, "only loads have a latency"),
        ("--call-graph lbr true", 2, "lbr"),
        ("-e cycles true", 2, "cycles"),
        ("-j sideways true", 2, "sideways"),
        ("-p 4194304", 1, "no process 4194304"),
        ("-p one", 2, "needs ids"),
        ("-C 9999 true", 1, "not online"),
        ("-G no-such-cgroup true", 1, "cgroup"),
        ("--heap -a true", 2, "--heap"),
        ("--max-size lots true", 2, "lots"),
        ("--switch-output=sometimes true", 2, "sometimes"),
        ("-o missing/perf.data true", 1, "missing/perf.data"),
        ("-o . true", 1, "not a directory"),
        ("--intr-regs true", 2, "--intr-regs"),
    ],
)
def test_a_failed_start_says_why_and_keeps_the_old_file(
    tmp_path: Path, out: Path, arguments: str, status: int, message: str
) -> None:
    out.write_text("earlier")
    result = amdmem("record", *arguments.split(), cwd=tmp_path, status=status)
    assert message in result.stderr and "fix: " in result.stderr
    assert list(tmp_path.iterdir()) == [out] and out.read_text() == "earlier"
