#!/usr/bin/env python3
"""Measures what recording costs: slowdown beside perf, watchpoints, drain rate, size and --heap."""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "integration"))

from double import ACTIVITY, LIBRARY, Double  # noqa: E402
from harness import AMDMEM, BUILD, run  # noqa: E402

WORK = BUILD / "bench" / "recorded_work"
INTERRUPTED = BUILD / "bench" / "interrupted_work"
DRAIN_RATE = BUILD / "bench" / "drain_rate"


def compare(title: str, work: list[object], recorders: dict[str, list[object]], runs: int) -> None:
    """Takes turns, so that a drifting machine treats all alike. The program times itself."""
    commands: dict[str, list[object]] = {"alone": [], **recorders}
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            times[name].append(float(run(*command, *work).stdout))
    print(f"{title}: median of {runs} runs")
    for name, seconds in times.items():
        median = statistics.median(seconds)
        pairs = zip(seconds, times["alone"], strict=True)
        slowdown = statistics.median(with_it / alone for with_it, alone in pairs) - 1
        print(
            f"  {name:26}{median:7.3f} s {slowdown:+8.1%}"
            f"   ({min(seconds):.3f} to {max(seconds):.3f})"
        )


def drain_rate(out: Path) -> None:
    print("Drain, filter and write, on one core")
    for percent in 40, 100:
        rate = float(run(DRAIN_RATE, out, percent).stdout)
        print(f"  {percent:3}% memory ops {rate / 1e6:17.1f} million samples a second")


def file_size(scratch: Path) -> None:
    env = Double(scratch / "double", ops="mix").env()
    out = scratch / "sized.data"
    recorders: dict[str, list[object]] = {
        "perf mem record's event": ["perf", "record", "-N", "-e", "ibs_op//", "-d", "-W"],
        "amdmem record": [AMDMEM, "record"],
        "amdmem record -z": [AMDMEM, "record", "-z"],
    }
    print("File size on the kernel double, 60% non-memory ops, 5 s of CPU time")
    sizes = []
    for name, command in recorders.items():
        run(*command, "-o", out, ACTIVITY, "threads", 5, env=env)
        sizes.append(out.stat().st_size)
        print(f"  {name:26}{sizes[-1] / 1e6:7.3f} MB {sizes[-1] / sizes[0]:6.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=15)
    runs = parser.parse_args().runs
    targets = [
        path.relative_to(BUILD) for path in (WORK, INTERRUPTED, DRAIN_RATE, ACTIVITY, LIBRARY)
    ]
    run("ninja", "-C", BUILD, "all", *targets, timeout=3600)
    with tempfile.TemporaryDirectory() as name:
        out = Path(name) / "perf.data"
        software: list[object] = [AMDMEM, "record", "--source=software", "-o", out]
        perf: list[object] = ["perf", "record", "-N", "-e", "cpu-clock:u", "-F", 4000, "-o", out]
        compare(
            "Compute-bound, 4000 Hz",
            [WORK, "compute"],
            {"amdmem record": software, "perf record": perf},
            runs,
        )
        for threads in 2, 200:
            watching = {"record --no-confirm": [*software, "--no-confirm"], "record": software}
            title = f"{threads} threads on one line, CPU seconds for each of work"
            compare(title, [INTERRUPTED, threads], watching, max(runs // 3, 1))
        heap = {"amdmem record": software, "amdmem record --heap": [*software, "--heap"]}
        compare("Two million allocations", [WORK, "allocate"], heap, max(runs // 3, 1))
        print(f"  with --heap, the file has {out.stat().st_size / 1e6:.0f} MB")
        drain_rate(out)
        file_size(Path(name))


if __name__ == "__main__":
    main()
