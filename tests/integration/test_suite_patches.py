"""The patch for each false-sharing program of the suite applies, builds, is sound and cures."""

import os
import platform
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from harness import AMDMEM, amdmem, run
from suite import Program, programs

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or len(os.sched_getaffinity(0)) < 2,
    reason="needs the x86 software source and two CPUs",
)

FALSE = [program for program in programs() if program.verdict == "false-sharing"]
# What amdmem says in place of a patch. Every other program must get one.
REFUSED = {
    "alternating_elements": "divide the work differently",
    "shared_memory": "not known to grow",
}
QUICK = {"heap_members", "two_allocations", "vector_slots"}
WARNINGS = ("-Wall", "-Wextra", "-Werror")


def patched(program: Program, directory: Path) -> Program | None:
    copy = replace(program, source=Path(shutil.copy(program.source, directory)))
    binary = copy.build(directory, "g++", "-O2")
    assert copy.profile(AMDMEM, binary)["findings"]
    result = amdmem("c2c", "--patch", "-i", f"{binary}.data", cwd=directory)
    if program.name in REFUSED:
        assert result.stdout == "" and REFUSED[program.name] in result.stderr
        return None
    assert result.stdout, result.stderr
    (directory / "fix.diff").write_text(result.stdout)
    run("patch", "-p1", "--fuzz=0", "-i", "fix.diff", cwd=directory)
    return copy


def test_eight_in_ten_get_a_patch() -> None:
    assert len(REFUSED) * 5 <= len(FALSE)


def check_cure(fixed: Program, directory: Path) -> None:
    report = fixed.profile(AMDMEM, fixed.build(directory, "g++", "-O2", *WARNINGS))
    assert report["totals"]["samples"] >= 200
    assert report["findings"] == []


@pytest.mark.parametrize("program", [p for p in FALSE if p.name in QUICK], ids=lambda p: p.name)
def test_the_patch_cures(program: Program, tmp_path: Path) -> None:
    fixed = patched(program, tmp_path)
    assert fixed is not None
    check_cure(fixed, tmp_path)


@pytest.mark.full
@pytest.mark.parametrize("program", FALSE, ids=lambda p: p.name)
def test_the_patch_is_sound_and_cures(program: Program, tmp_path: Path) -> None:
    if fixed := patched(program, tmp_path):
        check_cure(fixed, tmp_path)
        sanitizers = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")
        checked = fixed.build(tmp_path, "clang++", *WARNINGS, *sanitizers)
        run(checked, env={"ASAN_OPTIONS": "detect_leaks=0"})
