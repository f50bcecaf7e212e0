"""amdmem try. Most programs here print a figure of their own, so that no test goes by the clock."""

import json
import os
import platform
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from double import Double
from harness import AMDMEM, ROOT, amdmem, run

CPUS = sorted(os.sched_getaffinity(0))
needs_contention = pytest.mark.skipif(
    platform.machine() != "x86_64" or len(CPUS) < 2,
    reason="needs the x86 software source and two CPUs",
)
RATE = ("--rate", r"(\d+) ops")
MAIN = """#include <stdio.h>
#include "speed.h"
int main(void) { printf("%d ops, sum %d\\n", SPEED, SUM); }
"""
HEADER = "#define SPEED 100\n#define SUM 7\n"
Trial = dict[str, Any]


@pytest.fixture
def project(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Path]:
    """A tree whose Makefile does not know of its header. No scratch file may outlast a test."""
    top, scratch = tmp_path / "my project", tmp_path / "scratch"
    for folder in top, scratch:
        folder.mkdir()
    (top / "main.c").write_text(MAIN)
    (top / "speed.h").write_text(HEADER)
    (top / "Makefile").write_text("bench: main.c\n\tcc -g main.c -o bench\n")
    monkeypatch.setenv("TMPDIR", str(scratch))
    yield top
    assert not list(scratch.iterdir())


def edit(project: Path, old: str, new: str, name: str = "speed.h") -> tuple[str, Path]:
    changed = project.parent / "changed"
    changed.write_bytes((project / name).read_bytes().replace(old.encode(), new.encode()))
    script = 'diff -u --label "a/$0" --label "b/$0" "$0" "$1" >../edit.diff'
    run("sh", "-c", script, name, changed, cwd=project, status=1)
    return "--diff", project.parent / "edit.diff"


def state_of(top: Path) -> dict[Path, int]:
    return {path: path.lstat().st_mtime_ns for path in [top, *top.rglob("*")]}


def report_of(project: Path, *words: object, env: dict[str, str] | None = None) -> dict[str, Any]:
    before = state_of(project)
    report: dict[str, Any] = json.loads(
        amdmem("try", "--json", *words, cwd=project, env=env).stdout
    )
    assert state_of(project) == before
    return report


def trial_of(project: Path, *words: object, env: dict[str, str] | None = None) -> Trial:
    (trial,) = report_of(project, *words, env=env)["trials"]
    return dict(trial)


def shell(script: str) -> tuple[str, ...]:
    return "--", "sh", "-c", script


def test_an_edit_is_built_in_a_copy(project: Path) -> None:
    run("make", cwd=project)
    diff = edit(project, "100", "250")
    trial = trial_of(project, "--build", "make", *diff, *RATE, "--", project / "bench")
    assert (trial["outcome"], trial["speedup"], trial["reason"]) == ("faster", 2.5, None)
    assert trial["patch"] == diff[1].read_text() and trial["before"]["cpu_seconds"] > 0


BUILDS = {
    "cmake": (
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_executable(bench main.c)\n",
        "cmake -B out . && cmake --build out",
    ),
    "meson": (
        "meson.build",
        "project('p', 'c')\nexecutable('bench', 'main.c')\n",
        "meson setup out && ninja -C out",
    ),
}


@pytest.mark.full
@pytest.mark.parametrize("tool", BUILDS)
def test_a_build_folder_is_left_behind(tool: str, project: Path) -> None:
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    name, text, build = BUILDS[tool]
    (project / name).write_text(text)
    run("sh", "-c", build, cwd=project)
    words = ("--build", build, *edit(project, "100", "50"), *RATE, "out/bench")
    assert trial_of(project, *words)["outcome"] == "slower"
    assert "build folder" in amdmem("try", *words, cwd=project / "out", status=1).stderr


def test_no_path_leads_back_to_the_tree(project: Path) -> None:
    (project / "Makefile").write_text(f"all:\n\tcd '{project}' && cc main.c -o link/bench\n")
    (project / "bin").mkdir()
    (project / "link").symlink_to(project / "bin")
    words = ("--build", f"make -C '{project}'", *edit(project, "100", "200"), *RATE, "bin/bench")
    assert trial_of(project, *words)["speedup"] == 2


