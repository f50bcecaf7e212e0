#!/usr/bin/env python3
"""Runs every program of the verdict suite many times, and prints how often the verdict is right."""

import argparse
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests" / "suite"))

import suite  # noqa: E402

LEVELS = ("-O0", "-O2")
REQUIRED_PERCENT = 95


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--amdmem", type=Path, default=ROOT / "build" / "amdmem")
    parser.add_argument("--compiler", default="g++")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("names", nargs="*", help="only these programs")
    options = parser.parse_args()
    programs = [p for p in suite.programs() if not options.names or p.name in options.names]

    right = accused = 0
    with tempfile.TemporaryDirectory() as scratch:
        with ThreadPoolExecutor(cpu_count()) as pool:
            builds = {
                (program, level): pool.submit(program.build, Path(scratch), options.compiler, level)
                for program in programs
                for level in LEVELS
            }
        print(f"{'Program':30}{'Answer':15}{'-O0':>7}{'-O2':>7}  Wrong verdicts")
        for program in programs:
            cells = ""
            wrong: Counter[str] = Counter()
            for level in LEVELS:
                binary = builds[program, level].result()
                verdicts = Counter(
                    suite.worst_verdict(program.profile(options.amdmem, binary))
                    for _ in range(options.runs)
                )
                count = verdicts.pop(program.verdict, 0)
                right += count
                wrong += verdicts
                cells += f"{f'{count}/{options.runs}':>7}"
            if program.verdict == "none":
                accused += sum(wrong.values())
            mistakes = ", ".join(f"{count} {verdict}" for verdict, count in wrong.items())
            print(f"{program.name:30}{program.verdict:15}{cells}  {mistakes}", flush=True)
    total = len(programs) * len(LEVELS) * options.runs
    print(f"\n{right} of {total} verdicts right ({100 * right / total:.1f}%).")
    print(f"{accused} runs of innocent programs had a finding.")
    return 0 if accused == 0 and 100 * right >= REQUIRED_PERCENT * total else 1


if __name__ == "__main__":
    sys.exit(main())
