#!/usr/bin/env python3
"""Measures what recording costs: slowdown, tails and stalls beside perf, drain rate and size."""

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
WAITING = BUILD / "bench" / "waiting_work"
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


def software(out: Path) -> list[object]:
    return [AMDMEM, "record", "--source=software", "-o", out]


def beside_perf(out: Path) -> dict[str, list[object]]:
    return {
        "amdmem record": software(out),
        "amdmem --no-confirm": [*software(out), "--no-confirm"],
        "perf record": ["perf", "record", "-N", "-e", "cpu-clock:u", "-F", 4000, "-o", out],
    }


def timer(out: Path, runs: int) -> None:
    print("Slowdown at default settings, over 5 s. Goal: under 2%")
    compare("Compute-bound", [WORK, "compute"], beside_perf(out), runs)
    for threads in 1, 2, 200:
        title = f"{threads} on one line, CPU seconds for each of work"
        compare(title, [INTERRUPTED, threads], beside_perf(out), runs // 2 + 1)


def waits(title: str, mode: str, out: Path, runs: int) -> None:
    commands: dict[str, list[object]] = {"alone": [], **beside_perf(out)}
    results: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            results[name].append(float(run(*command, WAITING, mode).stdout))
    print(f"{title}: median of {runs} runs")
    for name, values in results.items():
        print(f"  {name:26}{statistics.median(values):7.3g}   ({min(values):g} to {max(values):g})")


def tail(out: Path, runs: int) -> None:
    waits("p99.9 of a loopback server in ms. Goal: no worse than perf", "server", out, runs)


def stalls(out: Path, runs: int) -> None:
    waits("Stalls over 1 ms among 2,000 threads. Goal: as with --no-confirm", "crowd", out, runs)


def heap(out: Path, runs: int) -> None:
    recorders = {"amdmem record": software(out), "amdmem record --heap": [*software(out), "--heap"]}
    compare("Two million allocations", [WORK, "allocate"], recorders, max(runs // 3, 1))
    print(f"  with --heap, the file has {out.stat().st_size / 1e6:.0f} MB")


def drain(out: Path, runs: int) -> None:
    print("Drain, filter and write, on one core. Goal: 5 million with every sample kept")
    for percent in 40, 100:
        rates = [float(run(DRAIN_RATE, out, percent).stdout) for _ in range(max(runs // 3, 1))]
        rate = statistics.median(rates)
        print(f"  {percent:3}% memory ops {rate / 1e6:17.1f} million samples a second")


def size(out: Path, _runs: int) -> None:
    env = Double(out.parent / "double", ops="mix").env()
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


MEASURES = {measure.__name__: measure for measure in (timer, tail, stalls, heap, drain, size)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("measures", nargs="*", help=f"of {', '.join(MEASURES)}; by default all")
    options = parser.parse_args()
    if unknown := {*options.measures} - {*MEASURES}:
        parser.error(f"unknown: {', '.join(unknown)}")
    targets = [
        path.relative_to(BUILD)
        for path in (WORK, INTERRUPTED, WAITING, DRAIN_RATE, ACTIVITY, LIBRARY)
    ]
    run("ninja", "-C", BUILD, "all", *targets, timeout=3600)
    for name in options.measures or MEASURES:
        with tempfile.TemporaryDirectory() as scratch:
            MEASURES[name](Path(scratch) / "perf.data", options.runs)


if __name__ == "__main__":
    main()
