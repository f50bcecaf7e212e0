"""Helpers for the recorder's tests: a reader of plain files that owes nothing to amdmem's."""

import os
import re
import shutil
import struct
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from double import ACTIVITY
from harness import AMDMEM, ROOT, SANITIZED, Result, amdmem, run

IBS, SOFTWARE, NEARBY, HEAP_LOG, COMPANION = range(1, 6)
LOAD, STORE = 2, 4
KERNEL_MODE, USER_MODE = 1, 2
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
PERF_READERS = ["report --stdio", "script", "mem report --stdio", "c2c report --stdio --no-source"]
# Sample fields in their order, with their bits.
FIELDS = {"id": 16, "ip": 0, "task": 1, "time": 2, "addr": 3, "place": 7, "period": 8}
FIELDS |= {"callchain": 5, "raw": 10, "branches": 11, "ticks": 14, "weights": 24, "data_src": 15}
FIELDS |= {"phys_addr": 19, "cgroup": 21, "page_size": 22}

can_record = pytest.mark.skipif(
    not AMDMEM.exists() or amdmem("record", "--dry-run", status=None).returncode != 0,
    reason="this machine does not allow sampling",
)
uses_every_descriptor = pytest.mark.skipif(SANITIZED, reason="UBSan needs a pipe to check a vptr")
needs_many_rounds = pytest.mark.skipif(
    SANITIZED, reason="a sanitized recorder spends the breakpoints' budget on its own slowness"
)
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
needs_two_cpus = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
needs_perf = pytest.mark.skipif(not shutil.which("perf"), reason="needs perf")


@dataclass
class Sample:
    mode: int
    role: int = 0
    id: int = 0
    ip: int = 0
    task: int = 0
    time: int = 0
    addr: int = 0
    place: int = 0
    period: int = 0
    callchain: bytes = b""
    raw: bytes = field(default=b"", repr=False)
    branches: bytes = b""
    weights: int = 0
    ticks: int = 0
    data_src: int = 0
    phys_addr: int = 0
    cgroup: int = 0
    page_size: int = 0

    pid = property(lambda self: self.task & 0xFFFFFFFF)
    tid = property(lambda self: self.task >> 32)
    cpu = property(lambda self: self.place & 0xFFFFFFFF)
    op = property(lambda self: self.data_src & 0x1F)
    weight = property(lambda self: self.weights & 0xFFFFFFFF)
    width = property(lambda self: self.place >> 32 & 0xFF if self.role == IBS else self.raw[0])


def parse_sample(body: bytes, sample: Sample, sample_type: int) -> Sample:
    at = 0
    for name, bit in FIELDS.items():
        if not sample_type >> bit & 1:
            continue
        head = 4 if name == "raw" else 8
        value = int.from_bytes(body[at : at + head], "little")
        size = value * {"callchain": 8, "raw": 1, "branches": 24}.get(name, 0)
        is_array = isinstance(getattr(sample, name), bytes)
        setattr(sample, name, body[at + head : at + head + size] if is_array else value)
        at += head + size
    return sample


def samples(path: Path, *roles: int) -> list[Sample]:
    """The whole samples of those events; by default, of all that hold loads and stores."""
    data = path.read_bytes()
    attr_size, attrs_at, attrs_size, at, size = struct.unpack_from("5Q", data, 16)
    events = [
        (struct.unpack_from("Q", data, attr + 24)[0], struct.unpack_from("H", data, attr + 120)[0])
        for attr in range(attrs_at, attrs_at + attrs_size, attr_size)
    ]
    end = at + size if size else len(data)
    found = []
    while at + 8 <= end:
        kind, misc, length = struct.unpack_from("IHH", data, at)
        body, at = data[at + 8 : at + length], at + length
        if kind == 9 and at <= end:
            sample_type, role = events[body[0] - 1 if len(events) > 1 else 0]
            found.append(parse_sample(body, Sample(misc & 7, role), sample_type))
    return [sample for sample in found if sample.role in (roles or (IBS, SOFTWARE, NEARBY))]


def build_awkward(directory: Path, *flags: str) -> Path:
    source, program = ROOT / "tests" / "programs" / "awkward.c", directory / "awkward"
    run("cc", "-O1", "-g", "-fno-omit-frame-pointer", "-pthread", *flags, source, "-o", program)
    return program


def closing_line(stderr: str) -> tuple[int, int, int]:
    """Samples kept, filtered and lost."""
    line = re.search(r"(\d+) samples? kept, (\d+) filtered, (\d+) lost", stderr)
    assert line, stderr
    return int(line[1]), int(line[2]), int(line[3])


def record(out: Path, *arguments: object, env: dict[str, str] | None = None) -> Result:
    """Records with the software source, unless `env` puts amdmem on the double."""
    source = [] if env else ["--source=software"]
    return amdmem("record", "-o", out, *source, *arguments, env=env)


def perf_reads(path: Path, readers: list[str] = PERF_READERS) -> None:
    for reader in readers if shutil.which("perf") else []:
        result = run("perf", *reader.split(), "-i", path, env={"DEBUGINFOD_URLS": ""})
        assert result.stdout and not result.stderr, f"perf {reader}: {result.stderr}"


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def started(*command: object, env: dict[str, str] | None = None) -> Iterator[subprocess.Popen[str]]:
    """A process in a group of its own, all of which is gone afterwards."""
    with subprocess.Popen(
        [str(word) for word in command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | (env or {}),
        process_group=0,
    ) as process:
        try:
            yield process
        finally:
            try:
                os.killpg(process.pid, 9)
            except ProcessLookupError:
                pass


@contextmanager
def running(mode: str, count: int = 2, *before: object) -> Iterator[int]:
    """The pid of a busy program."""
    with started(*before, ACTIVITY, mode, 120, count) as process:
        assert process.stdout
        yield int(process.stdout.readline().split()[0])


def has_samples(path: Path, count: int = 100) -> bool:
    return path.exists() and len(samples(path)) >= count
