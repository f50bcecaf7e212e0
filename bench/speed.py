#!/usr/bin/env python3
"""Times amdmem and perf on the same recordings, in one run.

With no recording named, it prints the table of goals. Otherwise it runs each command on each.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from time import perf_counter

ROOT = Path(__file__).resolve().parents[1]
MILLION = 1_000_000
SCRIPT_FIELDS = "comm,tid,cpu,time,addr,data_src,weight,ip,sym,dso"

# The arguments of amdmem, and of perf, for the same output. perf 6.1 has no typeoff.
COMMANDS = {
    "c2c": ("c2c --stdio", "c2c report --stdio"),
    "no-source": ("c2c --stdio --no-source", "c2c report --stdio --no-source"),
    "report": ("report --stdio", "mem report --stdio"),
    "dcacheline": ("report --stdio --sort=dcacheline", "mem report --stdio --sort=dcacheline"),
    "script": (f"script -F {SCRIPT_FIELDS}",) * 2,
    "addresses": ("script -F tid,ip,sym,addr",) * 2,
    "typeoff": ("report --stdio -s typeoff", ""),
}

# Samples and generator flags. "real" is recorded here, and "100m" needs 8 GB of disk.
RECORDINGS: dict[str, tuple[int, list[str]]] = {
    "real": (0, []),
    "1m": (MILLION, []),
    "1m-z": (MILLION, ["-z"]),
    "1m-g": (MILLION, ["-g"]),
    "1m-z-g": (MILLION, ["-z", "-g"]),
    "wide": (MILLION, ["--wide"]),
    "library": (MILLION, ["--much-code"]),
    "10m": (10 * MILLION, []),
    "10m-z": (10 * MILLION, ["-z"]),
    "10m-g": (10 * MILLION, ["-g"]),
    "10m-z-g": (10 * MILLION, ["-z", "-g"]),
    "100m": (100 * MILLION, []),
}

GOALS = {
    ("real", "c2c"): "40x",
    ("real", "no-source"): "",
    ("real", "report"): "25x",
    ("1m", "c2c"): "",
    ("1m", "no-source"): "",
    ("1m-z", "c2c"): "",
    ("1m-g", "c2c"): "",
    ("wide", "c2c"): "",
    ("wide", "report"): "",
    ("wide", "dcacheline"): "",
    ("wide", "addresses"): "12x",
    ("library", "typeoff"): "",
}


@dataclass(order=True)
class Measurement:
    seconds: float
    megabytes: float
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.megabytes:.0f} MB"

    def serial_share(self) -> str:
        """Of the work, if at each moment either one CPU is busy or all are."""
        cpus = len(os.sched_getaffinity(0))
        if cpus == 1:
            return "N/A"
        return f"{(cpus * self.seconds - self.cpu_seconds) / (cpus - 1) / self.cpu_seconds:.0%}"


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str], limit: int) -> Measurement | None:
    """None if the command failed or ran out of time."""
    # GNU time gives the peak of the command alone; a child of Python starts at Python's size.
    with tempfile.NamedTemporaryFile("r") as peak:
        start, cpu_start = perf_counter(), children_cpu_seconds()
        status = subprocess.call(
            ["time", "-f", "%M", "-o", peak.name, "timeout", "-sKILL", str(limit), *command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            restore_signals=False,  # perf dies of SIGPIPE when its addr2line finds no binary
        )
        seconds, cpu_seconds = perf_counter() - start, children_cpu_seconds() - cpu_start
        if status != 0:
            return None
        return Measurement(seconds, int(peak.read()) / 1024, cpu_seconds)


def median_of(results: list[Measurement | None]) -> Measurement | None:
    finished = sorted(filter(None, results))
    return finished[len(finished) // 2] if len(finished) == len(results) else None


def make_recording(name: str, path: Path, options: argparse.Namespace) -> None:
    build = options.build
    subject = options.library if name == "library" else build / "bench" / "subject"
    samples, flags = RECORDINGS[name]
    command = (
        [build / "amdmem", "record", "-q", "-F", "20000", "-o", path, "--", subject, "30"]
        if name == "real"
        else [build / "bench" / "make_recording", path, samples, subject, *flags]
    )
    subprocess.run([str(word) for word in command], check=True)
    os.sync()


def print_row(*cells: object) -> None:
    widths = (9, 10, 18, 19, 5, 6, 6, 4, 8)
    padded = (str(cell).ljust(width) for cell, width in zip(cells, widths, strict=True))
    print(f"| {' | '.join(padded)} |", flush=True)


def compare(name: str, label: str, path: Path, options: argparse.Namespace) -> None:
    # The software source has no weights.
    own, theirs = (
        (side.replace(",weight", "") if name == "real" else side).split()
        for side in COMMANDS[label]
    )
    large = RECORDINGS[name][0] > MILLION
    runs = {"100m": 1}.get(name, min(options.runs, 3) if large else options.runs)
    failed = f"failed, or over {options.limit} s"
    programs = [options.build / "amdmem", *filter(None, [options.baseline])]
    commands = [[str(program), *own, "-i", str(path)] for program in programs]
    # In turns, since the machine's speed drifts.
    turns = [[measure(command, options.limit) for command in commands] for _ in range(runs)]
    ours, *baseline = (median_of(list(results)) for results in zip(*turns, strict=True))
    other = baseline[0] if baseline else None
    change = f"{ours.seconds / other.seconds - 1:+.0%}" if ours and other else ""
    beside: tuple[object, ...] = ("", "", "")
    if theirs and (options.perf_on_large or not large):
        perf_runs = min(runs, 5) if name == "real" else 1
        command = [options.perf, *theirs, "-i", str(path)]
        perf = median_of([measure(command, options.limit) for _ in range(perf_runs)])
        beside = (perf or failed, "", "")
        if ours and perf:
            speed, memory = perf.seconds / ours.seconds, perf.megabytes / ours.megabytes
            beside = (perf, f"{speed:.0f}x", f"1/{memory:.0f}")
    serial = ours.serial_share() if ours else ""
    print_row(name, label, ours or failed, *beside, serial, GOALS.get((name, label), ""), change)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--baseline", type=Path, help="another amdmem, to compare times with")
    parser.add_argument("--perf", default=shutil.which("perf"))
    parser.add_argument("--commands", help=f"of {','.join(COMMANDS)}")
    parser.add_argument("--runs", type=int, default=9, help="of amdmem; the median counts")
    parser.add_argument("--limit", type=int, default=600, help="seconds for one command")
    parser.add_argument(
        "--library",
        type=Path,
        default=next(Path("/usr/lib").glob("*/libpython3.*d.so.1.0"), None),
        help="a large binary with debug information; by default that of libpython3-dbg",
    )
    parser.add_argument(
        "--perf-on-large", action="store_true", help="perf needs over 20 GB for 10 million samples"
    )
    parser.add_argument("recordings", nargs="*", help=f"of {', '.join(RECORDINGS)}")
    options = parser.parse_args()
    options.commands = options.commands.split(",") if options.commands else []
    if unknown := {*options.recordings} - {*RECORDINGS} | {*options.commands} - {*COMMANDS}:
        parser.error(f"unknown: {', '.join(unknown)}")
    if not options.perf:
        parser.error("perf is not installed; run scripts/setup test")
    options.build = options.build.resolve()
    return options


def main() -> None:
    options = parse_options()
    commands = options.commands or ["c2c", "no-source", "report", "dcacheline", "script"]
    jobs = [(name, label) for name in options.recordings for label in commands]
    jobs = jobs or [job for job in GOALS if job[1] in (options.commands or COMMANDS)]
    targets = ["all", "bench/subject", "bench/make_recording"]
    subprocess.run(["ninja", "--quiet", "-C", options.build, *targets], check=True)
    print_row(
        "Recording", "Command", "amdmem", "perf", "Speed", "Memory", "Serial", "Goal", "Baseline"
    )
    print_row(*["---"] * 9)
    for name, its_jobs in groupby(jobs, itemgetter(0)):
        if name == "library" and options.library is None:
            print("library: skipped; install libpython3-dbg, or pass --library", file=sys.stderr)
            continue
        with tempfile.TemporaryDirectory(dir=options.build) as scratch:
            path = Path(scratch) / "perf.data"
            make_recording(name, path, options)
            for _, label in its_jobs:
                compare(name, label, path, options)
    if not options.recordings and not options.commands:
        print(flush=True)
        subprocess.run(
            [sys.executable, ROOT / "bench" / "recording.py", "timer", "tail", "stalls"],
            env=os.environ | {"AMDMEM_BUILD": str(options.build)},
            check=True,
        )


if __name__ == "__main__":
    main()
