#!/usr/bin/env python3
"""Prints how often amdmem try calls a change that does nothing a difference, and finds a gain."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import twins

PROGRAM = """
#include <stdlib.h>
int main(int argc, char** argv) {
  long steps = atol(argv[argc - 1]) / (getenv("GAIN") ? 1.1 : 1);
  for (unsigned long x = 1; steps-- > 0;) {
    x = (x ^ x >> 29) * 0x9e3779b97f4a7c15 + 1;
    __asm__ volatile("" : "+r"(x));
  }
}
"""
CALIBRATION_STEPS = 100_000_000


def outcomes(amdmem: Path, count: int, words: list[str]) -> Counter[str]:
    seen: Counter[str] = Counter()
    for _ in range(count):
        done = subprocess.run([amdmem, "try", "--json", *words], capture_output=True, check=True)
        seen[json.loads(done.stdout)["trials"][0]["outcome"]] += 1
    return seen


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--amdmem", type=Path, default=twins.AMDMEM)
    parser.add_argument("--idle", type=int, default=40, help="trials of a change that does nothing")
    parser.add_argument("--gains", type=int, default=10, help="trials of a gain of 10%%")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        program = f"{scratch}/steps"
        build = ["cc", "-O2", "-xc", "-", "-o", program]
        subprocess.run(build, input=PROGRAM, text=True, check=True)
        start = time.monotonic()
        subprocess.run([program, str(CALIBRATION_STEPS)], check=True)
        per_second = int(CALIBRATION_STEPS / (time.monotonic() - start))
        words = ["--env", "IDLE=1", "--budget", "1", program, str(per_second // 100)]
        idle = outcomes(options.amdmem, options.idle, words)
        print("No change, in a program of 10 ms:", dict(idle), flush=True)
        gains = outcomes(
            options.amdmem, options.gains, ["--env", "GAIN=1", program, str(per_second)]
        )
        print("A gain of 10%, in a program of 1 s:", dict(gains))
    is_honest = 20 * (idle["faster"] + idle["slower"]) <= options.idle
    return 0 if is_honest and 10 * gains["faster"] >= 9 * options.gains else 1


if __name__ == "__main__":
    sys.exit(main())
