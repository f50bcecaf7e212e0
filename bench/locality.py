#!/usr/bin/env python3
"""Prints what advise finds in each program, beside the speed-up from following its advice."""

import argparse
import sys
import tempfile
from pathlib import Path

import twins

LEAST_SPEED_UP = 1.3


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--amdmem", type=Path, default=twins.AMDMEM)
    parser.add_argument("--pairs", type=int, default=3)
    parser.add_argument("names", nargs="*", help="only these programs")
    options = parser.parse_args()

    sources = twins.sources("locality", options.names)
    right = 0
    print(f"{'Program':18}{'Speed-up':>9}  {'Findings':32}Twin's")
    with tempfile.TemporaryDirectory() as scratch:
        for source in sources:
            kind = source.read_text().splitlines()[0].removeprefix("// finding: ")
            program, twin = twins.build(source, "FIXED", Path(scratch))
            found, of_twin = (
                twins.findings(options.amdmem, ["advise"], b) for b in (program, twin)
            )
            speed_up = 1 / twins.time_ratio(program, twin, options.pairs)
            before, after = (
                ", ".join(f"{one['kind']} {one['cost_percent']:.0f}%" for one in side) or "none"
                for side in (found, of_twin)
            )
            print(f"{source.stem:18}{speed_up:8.1f}x  {before:32}{after}", flush=True)
            right += (
                {one["kind"] for one in found} == {kind}
                and not of_twin
                and speed_up >= LEAST_SPEED_UP
            )
    print(
        f"\n{right} of {len(sources)} have the right finding, gain {LEAST_SPEED_UP} times or more, "
        "and lose it once fixed."
    )
    return 0 if right == len(sources) else 1


if __name__ == "__main__":
    sys.exit(main())
