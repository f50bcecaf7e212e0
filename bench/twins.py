"""Builds a C program beside its fixed twin, and measures what the fix really gains."""

import json
import resource
import statistics
import subprocess
from pathlib import Path
from typing import Any

AMDMEM = Path(__file__).resolve().parents[1] / "build" / "amdmem"


def sources(folder: str, names: list[str]) -> list[Path]:
    found = sorted((Path(__file__).resolve().parent / folder).glob("*.c"))
    return [source for source in found if not names or source.stem in names]


def build(
    source: Path, macro: str, directory: Path, compiler: tuple[str, ...] = ("cc", "-O2")
) -> tuple[Path, Path]:
    """The program, and its twin: the same source with `macro` defined."""
    program, twin = directory / source.stem, directory / f"{source.stem}-twin"
    for binary, flag in (program, f"-U{macro}"), (twin, f"-D{macro}"):
        command = [*compiler, "-g", "-pthread", flag, str(source), "-o", str(binary)]
        subprocess.run(command, check=True)
    return program, twin


def cpu_seconds(binary: Path) -> float:
    def so_far() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = so_far()
    subprocess.run([binary], check=True)
    return so_far() - before


def time_ratio(program: Path, twin: Path, pairs: int) -> float:
    """The twin's CPU time over the program's: the median of pairs run back to back."""
    return statistics.median(cpu_seconds(twin) / cpu_seconds(program) for _ in range(pairs))


def findings(amdmem: Path, command: list[str], binary: Path) -> list[dict[str, Any]]:
    words = [str(amdmem), *command, "--json", "--no-buildid-cache", "-o", f"{binary}.data"]
    done = subprocess.run([*words, "--", str(binary)], capture_output=True, text=True, check=True)
    found: list[dict[str, Any]] = json.loads(done.stdout)["findings"]
    return found