def test_a_copy_has_uncommitted_edits_and_named_data_but_nothing_else_ignored(
    project: Path,
) -> None:
    (project / ".gitignore").write_text("data/\n")
    (project / "data").mkdir()
    (project / "data/input").write_text("words\n")
    with (project / "data/huge").open("w") as huge:
        huge.truncate(2 << 30)
    run("sh", "-c", "git init -q && git add .", cwd=project)
    diff = edit(project, "100", "300")
    run("git", "apply", diff[1], cwd=project)
    command = ("sh", "-c", 'cat "$0" && ./bench', "data/input")
    report = report_of(project, "--build", "make", *diff, *RATE, "--", *command)
    assert report["trials"][0]["speedup"] == 3 and "already has" in report["notes"][0]

    (project / ".gitignore").unlink()
    assert "too large" in amdmem("try", "--build", "make", "./bench", cwd=project, status=1).stderr


def test_a_diff_of_a_file_with_crlf_applies(project: Path) -> None:
    (project / "speed.h").write_bytes(HEADER.replace("\n", "\r\n").encode())
    assert (
        trial_of(project, "--build", "make", *edit(project, "100", "200"), *RATE, "./bench")[
            "speedup"
        ]
        == 2
    )


@pytest.mark.parametrize(
    ("old", "new", "name", "words"),
    [
        ("SUM 7", "SUM 8", "speed.h", "`# ops, sum 8`, where it was `# ops, sum 7`"),
        ("SUM 7", "SUM seven", "speed.h", "The build exited with status 2: speed.h:2"),
        ("SUM);", "SUM); return 3;", "main.c", "exited with status 3"),
        (" ops", " things", "main.c", "no longer prints"),
    ],
    ids=["output", "build", "status", "number"],
)
def test_a_wrong_change_is_broken(old: str, new: str, name: str, words: str, project: Path) -> None:
    trial = trial_of(project, "--build", "make", *edit(project, old, new, name), *RATE, "./bench")
    assert (trial["outcome"], trial["speedup"]) == ("broken", None) and words in trial["reason"]


def test_a_failing_check_or_a_hang_is_broken(project: Path) -> None:
    trial = trial_of(project, "--env", "X=1", "--check", 'echo "got $X"; test -z "$X"', "true")
    assert trial["outcome"] == "broken" and trial["reason"].endswith("status 1: got 1")
    trial = trial_of(project, "--env", "X=60", "--timeout", 1, *shell("sleep ${X:-0}"))
    assert trial["outcome"] == "broken" and "was stopped" in trial["reason"]


def test_a_change_that_never_reaches_the_program_is_not_timed(project: Path) -> None:
    run("make", cwd=project)
    build = ("--build", "cc main.c -o other")
    trial = trial_of(project, *build, *edit(project, "100", "200"), *RATE, "./bench")
    assert trial["outcome"] == "unclear" and "did not reach" in trial["reason"]


def test_settings_are_tried_alone_and_together(project: Path) -> None:
    command = shell("echo pid $$ took $((600 / ${A:-1} / ${B:-1})) ms")
    settings = ("--env", "A=2", "--env", "A=4", "--env", "B=3", "--env", "C=1")
    lines = amdmem(
        "try", *settings, "--elapsed", r"took (\d+)", *command, cwd=project
    ).stdout.splitlines()
    assert [" ".join(line.split()) for line in lines[2::2]] == [
        "2. Set A=4 4.0 times as fast (4.0 to 4.0)",
        "3. Set B=3 3.0 times as fast (3.0 to 3.0)",
        "4. Set C=1 no difference (1.00 to 1.00)",
        "5. 2, 3 and 4 together 12.0 times as fast (12.0 to 12.0)",
    ]
    assert "CPU time" in lines[1]


