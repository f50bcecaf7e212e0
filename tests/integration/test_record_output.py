"""The recorder's forms of output, and what survives when things go wrong."""

import os
import pty
import random
import shutil
import signal
import struct
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from double import ACTIVITY, Double
from harness import AMDMEM, amdmem, amdmem_json, run
from recorded import (
    SOFTWARE,
    can_record,
    closing_line,
    has_samples,
    needs_perf,
    needs_root,
    perf_reads,
    record,
    running,
    samples,
    started,
    wait_until,
)

pytestmark = can_record
RECORD = [AMDMEM, "record", "--source=software"]


def reported(path: Path) -> int:
    return sum(event["samples"] for event in amdmem_json("report", "-i", path)["events"])


def is_unfinished_but_whole(path: Path) -> bool:
    warned = "warning" in amdmem("report", "-i", path).stderr
    return warned and reported(path) == len(samples(path, SOFTWARE)) > 0


def test_the_earlier_file_becomes_old(out: Path) -> None:
    out.write_text("earlier")
    record(out, "true")
    assert Path(f"{out}.old").read_text() == "earlier"
    assert out.read_bytes().startswith(b"PERFILE2")


@needs_perf
@pytest.mark.parametrize("options", ["-z -o perf.data", "-o - >perf.data", "-z3 -o - >perf.data"])
def test_compressed_and_piped(tmp_path: Path, out: Path, options: str) -> None:
    script = f'exec env "$@" {AMDMEM} record {options} --all-user {ACTIVITY} threads 0.5'
    settings = [f"{name}={value}" for name, value in Double(tmp_path).env().items()]
    kept = closing_line(run("sh", "-c", script, "sh", *settings, cwd=tmp_path).stderr)[0]
    assert reported(out) == kept > 100
    source = f"- <{out}" if ">" in options else out
    report = run("sh", "-c", f"perf report --stdio -q -F sample,symbol -i {source}")
    assert "touch_counters" in report.stdout and not report.stderr
    events = run("sh", "-c", f"perf script -F event -i {source}").stdout
    assert events.count("ibs_op") == kept
    if ">" not in options:
        assert out.stat().st_size < 40 * kept
        perf_reads(out)


def test_a_closed_pipe_ends_the_recording_quietly() -> None:
    command = f"{AMDMEM} record --source=software -o - {ACTIVITY} alone 0.5"
    result = run("bash", "-o", "pipefail", "-c", f"{command} | head -c 50000 >/dev/null")
    assert "amdmem" not in result.stderr


def test_a_device_is_written_to_and_never_replaced(tmp_path: Path) -> None:
    (tmp_path / "null").symlink_to("/dev/null")
    record(tmp_path / "null", "true")
    assert [path.is_symlink() for path in tmp_path.iterdir()] == [True]


def test_max_size(out: Path) -> None:
    result = record(out, "--max-size", "50K", ACTIVITY, "alone", 0.5)
    assert 49 << 10 < sum(struct.unpack_from("2Q", out.read_bytes(), 40)) < 51 << 10
    assert closing_line(result.stderr)[0] == len(samples(out))
    assert "--max-size stopped" in result.stderr
    perf_reads(out)


def test_overwrite_keeps_the_latest(out: Path) -> None:
    script = f"{ACTIVITY} alone 0.1; {ACTIVITY} alone {0.2 + 0.1 * (os.cpu_count() or 1)}"
    result = record(out, "--overwrite", "-m", "16K", "sh", "-c", script)
    last = int(result.stdout.splitlines()[1].split()[0])
    assert Counter(sample.pid for sample in samples(out)).most_common(1)[0][0] == last
    assert int(result.stdout.split()[0]) not in {sample.pid for sample in samples(out)}
    assert 50 < len(samples(out)) < closing_line(result.stderr)[0]
    assert "touch_counters" in amdmem("report", "-i", out).stdout
    if closing_line(result.stderr)[2] == 0:  # rings this small overflow on a busy machine
        perf_reads(out)


@pytest.mark.parametrize("mode", [[], ["--overwrite"]])
def test_switching_on_a_signal(tmp_path: Path, out: Path, mode: list[str]) -> None:
    with (
        running("alone") as pid,
        started(*RECORD, "-o", out, "--switch-output", *mode, "-p", pid) as recorder,
    ):
        for count in 1, 2:
            wait_until(out.exists)
            time.sleep(0.4)
            recorder.send_signal(signal.SIGUSR2)
            wait_until(lambda count=count: len(list(tmp_path.glob("*.20" + "?" * 14))) == count)
        time.sleep(0.4)
        recorder.terminate()
        kept = closing_line(recorder.communicate()[1])[0]
    files = sorted(tmp_path.iterdir())
    assert len(files) == 3
    stored = [(sample.time, sample.cpu) for path in files for sample in samples(path)]
    assert len(set(stored)) == len(stored) and (mode or len(stored) == kept)
    for path in files:
        assert "touch_counters" in amdmem("report", "-i", path).stdout
        perf_reads(path, ["report --stdio"])


@pytest.mark.parametrize("when", ["60K", "1s"])
def test_switching_by_size_and_time(tmp_path: Path, out: Path, when: str) -> None:
    result = record(out, f"--switch-output={when}", ACTIVITY, "alone", 1.2)
    counts = [len(samples(path)) for path in tmp_path.iterdir()]
    assert len(counts) >= 2 and sum(counts) == closing_line(result.stderr)[0]


