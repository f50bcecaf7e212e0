"""--measure: its figures, and how it treats the command, on the real kernel."""

import json
import os
import platform
import shutil
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

import pytest
from double import Double
from harness import AMDMEM, ROOT, amdmem, amdmem_json, run
from terminal import Terminal

CPUS = sorted(os.sched_getaffinity(0))
pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or len(CPUS) < 2,
    reason="needs the x86 software source and two CPUs",
)

SAVINGS = ROOT / "bench" / "savings"
MEASURE = ("c2c", "--json", "--measure")

FIGHT = """
#include "twin.h"
LINE atomic_long counts[2];
static void work(long id) { REPEAT(25000000) ++counts[id]; }
int main(void) { run_both(); }
"""

SPINNING = """
#include "twin.h"
LINE atomic_long ball;
static void work(long id) {
  REPEAT(1000000) { while (ball % 2 != id) continue; ++ball; }
}
int main(void) { run_both(); }
"""

BY_THE_CLOCK = """
#include "twin.h"
#include <time.h>
LINE atomic_long counts[2];
static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}
static long end;
static void work(long id) { while (now() < end) REPEAT(5000) ++counts[id]; }
int main(void) { end = now() + 500; run_both(); }
"""


def build(directory: Path, text: str) -> Path:
    (directory / "main.c").write_text(text)
    run("cc", "-O2", "-g", "-pthread", f"-I{SAVINGS}", "main.c", "-o", "main", cwd=directory)
    return directory / "main"


@pytest.fixture(scope="module")
def fight(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return build(tmp_path_factory.mktemp("fight"), FIGHT)


def job(fight: Path, first: str = ":", later: str = ":") -> tuple[str, ...]:
    """A command that counts its runs in a file, and does one thing in the first, or another."""
    script = f"echo $$ >>runs; if [ $(wc -l <runs) = 1 ]; then {fight}; {first}; else {later}; fi"
    return "--", "sh", "-c", script


def runs_in(directory: Path) -> int:
    return len((directory / "runs").read_text().split()) if (directory / "runs").exists() else 0


def why_no_figure(output: str) -> str:
    report: dict[str, Any] = json.loads(output)
    assert report["findings"] and not any(one["measured"] for one in report["findings"])
    (note,) = [note for note in report["notes"] if note.startswith("No cost was measured")]
    return str(note)


def test_a_figure_stays_with_the_recording(fight: Path, tmp_path: Path) -> None:
    script = f"read -r word && echo $word >>runs && exec {fight}"
    (tmp_path / "input").write_text("again\n")
    command = f"{AMDMEM} advise --json --measure -- sh -c '{script}' <input"
    result = run("sh", "-c", command, cwd=tmp_path)
    assert result.stderr.startswith("amdmem: --measure: sh will run several times")
    assert set((tmp_path / "runs").read_text().split()) == {"again"} and runs_in(tmp_path) >= 11
    report = json.loads(result.stdout)
    measured = report["findings"][0]["measured"]
    # A machine whose speed swings can spoil the pairs, and the report must then say so.
    assert measured["percent"] > 20 if measured else "measured:" in str(report["notes"])

    shutil.copy(tmp_path / "perf.data", tmp_path / "copy.data")
    assert amdmem_json("advise", "-i", "copy.data", cwd=tmp_path)["notes"] == report["notes"]
    assert (
        amdmem_json("c2c", "-i", "copy.data", cwd=tmp_path)["findings"][0]["measured"] == measured
    )
    if shutil.which("perf"):
        assert (
            "main" in run("perf", "script", "-i", "copy.data", "-F", "dso,ip", cwd=tmp_path).stdout
        )


@pytest.mark.parametrize(
    ("text", "words"),
    [(SPINNING, "stalled"), pytest.param(BY_THE_CLOCK, "by the clock", marks=pytest.mark.full)],
    ids=["spinning", "by-the-clock"],
)
def test_it_says_why_it_has_no_figure(tmp_path: Path, text: str, words: str) -> None:
    binary = build(tmp_path, text)
    assert words in why_no_figure(amdmem(*MEASURE, binary, cwd=tmp_path).stdout)
    run("pgrep", "-xf", binary, status=1)


def test_a_command_that_failed_is_not_run_again(fight: Path, tmp_path: Path) -> None:
    result = amdmem(*MEASURE, *job(fight, first="exit 7"), status=1, cwd=tmp_path)
    assert "failed" in why_no_figure(result.stdout) and runs_in(tmp_path) == 1
    assert "add -- COMMAND" in amdmem("c2c", "--measure", status=2, cwd=tmp_path).stderr


@pytest.mark.parametrize("option", [("--duration", 5), ("--delay", 1)], ids=lambda o: o[0])
def test_a_part_of_a_run_is_not_measured(
    option: tuple[str, int], fight: Path, tmp_path: Path
) -> None:
    result = amdmem(*MEASURE, *option, *job(fight), cwd=tmp_path)
    assert option[0] in why_no_figure(result.stdout) and runs_in(tmp_path) == 1


def test_sibling_threads_give_no_figure(fight: Path, tmp_path: Path) -> None:
    for cpu in CPUS:
        path = tmp_path / f"root/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list"
        path.parent.mkdir(parents=True)
        path.write_text(",".join(map(str, CPUS)) + "\n")
    env = Double(tmp_path / "root", has_ibs=False).env()
    result = amdmem(*MEASURE, *job(fight), cwd=tmp_path, env=env)
    assert "one core" in why_no_figure(result.stdout)


@pytest.mark.parametrize("stage", ["first", "later"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda n: n.name)
def test_a_signal_reaches_the_command_and_no_run_follows(
    stage: str, number: signal.Signals, fight: Path, tmp_path: Path
) -> None:
    wait = f"trap 'sleep 0.1; touch cleaned; exit 0' {number.name[3:]}; touch ready;"
    wait += " while :; do sleep 0.02; done"
    with subprocess.Popen(
        ["env", "--default-signal", AMDMEM, *MEASURE, *job(fight, **{stage: wait})],
        stdout=subprocess.PIPE,
        text=True,
        cwd=tmp_path,
    ) as process:
        while not (tmp_path / "ready").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        output, _ = process.communicate(timeout=30)
    assert process.returncode == -number and "interrupted" in why_no_figure(output)
    assert (tmp_path / "cleaned").exists() and runs_in(tmp_path) == (1 if stage == "first" else 2)


def test_what_a_later_run_leaves_is_ended(fight: Path, tmp_path: Path) -> None:
    daemon = "setsid sh -c 'sleep 60 & echo $! >>daemons' >/dev/null 2>&1"
    result = amdmem(*MEASURE, *job(fight, daemon, f"{daemon}; exit 1"), cwd=tmp_path)
    first, later = map(int, (tmp_path / "daemons").read_text().split())
    assert sorted(os.sched_getaffinity(first)) == CPUS
    os.kill(first, signal.SIGKILL)
    assert not Path(f"/proc/{later}").exists() and "left running" in result.stderr


@pytest.mark.full
def test_a_run_that_waits_for_the_terminal_is_stopped(fight: Path, tmp_path: Path) -> None:
    (tmp_path / "job.sh").write_text(job(fight, later="stty -echo </dev/tty; read x </dev/tty")[-1])
    command = (
        f"{AMDMEM} c2c --json --measure sh job.sh >report; stty -a | grep -o '.echo '; echo over"
    )
    with Terminal(tmp_path, f"{command}; sleep 60") as terminal:
        screen = terminal.expect("over")
    assert " echo" in screen and "-echo" not in screen
    assert "was stopped" in why_no_figure((tmp_path / "report").read_text())
