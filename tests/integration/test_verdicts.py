"""Real programs with known answers, recorded with the software source."""

import json
import os
import platform
import random
import re
from pathlib import Path

import pytest
from harness import AMDMEM, SANITIZED, amdmem, amdmem_json, run
from suite import Program, Report, programs

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or len(os.sched_getaffinity(0)) < 2,
    reason="needs the x86 software source and two CPUs",
)

ALL = {program.name: program for program in programs()}
GUILTY = [program for program in ALL.values() if program.verdict != "none"]
# Building the suite again tells a sanitizer nothing new.
SOME = slice(None, None, 5 if SANITIZED else 1)


def name_of(program: Program) -> str:
    return program.name


def judge(program: Program, binary: Path) -> Report:
    return program.profile(AMDMEM, binary)


def check_verdict(program: Program, report: Report) -> None:
    """Every finding is the known one, and an innocent program had the samples to be accused."""
    assert report["totals"]["samples"] >= 200
    verdicts = {finding["verdict"] for finding in report["findings"]}
    assert verdicts == {program.verdict} - {"none"}


def check_names(program: Program, report: Report) -> None:
    names = []
    for line in report["cachelines"]:
        names += [line["object"], line["type"], line["allocated_at"]]
        names += [offset["field"] for offset in line["offsets"]]
    words = set(re.findall(r"[\w.:\[\]]+", " ".join(filter(None, names))))
    for wanted in program.names:
        pattern = rf"(^|\]\.){re.escape(wanted)}(\[\d*\]|(?<=:)\d+)?$"
        assert any(re.search(pattern, word) for word in words), (wanted, words)


@pytest.mark.parametrize("program", list(ALL.values())[SOME], ids=name_of)
def test_optimised(tmp_path: Path, program: Program) -> None:
    report = judge(program, program.build(tmp_path, "g++", "-O2"))
    check_verdict(program, report)
    check_names(program, report)


@pytest.mark.parametrize("program", GUILTY[SOME], ids=name_of)
def test_built_by_clang(tmp_path: Path, program: Program) -> None:
    report = judge(program, program.build(tmp_path, "clang++", "-O2"))
    check_verdict(program, report)
    check_names(program, report)


@pytest.mark.full
@pytest.mark.parametrize("program", ALL.values(), ids=name_of)
def test_unoptimised(tmp_path: Path, program: Program) -> None:
    check_verdict(program, judge(program, program.build(tmp_path, "g++", "-O0")))


def test_a_stripped_or_rebuilt_binary_gets_a_warning_and_no_name(tmp_path: Path) -> None:
    program = ALL["atomic_counters"]
    binary = program.build(tmp_path, "g++", "-O2")
    no_cache = ("--buildid-dir", tmp_path)

    def check(words: str) -> None:
        (line,) = amdmem_json("c2c", "-i", f"{binary}.data", *no_cache)["cachelines"]
        assert (line["verdict"], line["object"], line["type"]) == ("false-sharing", None, None)
        assert {offset["field"] for offset in line["offsets"]} == {None}
        assert words in amdmem("c2c", "-i", f"{binary}.data", *no_cache).stderr

    judge(program, binary)
    run("strip", binary)
    check("stripped")
    ALL["plain_counters"].build(tmp_path, "g++", "-O2").replace(binary)
    check("has changed")


def test_diff_proves_a_fix_made_in_place(tmp_path: Path) -> None:
    binary = tmp_path / "app"
    for name in ("atomic_counters", "innocent_padded_members"):
        ALL[name].build(tmp_path, "g++", "-O2").replace(binary)
        judge(ALL[name], binary)
    diff = amdmem_json("diff", f"{binary}.data.old", f"{binary}.data")
    assert ([finding["object"] for finding in diff["gone"]], diff["new"]) == (["stats"], [])


def test_a_failed_workload_is_reported_on_and_fails(tmp_path: Path) -> None:
    result = amdmem("c2c", "--json", "--", "sh", "-c", "echo hello; exit 7", status=1, cwd=tmp_path)
    assert result.stdout.startswith("{")
    assert "hello" in result.stderr and "status 7" in result.stderr


@pytest.mark.full
@pytest.mark.parametrize(
    "command",
    ["zstd -T2 -9 -k", "xz -T2 -0 --block-size=1MiB -k", "sort --parallel=2 -S 1G -o sorted"],
)
def test_real_tools_draw_no_finding(tmp_path: Path, command: str) -> None:
    chance = random.Random(1)
    lines = (f"{chance.getrandbits(40)} item {chance.randrange(999)}\n" for _ in range(2_000_000))
    (tmp_path / "input").write_text("".join(lines))
    report = json.loads(amdmem("c2c", "--json", *command.split(), "input", cwd=tmp_path).stdout)
    assert report["totals"]["samples"] > 200
    assert report["findings"] == []


def test_record_options_may_follow_the_dashes_as_in_perf(tmp_path: Path) -> None:
    amdmem("c2c", "record", "-u", "--", "-o", "named.data", "true", cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["named.data"]
