#!/usr/bin/env python3
"""Prints what advise finds in each program, beside the speed-up from following its advice."""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

import twins

LEAST_SPEED_UP = 1.3
BUILDS = {
    "gcc-O2": ("gcc", "-O2"),
    "gcc-O3": ("gcc", "-O3", "-march=native"),
    "clang-O2": ("clang", "-O2"),
    "clang-O3": ("clang", "-O3", "-march=native"),
}


def check(source: Path, build: str, options: argparse.Namespace, scratch: Path) -> bool:
    """Prints one build's line, and returns whether all of it is as it should be."""
    kind = source.read_text().splitlines()[0].removeprefix("// finding: ")
    program, twin = twins.build(source, "FIXED", scratch, BUILDS[build])
    before, after = (
        [twins.findings(options.amdmem, ["advise"], binary) for _ in range(options.recordings)]
        for binary in (program, twin)
    )
    found = [run[0] for run in before if run and run[0]["kind"] == kind]
    kept = sum(any(one["kind"] == kind for one in run) for run in after)
    others = sorted({one["kind"] for run in before + after for one in run} - {kind})
    ratio = twins.time_ratio(program, twin, options.pairs)
    estimate = "N/A"
    if found:
        low, high = (
            statistics.median(one["estimate"][end] for one in found)
            for end in ("low_percent", "high_percent")
        )
        estimate = f"{low:.0f}% to {high:.0f}%"
    print(
        f"{source.stem:17}{build:10}{kind:19}{len(found):5}{kept:6}{1 / ratio:9.1f}x"
        f"{1 - ratio:7.0%}  {estimate:12}{', '.join(others)}",
        flush=True,
    )
    return len(found) == options.recordings and kept == 0 and 1 / ratio >= LEAST_SPEED_UP


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--amdmem", type=Path, default=twins.AMDMEM)
    parser.add_argument("--pairs", type=int, default=3)
    parser.add_argument("--recordings", type=int, default=10)
    parser.add_argument("--build", action="append", choices=BUILDS, help="only this; may repeat")
    parser.add_argument("names", nargs="*", help="only these programs")
    options = parser.parse_args()

    print(f"{'Program':17}{'Build':10}{'Kind':19}Found  Kept  Speed-up  Saved  Estimate    Others")
    with tempfile.TemporaryDirectory() as scratch:
        results = [
            check(source, build, options, Path(scratch))
            for source in twins.sources("locality", options.names)
            for build in options.build or BUILDS
        ]
    print(
        f"\n{sum(results)} of {len(results)} builds have their finding first in every recording, "
        f"gain {LEAST_SPEED_UP} times or more, and lose it once fixed."
    )
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
