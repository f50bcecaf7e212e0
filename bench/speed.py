#!/usr/bin/env python3
"""Times amdmem, perf and a plain read on the same recordings, in one run."""

import argparse
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

ROOT = Path(__file__).resolve().parents[1]
MILLION = 1_000_000
SCRIPT_FIELDS = "comm,tid,cpu,time,addr,data_src,weight,ip,sym,dso"

# The arguments of amdmem, and of perf, for the same output.
COMMANDS = {
    "c2c": (["c2c", "--stdio"], ["c2c", "report", "--stdio"]),
    "report": (["report", "--stdio"], ["mem", "report", "--stdio"]),
    "dcacheline": (
        ["report", "--stdio", "--sort=dcacheline"],
        ["mem", "report", "--stdio", "--sort=dcacheline"],
    ),
    "script": (["script", "-F", SCRIPT_FIELDS], ["script", "-F", SCRIPT_FIELDS]),
}

# Samples and generator flags. "real" is recorded here, and "100m" needs 8 GB of disk.
RECORDINGS: dict[str, tuple[int, list[str]]] = {
    "1m": (MILLION, []),
    "1m-z": (MILLION, ["-z"]),
    "1m-g": (MILLION, ["-g"]),
    "1m-z-g": (MILLION, ["-z", "-g"]),
    "10m": (10 * MILLION, []),
    "10m-z": (10 * MILLION, ["-z"]),
    "10m-g": (10 * MILLION, ["-g"]),
    "10m-z-g": (10 * MILLION, ["-z", "-g"]),
    "real": (0, []),
    "100m": (100 * MILLION, []),
}


@dataclass(order=True)
class Measurement:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:8.3f} s {self.megabytes:6.0f} MB"


def measure(command: list[str], runs: int, limit: int) -> Measurement | None:
    """The median of `runs`, or None if the command failed or ran out of time."""
    results = []
    for _ in range(runs):
        # GNU time gives the peak of the command alone; a child of Python starts at Python's size.
        with tempfile.NamedTemporaryFile("r") as peak:
            start = perf_counter()
            status = subprocess.call(
                ["time", "-f", "%M", "-o", peak.name, "timeout", "-sKILL", str(limit), *command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            seconds = perf_counter() - start
            if status != 0:
                return None
            results.append(Measurement(seconds, int(peak.read()) / 1024))
    return sorted(results)[len(results) // 2]


def make_recording(name: str, build: Path, path: Path) -> None:
    subject = build / "bench" / "subject"
    samples, flags = RECORDINGS[name]
    command = (
        [build / "amdmem", "record", "-q", "-F", "20000", "-o", path, "--", subject, "10"]
        if name == "real"
        else [build / "bench" / "make_recording", path, samples, subject, *flags]
    )
    subprocess.run([str(word) for word in command], check=True)
    os.sync()


def compare(name: str, path: Path, options: argparse.Namespace) -> None:
    read = measure(["dd", f"if={path}", "bs=256K"], options.runs, options.limit)
    print(f"\n{name}: {path.stat().st_size / 1e6:.0f} MB; plain read {read}")
    for label in options.commands.split(","):
        own, theirs = ([*words, "-i", str(path)] for words in COMMANDS[label])
        if name == "real":  # the software source has no weights
            own, theirs = ([word.replace(",weight", "") for word in side] for side in (own, theirs))
        large = RECORDINGS[name][0] > MILLION
        runs = {"100m": 1}.get(name, min(options.runs, 3) if large else options.runs)
        ours = measure([str(options.build / "amdmem"), *own], runs, options.limit)
        row = f"  {label:11} amdmem {ours or 'failed or timed out'}"
        if options.perf_on_large or not large:
            perf = measure([options.perf, *theirs], 1, options.limit)
            row += f"   perf {perf or f'failed, or over {options.limit} s'}"
            if ours and perf:
                row += f"   {perf.seconds / ours.seconds:5.0f}x the speed"
                row += f", 1/{perf.megabytes / ours.megabytes:.1f} of the memory"
        print(row, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--perf", default=shutil.which("perf"))
    parser.add_argument("--commands", default=",".join(COMMANDS))
    parser.add_argument("--runs", type=int, default=9, help="of amdmem; the median counts")
    parser.add_argument("--limit", type=int, default=600, help="seconds for one command")
    parser.add_argument(
        "--perf-on-large", action="store_true", help="perf needs over 20 GB for 10 million samples"
    )
    parser.add_argument("recordings", nargs="*", help=f"of {', '.join(RECORDINGS)}; all but 100m")
    options = parser.parse_args()
    names = options.recordings or list(RECORDINGS)[:-1]
    if unknown := {*names} - {*RECORDINGS} | {*options.commands.split(",")} - {*COMMANDS}:
        parser.error(f"unknown: {', '.join(unknown)}")
    if not options.perf:
        parser.error("perf is not installed; run scripts/setup test")
    options.build = options.build.resolve()
    targets = ["amdmem", "bench/subject", "bench/make_recording"]
    subprocess.run(["ninja", "--quiet", "-C", options.build, *targets], check=True)
    for name in names:
        with tempfile.TemporaryDirectory(dir=options.build) as scratch:
            path = Path(scratch) / "perf.data"
            make_recording(name, options.build, path)
            compare(name, path, options)


if __name__ == "__main__":
    main()
