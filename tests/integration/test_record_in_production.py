"""The recorder among what servers do: upgrades, children, crowds, JITs and awkward outputs."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import AMDMEM, amdmem, amdmem_json, run, sampled_symbols
from recorded import (
    NOBODY,
    SOFTWARE,
    STORE,
    can_record,
    closing_line,
    has_samples,
    needs_perf,
    needs_root,
    needs_two_cpus,
    record,
    samples,
    started,
    uses_every_descriptor,
    wait_until,
)

pytestmark = can_record
RECORD = [AMDMEM, "record", "--source=software"]


@contextmanager
def serving(*command: object) -> Iterator[tuple[int, int]]:
    """The pid that was started, and the one that does the work."""
    with started(*command, 120) as server:
        assert server.stdout
        yield server.pid, int(server.stdout.readline().split()[0])


def hottest(path: Path) -> str:
    rows = amdmem_json("report", "-i", path, "-s", "symbol")["events"][0]["rows"]
    return str(rows[0]["keys"]["symbol"][4:])


@pytest.fixture
def own_cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PERF_BUILDID_DIR", str(tmp_path / "cache"))


@pytest.mark.usefixtures("own_cache")
@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_program_that_is_gone_from_disk(
    tmp_path: Path, out: Path, awkward: Path, is_replaced: bool
) -> None:
    program = Path(shutil.copy(awkward, tmp_path))
    with serving(program, "alone") as (pid, _):
        program.unlink()
        if is_replaced:
            shutil.copy("/bin/true", program)
        record(out, "-p", pid, "--duration", 0.2)
    assert hottest(out) == "score"


@pytest.mark.usefixtures("own_cache")
def test_a_container_that_has_exited(out: Path, awkward: Path) -> None:
    if run("unshare", "-rm", "true", status=None).returncode != 0:
        pytest.skip("needs a mount namespace")
    script = f"mount -t tmpfs none /usr/src && cp {awkward} /usr/src && /usr/src/awkward alone 0.4"
    record(out, "unshare", "-rm", "sh", "-c", script)
    assert hottest(out) == "score"


def test_programs_that_are_overwritten_as_they_run(
    tmp_path: Path, out: Path, awkward: Path
) -> None:
    staged = tmp_path / "staged"
    script = f"for i in $(seq 40); do cp {awkward} {staged}; {staged} alone 0.01; :>{staged}; done"
    line = int(record(out, "-N", "setarch", "-R", "sh", "-c", script).stdout.split()[1], 16)
    # The loader's code rightly reads the program's tables, which lie nearby.
    own = [one for one in samples(out, SOFTWARE) if abs(one.ip - line) < 1 << 20]
    assert {one.addr for one in own if abs(one.addr - line) < 4096} <= {line}


def test_text_that_was_moved_to_anonymous_memory(out: Path, awkward: Path) -> None:
    record(out, awkward, "moved-text", 0.4)
    assert hottest(out) == "score"
    with serving(awkward, "moved-text") as (pid, _):
        record(out, "-p", pid, "--duration", 0.2)
    assert hottest(out) == "score"


def test_generated_code_is_decoded_and_named(tmp_path: Path, out: Path, awkward: Path) -> None:
    pid, line = record(out, awkward, "jit-map", 0.4).stdout.split()
    os.unlink(f"/tmp/perf-{pid}.map")
    found = samples(out, SOFTWARE)
    own = [one for one in found if (one.addr, one.width, one.op) == (int(line, 16) + 4, 4, STORE)]
    assert len(own) > 0.9 * len(found) > 300
    assert hottest(out) == "mapped_method"
    assert "lock add" in amdmem("annotate", "-i", out, "mapped_method").stdout

    run(*RECORD, "-o", out, awkward, "jit-dump", 0.3, cwd=tmp_path)
    assert hottest(out) == "dumped_method"
    next(tmp_path.glob("jit-*.dump")).unlink()
    assert "perf map or a jitdump" in amdmem("report", "-i", out).stderr


def test_the_map_of_an_earlier_process_is_not_believed(out: Path, awkward: Path) -> None:
    stale = "echo 0 7fffffffffff stale >$map; touch -d yesterday $map"
    result = record(out, "sh", "-c", f"map=/tmp/perf-$$.map; {stale}; exec {awkward} jit-none 0.3")
    try:
        assert "older than process" in result.stderr and "stale" not in sampled_symbols(out)
    finally:
        os.unlink(f"/tmp/perf-{result.stdout.split()[0]}.map")


def test_attaching_takes_in_a_child_that_already_runs(out: Path, awkward: Path) -> None:
    with serving(awkward, "forks") as (master, worker):
        record(out, "-p", master, "--duration", 0.2)
    assert {sample.pid for sample in samples(out)} == {worker} != {master}


def test_attaching_outlasts_the_parent(out: Path, awkward: Path) -> None:
    command = [awkward, "hands-over", "0.4"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        assert parent.stdout and parent.stdin and parent.stdout.readline()
        with started(*RECORD, "-o", out, "-p", parent.pid) as recorder:
            wait_until(out.exists)
            parent.stdin.close()
            assert recorder.wait(60) == 0
    assert len(samples(out)) > 1000


@needs_root
def test_a_crowd_does_not_starve_the_recorder(out: Path, awkward: Path) -> None:
    cpu = min(os.sched_getaffinity(0))
    result = run("taskset", "-c", cpu, *RECORD, "-o", out, awkward, "crowd")
    kept, _, lost = closing_line(result.stderr)
    assert kept > 1000 and lost == 0
    assert run(*RECORD, "-o", out, "nice").stdout == run("nice").stdout


@needs_two_cpus
def test_brief_threads_are_given_as_the_cause(out: Path, awkward: Path) -> None:
    said = record(out, "-F", 300, awkward, "brief-threads", 2).stderr
    advised = re.findall(r"threads ran for about .* \(-F (\d+)\)", said)
    assert int(advised[0]) > 1000


@needs_root
def test_what_an_ordinary_user_is_told_of_others_programs(awkward: Path) -> None:
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        home = Path(name)
        home.chmod(0o777)
        program = Path(shutil.copy(awkward, home))
        own = [shutil.copy(AMDMEM, home), "record", "--source=software", "-o", home / "perf.data"]
        if (
            os.statvfs(home).f_flag & os.ST_NOSUID
            or run(*NOBODY, *own, "true", status=None).returncode
        ):
            pytest.skip("needs setuid, and ordinary users who may record")
        assert "setuid" not in run(*NOBODY, *own, program, "alone", 0.3).stderr
        os.chown(program, 65533, 65533)
        program.chmod(0o4755)
        said = run(*NOBODY, *own, program, "alone", 0.5).stderr
        assert "will not sample awkward, since it is setuid" in said

        def holding(names: str) -> list[str]:
            return [*NOBODY, f"--inh-caps={names}", f"--ambient-caps={names}"]

        with serving(awkward, "alone") as (pid, _):
            attach = [*own, "-p", pid, "--duration", 0.2]
            # Later kernels show CAP_PERFMON the mappings, but not a program that it may not open.
            if "CAP_SYS_PTRACE" in run(*holding("+cap_38"), *attach, status=None).stderr:
                run(*holding("+cap_38,+sys_ptrace"), *attach)
            assert has_samples(home / "perf.data")


def test_a_second_recorder_is_refused(tmp_path: Path, out: Path, awkward: Path) -> None:
    with started(*RECORD, "-o", out, awkward, "alone", 100) as first:
        wait_until(lambda: has_samples(out))
        second = run(*RECORD, "-o", out, "echo", "ran", status=1)
        assert "another recorder" in second.stderr and not second.stdout
        first.terminate()
        kept = closing_line(first.communicate()[1])[0]
    assert len(samples(out)) == kept and list(tmp_path.iterdir()) == [out]
    record(out, "true")


def test_a_symbolic_link_is_written_through(tmp_path: Path, out: Path) -> None:
    (tmp_path / "disk").mkdir()
    out.symlink_to("disk/real")
    for _ in range(2):
        record(out, "true")
    assert out.is_symlink() and sorted(os.listdir(tmp_path / "disk")) == ["real", "real.old"]
    (tmp_path / "loop").symlink_to("loop")
    assert "symbolic links" in run(*RECORD, "-o", tmp_path / "loop", "true", status=1).stderr


def test_closed_standard_streams(out: Path, awkward: Path) -> None:
    stays_closed = f"! test -e /proc/$$/fd/0 -o -e /proc/$$/fd/2 && {awkward} alone 0.1"
    run("sh", "-c", '"$@" <&- 2>&-', "sh", *RECORD, "-o", out, "sh", "-c", stays_closed)
    assert hottest(out) == "score"
    refused = run("sh", "-c", '"$@" >&-', "sh", *RECORD, "-o", "-", "true", status=1)
    assert "standard output is closed" in refused.stderr


@pytest.mark.parametrize("has_reader", [False, True])
def test_a_blocked_output_does_not_outlast_a_signal(
    tmp_path: Path, awkward: Path, has_reader: bool
) -> None:
    os.mkfifo(fifo := tmp_path / "fifo")
    reader = os.open(fifo if has_reader else os.devnull, os.O_RDONLY | os.O_NONBLOCK)
    script = f"{awkward} alone 0.4 >/dev/null; echo full; exec sleep 100"
    with started(*RECORD, "-o", fifo, "sh", "-c", script) as recorder:
        assert recorder.stdout
        status = Path(f"/proc/{recorder.pid}/status")
        wait_until(lambda: int(re.findall(r"SigCgt:\t(\w+)", status.read_text())[0], 16) & 1 << 14)
        assert not has_reader or recorder.stdout.readline()
        recorder.send_signal(signal.SIGTERM)
        assert "stopped while" in recorder.communicate(timeout=60)[1] and recorder.returncode == 1
    os.close(reader)


def test_mappings_alone_do_not_switch_files(tmp_path: Path, out: Path, awkward: Path) -> None:
    record(out, "--switch-output=20K", awkward, "many-mappings", 1)
    assert 2 <= len(list(tmp_path.iterdir())) <= 4


def test_a_size_limit_on_a_scratch_file_is_an_error(out: Path, awkward: Path) -> None:
    record(out, "-z", awkward, "alone", 0.1)
    refused = run("prlimit", "--fsize=4096", AMDMEM, "report", "-i", out, status=1)
    assert "ulimit -f" in refused.stderr


@needs_perf
@pytest.mark.parametrize("pipeline", ["-o a && perf inject -b -i a -o b", "-o - | perf inject >b"])
def test_perf_inject_keeps_a_recording_whole(tmp_path: Path, awkward: Path, pipeline: str) -> None:
    output, rest = re.split(r" (?=[&|])", pipeline)
    script = f"{AMDMEM} record --source=software {output} {awkward} alone 0.1 {rest}"
    kept = closing_line(run("bash", "-o", "pipefail", "-c", script, cwd=tmp_path).stderr)[0]
    ours = amdmem("c2c", "--json", "-i", tmp_path / "b")
    assert f'"samples": {kept}' in re.sub(r":\s*", ": ", ours.stdout) and not ours.stderr
    assert "score" in run("sh", "-c", "perf report --stdio -i b", cwd=tmp_path).stdout


@uses_every_descriptor
def test_too_few_descriptors_are_never_silent(out: Path, awkward: Path) -> None:
    command = [*RECORD, "-N", "-o", out, awkward, "alone", 0.1]
    for limit in range(5, 16 + os.sysconf("SC_NPROCESSORS_ONLN")):
        result = run("prlimit", f"--nofile={limit}:{limit}", *command, status=None)
        if result.returncode == 0 and "warning" not in result.stderr:
            break
        assert "ulimit -n" in result.stderr
    assert limit > 5 and hottest(out) == "score"
