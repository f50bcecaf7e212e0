#!/usr/bin/env python3
"""Prints what padding really saves in each program, beside what c2c estimates and its gates say."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import twins

LEAST_SECONDS = 0.5
MUST_FIND_PERCENT = 10
SMALL_PERCENT, SMALL_RANGE_END = 5, 10
LIMITS = (1, 5, 20)
# Two runs of one program differ by this many points, so a saving is known no better.
NOISE_POINTS = 2


@dataclass
class Outcome:
    """Of one program's recordings."""

    savings: list[float] = field(default_factory=list)
    ranges: list[tuple[float, float, float]] = field(default_factory=list)
    listed: int = 0
    accused: int = 0
    gates: dict[int, set[int]] = field(default_factory=lambda: {limit: set() for limit in LIMITS})

    @property
    def saving(self) -> float:
        return statistics.median(self.savings)

    def inside(self) -> int:
        return sum(
            low - NOISE_POINTS <= max(self.saving, 0) <= high + NOISE_POINTS
            for _, low, high in self.ranges
        )

    def too_wide(self) -> int:
        is_small = self.saving < SMALL_PERCENT
        return sum(is_small and high >= SMALL_RANGE_END for _, _, high in self.ranges)

    def missed(self) -> int:
        return len(self.ranges) - self.listed if self.saving >= MUST_FIND_PERCENT else 0

    def flips(self) -> int:
        return sum({0, 3} <= statuses for statuses in self.gates.values())


def whole_range(report: dict[str, Any]) -> tuple[float, float, float]:
    """What the findings and the unlisted rest would save together."""
    parts = [finding["estimate"] for finding in report["findings"]] + [report["unlisted"]]
    percent, low, high = (
        min(sum(part[key] for part in parts), 100)
        for key in ("percent", "low_percent", "high_percent")
    )
    return percent, low, high


def c2c(amdmem: Path, *words: object) -> subprocess.CompletedProcess[str]:
    command = [str(word) for word in (amdmem, "c2c", "--json", "--no-source", *words)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 3, 4):
        raise RuntimeError(done.stderr)
    return done


def examine(source: Path, options: argparse.Namespace, scratch: Path) -> Outcome:
    program, twin = twins.build(source, "PADDED", scratch)
    os.environ["REPEATS"] = "1"
    start = time.monotonic()
    twins.cpu_seconds(program)
    os.environ["REPEATS"] = str(math.ceil(LEAST_SECONDS / (time.monotonic() - start)))
    data = scratch / "perf.data"
    record = ("--no-buildid-cache", "-o", data, "--")
    outcome = Outcome()
    for number in range(options.recordings):
        report = json.loads(c2c(options.amdmem, *record, program).stdout)
        outcome.ranges.append(whole_range(report))
        outcome.listed += bool(report["findings"])
        for limit, statuses in outcome.gates.items():
            gate = ("--fail-on", "false-sharing", "--min-cost", limit)
            statuses.add(c2c(options.amdmem, "-i", data, *gate).returncode)
        # The price of a move changes as a host moves its CPUs, so pairs go between recordings.
        if number < options.pairs:
            outcome.savings.append(100 - 100 * twins.time_ratio(program, twin, 1))
            outcome.accused += bool(
                json.loads(c2c(options.amdmem, *record, twin).stdout)["findings"]
            )
    if source.stem.startswith("phased"):
        outcome.accused += outcome.listed
    return outcome


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--amdmem", type=Path, default=twins.AMDMEM)
    parser.add_argument("--recordings", type=int, default=10)
    parser.add_argument("--pairs", type=int, default=5, help="and recordings of the twin")
    parser.add_argument("names", nargs="*", help="only these programs")
    options = parser.parse_args()

    outcomes = []
    print(f"{'Program':20}Saving  Median estimate  Inside  Listed  Accused  Exits at {LIMITS}")
    with tempfile.TemporaryDirectory() as scratch:
        for source in twins.sources("savings", options.names):
            one = examine(source, options, Path(scratch))
            outcomes.append(one)
            percent, low, high = (statistics.median(ends) for ends in zip(*one.ranges, strict=True))
            exits = " ".join(
                "".join(map(str, sorted(seen))).ljust(3) for seen in one.gates.values()
            )
            print(
                f"{source.stem:20}{one.saving:5.0f}%  {percent:3.0f} ({low:2.0f} to {high:3.0f})"
                f"{one.inside():8}{one.listed:8}{one.accused:9}  {exits}",
                flush=True,
            )
    total, inside = sum(len(one.ranges) for one in outcomes), sum(one.inside() for one in outcomes)
    faults = {
        f"ranges reached {SMALL_RANGE_END}% for a saving under {SMALL_PERCENT}%": sum(
            one.too_wide() for one in outcomes
        ),
        f"savings of {MUST_FIND_PERCENT}% or more were missed": sum(
            one.missed() for one in outcomes
        ),
        "recordings of a twin or a phased program were accused": sum(
            one.accused for one in outcomes
        ),
        "gates both passed and failed": sum(one.flips() for one in outcomes),
    }
    print(f"\n{inside} of {total} ranges held the real saving, to {NOISE_POINTS} points.")
    for what, count in faults.items():
        print(f"{count} {what}.")
    return 0 if 10 * inside >= 9 * total and not any(faults.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
