"""Findings in other languages than C and C++ use that language's names and idiom."""

import json
import os
import platform
import shutil
from pathlib import Path
from typing import Any

import pytest
from harness import ROOT, amdmem, run

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(
        platform.machine() != "x86_64" or len(os.sched_getaffinity(0)) < 2,
        reason="needs the x86 software source and two CPUs",
    ),
]

PROGRAMS = ROOT / "tests" / "programs" / "languages"
# Names are read while the JVM lives, some tens of milliseconds after the samples.
JAVA_STEPS = 300_000_000


def tool(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        pytest.skip(f"needs {name}")
    return path


def profile(directory: Path, language: str, *command: object) -> tuple[str, list[dict[str, Any]]]:
    """The worst finding's advice, and the two offsets of its line that are written most."""
    done = amdmem("c2c", "--json", "--source=software", "--", *command, cwd=directory)
    report = json.loads(done.stdout)
    finding = report["findings"][0]
    assert (finding["verdict"], finding["language"]) == ("false-sharing", language)
    assert finding["patch"] is None and "alignas" not in finding["advice"]
    (line,) = (ln for ln in report["cachelines"] if ln["address"] == finding["cachelines"][0])
    busiest = sorted(line["offsets"], key=lambda offset: -offset["stores"])[:2]
    return finding["advice"], sorted(busiest, key=lambda offset: offset["offset"])


def code(offsets: list[dict[str, Any]], key: str) -> list[str]:
    return sorted(offset["code"][0][key] for offset in offsets)


def test_rust(tmp_path: Path) -> None:
    run(tool("rustc"), "--edition=2021", "-g", "-O", PROGRAMS / "gauges.rs", cwd=tmp_path)
    advice, offsets = profile(tmp_path, "rust", "./gauges")
    assert {offset["field"] for offset in offsets} == {"meter.On.input", "meter.On.output"}
    assert code(offsets, "source") == ["gauges.rs:22", "gauges.rs:24"]
    assert all(name.startswith("gauges::measure::{closure") for name in code(offsets, "function"))
    assert "CachePadded" in advice and "`Meter::On::output`" in advice


@pytest.mark.parametrize("flags", ["", "-s -w"], ids=["whole", "stripped"])
def test_go(flags: str, tmp_path: Path) -> None:
    run(tool("go"), "build", f"-ldflags={flags}", PROGRAMS / "gauges.go", cwd=tmp_path)
    advice, offsets = profile(tmp_path, "go", "./gauges")
    assert code(offsets, "source") == ["gauges.go:14", "gauges.go:23"]
    assert code(offsets, "function") == ["main.main", "main.measureInput"]
    assert "`_ [64]byte`" in advice
    assert ("before `main.Meter.output`" in advice) == (flags == "")


def test_fortran(tmp_path: Path) -> None:
    source = PROGRAMS / "gauges.f90"
    run(tool("gfortran"), "-g", "-O2", "-fopenmp", source, "-o", "gauges", cwd=tmp_path)
    advice, offsets = profile(tmp_path, "fortran", "./gauges")
    assert [offset["label"] for offset in offsets] == ["readings(0,1)", "readings(0,2)"]
    assert "first dimension of `readings`" in advice


@pytest.mark.parametrize(
    "option", ["-XX:+UseSerialGC", "-XX:+UseG1GC", "-XX:-UseCompressedOops", "-Xshare:off"]
)
def test_java(option: str, tmp_path: Path) -> None:
    run(tool("javac"), "-d", tmp_path, PROGRAMS / "Gauges.java")
    advice, offsets = profile(tmp_path, "java", tool("java"), option, "Gauges", JAVA_STEPS)
    assert {offset["label"] for offset in offsets} == {"Gauges.input", "Gauges.output"}
    assert "Gauges.main" in code(offsets, "function")
    assert advice.index("unused fields") < advice.index("Contended") < advice.index("add-exports")
    assert "lock add" in amdmem("annotate", "Gauges.main", cwd=tmp_path).stdout


def test_a_java_heap_that_moves_as_it_runs_gives_no_fields(tmp_path: Path) -> None:
    run(tool("javac"), "-d", tmp_path, PROGRAMS / "Gauges.java")
    _, offsets = profile(tmp_path, "java", tool("java"), "-XX:+UseZGC", "Gauges", JAVA_STEPS)
    assert not any(offset["field"] for offset in offsets)
    assert "Gauges.main" in code(offsets, "function")
    assert "--heap" not in amdmem("c2c", cwd=tmp_path).stdout


def test_each_toolchain_gets_its_own_hint(tmp_path: Path) -> None:
    said = amdmem("c2c", "--", tool("go"), "run", PROGRAMS / "gauges.go", cwd=tmp_path).stderr
    assert "go test -o FILE, or go build" in said
    run(
        tool("rustc"),
        "--edition=2021",
        "-O",
        "-Cstrip=debuginfo",
        PROGRAMS / "gauges.rs",
        cwd=tmp_path,
    )
    assert "CARGO_PROFILE_RELEASE_DEBUG=true" in amdmem("c2c", "./gauges", cwd=tmp_path).stderr


def test_javascript(tmp_path: Path) -> None:
    advice, _ = profile(tmp_path, "javascript", tool("node"), PROGRAMS / "gauges.js")
    assert "by 16 in an `Int32Array`" in advice