def test_a_program_that_gives_its_figure_may_keep_any_status(project: Path) -> None:
    command = shell("echo 5 ops; exit ${X:-1}")
    report = report_of(project, "--env", "Y=0", "--env", "X=0", *RATE, *command)
    assert [trial["outcome"] for trial in report["trials"]] == ["same", "broken"]
    assert report["notes"] == ["Even unchanged, the program exits with status 1."]


def test_a_budget_too_short_gives_no_figure(project: Path) -> None:
    trial = trial_of(project, "--env", "X=1", "--budget", 0.2, "sleep", 0.05)
    assert (trial["outcome"], trial["speedup"]) == ("unclear", None) and "--budget" in trial[
        "reason"
    ]


@pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
@pytest.mark.parametrize("complexes", [1, 2])
def test_one_l3_on_a_made_up_topology(complexes: int, project: Path) -> None:
    root = project.parent / "root"
    for cpu in CPUS:
        sharers = CPUS if complexes == 1 else [cpu]
        for index in range(4):
            cache = root / f"sys/devices/system/cpu/cpu{cpu}/cache/index{index}"
            cache.mkdir(parents=True)
            (cache / "shared_cpu_list").write_text(",".join(map(str, sharers)) + "\n")
            (cache / "level").write_text(f"{max(index, 1)}\n")
    words = ("--one-l3", "--elapsed", r"\d+", "nproc")
    trial = trial_of(project, *words, env=Double(root, has_ibs=False).env())
    assert trial["speedup"] == len(CPUS) if complexes == 2 else "already share" in trial["reason"]


def test_huge_pages_must_take_effect(project: Path) -> None:
    trial = trial_of(project, "--huge-pages", "true")
    assert trial["outcome"] == "unclear" and "no more huge pages" in trial["reason"]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ((), 2, "add -- COMMAND"),
        (("--diff", "x", "true"), 2, "add --build"),
        (("--env", "X", "true"), 2, "NAME=VALUE"),
        (("--rate", "(", "true"), 2, "no regular expression"),
        (("--budget", 0, "true"), 2, "above 0"),
        (("--build", "make", "no-such-program"), 1, "no such program"),
        (("--build", "make", "--diff", "absent", "./bench"), 1, "cannot read absent"),
        (("--build", "make", "--diff", "main.c", "./bench"), 1, "does not apply"),
        (("--env", "X=1", *RATE, "true"), 1, "matches no number"),
        (("--env", "X=1", "false"), 1, "without any change, false exited"),
        (("--env", "X=1", "--check", "false", "true"), 1, "without any change, --check"),
    ],
)
def test_bad_input_shows_before_the_long_part(
    words: tuple[object, ...], status: int, message: str, project: Path
) -> None:
    result = amdmem("try", *words, cwd=project, status=status)
    assert (
        message in result.stderr
        and "building" not in result.stderr
        and "timing" not in result.stderr
    )


def test_a_signal_leaves_nothing_behind(project: Path) -> None:
    ready = project.parent / "ready"
    command = [AMDMEM, "try", "--build", f"sleep 60 & echo $! >{ready}; wait", "./bench"]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.DEVNULL) as process:
        while not (ready.exists() and ready.read_text()) and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert not Path(f"/proc/{int(ready.read_text())}").exists()


@needs_contention
def test_advise_names_the_command_that_proves_its_patch(project: Path) -> None:
    source = (ROOT / "examples/counters.cpp").read_text().replace("100'000'000", "30'000'000")
    (project / "counters.cpp").write_text(source)
    build = "g++ -O2 -g -pthread counters.cpp -o counters"
    run("sh", "-c", build, cwd=project)
    advice = amdmem("advise", "--stdio", "./counters", "a b", cwd=project).stdout
    assert "   Try:  amdmem try --build BUILD_COMMAND -- ./counters 'a b'\n" in advice
    report = report_of(project, "--build", build, "--budget", 5, "./counters")
    trial = report["trials"][0]
    assert trial["change"] == "Part Stats::hits from Stats::misses"
    assert "+  alignas(64) std::atomic<long> misses;" in trial["patch"]
    assert trial["outcome"] in ("faster", "unclear")
    assert report["patch"] == (trial["patch"] if trial["outcome"] == "faster" else None)