@pytest.mark.parametrize("seed", range(4))
def test_kill_9_leaves_all_but_the_last_second(out: Path, seed: int) -> None:
    with started(*RECORD, "-o", out, ACTIVITY, "threads", 100) as recorder:
        assert recorder.stdout
        workload = int(recorder.stdout.readline().split()[0])
        wait_until(lambda: has_samples(out))
        time.sleep(random.Random(seed).uniform(0, 1.2))
        recorder.kill()
        killed_at = time.monotonic_ns()
        recorder.wait()
        os.kill(workload, 0)
    assert is_unfinished_but_whole(out)
    assert amdmem_json("c2c", "-i", out)["totals"]["samples"] == len(samples(out))
    assert killed_at - max(sample.time for sample in samples(out)) < 1e9


def test_kill_9_while_compressing(out: Path) -> None:
    with started(*RECORD, "-z", "-o", out, ACTIVITY, "threads", 100):
        wait_until(lambda: out.exists() and out.stat().st_size > 10000)
    assert "touch_counters" in amdmem("report", "-i", out).stdout


def test_a_file_size_limit(out: Path) -> None:
    script = f"{ACTIVITY} alone 0.5; echo finished"
    result = run("prlimit", "--fsize=60000", *RECORD, "-o", out, "sh", "-c", script, status=1)
    assert "ulimit -f" in result.stderr and "finished" in result.stdout
    assert is_unfinished_but_whole(out)


@needs_root
def test_a_full_disk(tmp_path: Path, out: Path) -> None:
    disk = tmp_path / "disk"
    disk.mkdir()
    if run("unshare", "-m", "true", status=None).returncode != 0:
        pytest.skip("needs a mount namespace")
    command = f"{AMDMEM} record --source=software {ACTIVITY} alone 0.5"
    script = f"mount -t tmpfs -o size=64k none {disk} && cd {disk} || exit; {command}; {command}"
    result = run("unshare", "-m", "sh", "-c", f"{script}; cp -a perf.data* {tmp_path}")
    # The second run cannot even start, and leaves the first's file alone.
    assert result.stderr.count("error: cannot write perf.data: No space left") == 2
    assert is_unfinished_but_whole(out) and len(list(tmp_path.glob("perf.data*"))) == 1


@pytest.mark.threaded
def test_small_rings_wrap_without_damage(out: Path) -> None:
    result = record(out, "-m", 4, "-F", 4000, ACTIVITY, "alone", 0.5)
    found = samples(out)
    assert len(found) == closing_line(result.stderr)[0] > 300
    assert {(sample.period, sample.op in (2, 4)) for sample in found} == {(250000, True)}


def test_losses_are_counted_even_at_the_very_end(out: Path) -> None:
    with started(*RECORD, "-o", out, "-m", 8, ACTIVITY, "alone", 0.5) as recorder:
        assert recorder.stdout
        workload = Path("/proc", recorder.stdout.readline().split()[0], "stat")
        recorder.send_signal(signal.SIGSTOP)
        wait_until(lambda: ") Z " in workload.read_text())
        recorder.send_signal(signal.SIGCONT)
        lost = closing_line(recorder.communicate()[1])[2]
    assert lost > 1000
    assert f"{lost} samples lost" in amdmem("report", "-i", out).stderr


def test_the_command_ends_as_it_would_alone(out: Path) -> None:
    run(*RECORD, "-o", out, "sh", "-c", "exit 42", status=42)
    run(*RECORD, "-o", out, "sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV)
    # A tick may land in the shell, which has no symbols.
    said = amdmem("report", "-i", out).stderr.splitlines()
    assert [line for line in said if "warning" in line and " is stripped, " not in line] == []
    state = ["sh", "-c", "grep -E '^Sig(Blk|Ign)' /proc/self/status; ulimit -n; ls /proc/self/fd"]
    before = ["prlimit", "--nofile=500:", "nohup"]
    assert run(*before, *RECORD, "-o", out, *state).stdout == run(*before, *state).stdout


def test_a_signal_to_amdmem_reaches_the_command(out: Path) -> None:
    script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done"
    with started(*RECORD, "-o", out, "sh", "-c", script) as recorder:
        assert recorder.stdout and recorder.stdout.readline()
        recorder.terminate()
        assert recorder.wait(60) == 9


def test_the_terminal_is_the_commands_and_ctrl_c_comes_once(out: Path) -> None:
    script = (
        "import signal, time\n"
        "seen = []\n"
        "signal.signal(signal.SIGINT, lambda *_: seen.append(1))\n"
        "print(input().upper(), flush=True)\n"
        "while not seen: time.sleep(0.01)\n"
        "time.sleep(0.3)\n"
        "raise SystemExit(10 + len(seen))"
    )
    terminal, inside = pty.openpty()
    command = ["setsid", "--ctty", *RECORD, "-q", "-o", out, "python3", "-c", script]
    with subprocess.Popen(command, stdin=inside, stdout=inside, stderr=inside) as recorder:
        os.close(inside)
        os.write(terminal, b"typed\n")
        shown = b""
        while b"TYPED" not in shown:
            shown += os.read(terminal, 1000)
        os.write(terminal, b"\x03")
        assert recorder.wait(60) == 11
    os.close(terminal)


def test_the_build_id_is_that_of_the_program_that_ran(tmp_path: Path, out: Path) -> None:
    program = shutil.copy(ACTIVITY, tmp_path)
    record(out, "sh", "-c", f"{program} alone 0.5; cp /bin/true {program}")
    build_id = run("readelf", "-n", ACTIVITY).stdout.split("Build ID: ")[1].split()[0]
    assert bytes.fromhex(build_id) in out.read_bytes()
    assert "warning" in amdmem("report", "-i", out).stderr
