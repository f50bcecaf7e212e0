"""Watchpoints spare the workload and the recording, and a workload cannot misdirect amdmem."""

import json
import os
import platform
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from double import Double
from harness import AMDMEM, ROOT, amdmem, amdmem_json, run
from recorded import (
    NOBODY,
    can_record,
    needs_root,
    needs_two_cpus,
    record,
    started,
    uses_every_descriptor,
)

pytestmark = [
    can_record,
    needs_two_cpus,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86's debug registers"),
]
AS_USER = NOBODY if os.geteuid() == 0 else []
C2C = ("c2c", "--json", "-N", "--source=software")


@pytest.fixture(scope="module")
def watched() -> Iterator[Path]:
    """In a folder that any user may write to, beside a copy of amdmem."""
    with tempfile.TemporaryDirectory() as name:
        program = Path(name) / "watched"
        run("cc", "-O1", "-g", "-pthread", ROOT / "tests/programs/watched.c", "-o", program)
        shutil.copy(AMDMEM, name)
        os.chmod(name, 0o777)
        yield program


def report_in(output: str) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(output[output.index("{") :])
    return report


def confidences(report: dict[str, Any]) -> list[str]:
    return [finding["confidence"] for finding in report["findings"]]


@uses_every_descriptor
@pytest.mark.parametrize("spare", range(4))
def test_rounds_leave_descriptors_for_the_recorder(out: Path, watched: Path, spare: int) -> None:
    limit = 22 * (os.cpu_count() or 2) + 32 + spare
    with started(watched, "crowd", 60, 20) as server:
        assert server.stdout
        command = ("record", "-o", out, "-p", server.stdout.readline().strip(), "--duration", 0.5)
        start = time.monotonic()
        result = run("prlimit", f"--nofile={limit}", AMDMEM, *command, "--source=software")
        assert time.monotonic() - start > 0.5 and "open files" not in result.stderr
    assert any("ulimit -n" in note for note in amdmem_json("c2c", "-i", out)["notes"])


@pytest.mark.parametrize("user", [[], AS_USER], ids=["as-is", "ordinary"])
def test_a_stopped_recorder_leaves_no_traps(watched: Path, user: list[str]) -> None:
    command = ("record", "-N", "--source=software", "-o", f"{len(user)}.data", watched, "reads", 5)
    caught, slow = run(*user, "./amdmem", *command, cwd=watched.parent).stdout.split()[1:]
    assert caught == "1" and int(slow) < 100


def test_registers_are_free_between_rounds(out: Path, watched: Path) -> None:
    tries, failures = map(int, record(out, watched, "debugs", 1, 30).stdout.split()[1:])
    assert failures < tries / 4
    assert confidences(amdmem_json("c2c", "-i", out)) == ["confirmed"]


def test_slow_opening_cuts_a_round_short(tmp_path: Path, out: Path, watched: Path) -> None:
    env = Double(tmp_path / "double").env(SLOW_OPEN=3000)
    record(out, "--source=software", watched, "crowd", 0.5, 6, env=env)
    rounds = [line for line in amdmem("dump", "-i", out).stdout.splitlines() if "round:" in line]
    assert rounds[0].endswith("(some threads)")


def test_little_locked_memory_is_enough_or_is_named(watched: Path) -> None:
    def profile(*arguments: object) -> dict[str, Any]:
        command = ("prlimit", "--memlock=65536", *AS_USER, "./amdmem", *C2C, "-o", "locked.data")
        return report_in(run(*command, *arguments, cwd=watched.parent).stdout)

    report = profile("--", watched, "crowd", 1, 6)
    assert not any("breakpoints" in note for note in report["notes"])
    report = profile("-m", 128, "--", watched, "crowd", 1, 6)
    assert any("locked memory" in note and "ulimit -l" in note for note in report["notes"])


def test_breakpoints_that_never_fire_clear_nothing(tmp_path: Path, watched: Path) -> None:
    env = Double(tmp_path / "double").env(BREAKPOINTS=-1)
    report = report_in(amdmem(*C2C, "--", watched, "plain", 0.5, env=env, cwd=tmp_path).stdout)
    assert confidences(report) == ["suspected"]
    assert any("never fire" in note for note in report["notes"])
    diagnosis = amdmem_json("doctor", env=env)
    assert not diagnosis["watchpoints"] and "never fire" in str(diagnosis["obstacles"])
    assert amdmem_json("doctor")["watchpoints"]


@pytest.mark.parametrize("link", ["ln -s", "ln"])
def test_a_linked_perf_map_is_not_packed(out: Path, awkward: Path, link: str) -> None:
    with tempfile.NamedTemporaryFile(dir="/tmp") as private:
        private.write(b"0 7fffffffffff private-words\n")
        private.flush()
        script = f"{link} {private.name} /tmp/perf-$$.map; exec {awkward} jit-none 0.3"
        pid = record(out, "sh", "-c", script).stdout.split()[0]
        try:
            amdmem("archive", "-i", out, cwd=out.parent)
            assert "private-words" not in amdmem("report", "-i", out).stdout
        finally:
            os.unlink(f"/tmp/perf-{pid}.map")
    assert b"private-words" not in next(out.parent.glob("*.tar")).read_bytes()


@needs_root
def test_a_foreign_proc_is_named(out: Path, watched: Path) -> None:
    inside = ("unshare", "--pid", "--fork")
    if run(*inside, "true", status=None).returncode != 0:
        pytest.skip("may not make a PID namespace")
    result = run(*inside, AMDMEM, *C2C, "--heap", "-o", out, "--", watched, "plain", 0.4)
    assert "PID namespace" in result.stderr and "setuid" not in result.stderr
    assert [one["object"] for one in report_in(result.stdout)["findings"]] == ["port"]
    assert "PID namespace" in run(*inside, AMDMEM, "record", "-o", out, "-p", 1, status=1).stderr
