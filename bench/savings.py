#!/usr/bin/env python3
"""Prints what padding really saves in each program, beside what c2c --measure says."""

import argparse
import sys
import tempfile
from pathlib import Path

import twins

CLOSE_POINTS = 10
MUST_FIND_PERCENT = 10


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--amdmem", type=Path, default=twins.AMDMEM)
    parser.add_argument("--pairs", type=int, default=5)
    parser.add_argument("names", nargs="*", help="only these programs")
    options = parser.parse_args()

    close = figures = missed = accused = 0
    print(f"{'Program':22}{'Saving':>7}{'Measured':>12}{'Share':>7}  {'Verdict':26}Twin")
    with tempfile.TemporaryDirectory() as scratch:
        for source in twins.sources("savings", options.names):
            program, twin = twins.build(source, "PADDED", Path(scratch))
            found = twins.findings(options.amdmem, ["c2c", "--measure"], program)
            saving = 100 - 100 * twins.time_ratio(program, twin, options.pairs)
            of_twin = twins.findings(options.amdmem, ["c2c"], twin)
            is_innocent = source.stem.startswith("phased")
            accused += bool(of_twin) + (is_innocent and bool(found))
            missed += not is_innocent and not found and saving >= MUST_FIND_PERCENT
            measured = share = "-"
            if found and found[0]["measured"]:
                percent = sum(finding["measured"]["percent"] for finding in found)
                measured = f"{percent:.0f}% ± {found[0]['measured']['error_percent']:.0f}"
                close += abs(percent - saving) <= CLOSE_POINTS
            if found:
                figures += 1
                share = f"{sum(finding['cost_percent'] for finding in found):.0f}%"
            verdict = f"{found[0]['verdict']}, {found[0]['confidence']}" if found else "none"
            print(
                f"{source.stem:22}{saving:6.0f}%{measured:>12}{share:>7}  {verdict:26}"
                f"{of_twin[0]['verdict'] if of_twin else 'none'}",
                flush=True,
            )
    print(f"\n{close} of {figures} findings were measured to within {CLOSE_POINTS} points.")
    print(f"{missed} savings of {MUST_FIND_PERCENT}% or more were missed.")
    print(f"{accused} twins or phased programs were accused.")
    return 0 if 10 * close >= 9 * figures and missed + accused == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
