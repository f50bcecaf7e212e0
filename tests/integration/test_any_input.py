"""Recordings from anyone, and outputs that fail: harmless text, clear errors, no crash, no hang."""

import csv
import io
import json
import os
import random
import re
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import synthetic as s
from harness import AMDMEM, CORPUS, SANITIZED, amdmem, run

HOSTILE = b'=1+1"\x1b]0;x\x07\x1b[2J\xc2\x9b\xff\n,;<script>'
READERS = ["report", "c2c", "script", "dump"]


@pytest.fixture(scope="module")
def busy(ledger: s.Program) -> Path:
    return s.busy_ledger(ledger, 0, 20_000).write(ledger.path.with_name("busy.data"))


@pytest.fixture(scope="module")
def hostile(ledger: s.Program) -> Path:
    return s.hostile_ledger(ledger, HOSTILE).write(ledger.path.with_name("hostile.data"))


def output_of(*arguments: object) -> bytes:
    result = subprocess.run([AMDMEM, *map(str, arguments)], capture_output=True, check=True)
    return result.stdout + result.stderr


@pytest.mark.parametrize(
    "command",
    [
        "report --header -v -s comm,pid,sym,dso,symbol_daddr,dcacheline,srcline,type",
        "report -x, -s sym -g folded",
        "report --stats",
        "mem report -D",
        "c2c -g",
        "c2c --perf-style",
        "script --header -F +addr,+srcline",
        "dump -v",
        "export --format folded",
        "export --format csv --types",
    ],
)
def test_names_cannot_reach_the_terminal_raw(hostile: Path, command: str) -> None:
    text = output_of(*command.split(), "-i", hostile).decode()
    assert '1+1"' in text and not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", text)
    assert not re.search(r"^,[;:]<script>", text, re.MULTILINE)


@pytest.mark.parametrize("command", ["report -s comm,sym,dso,symbol_daddr", "c2c"])
def test_names_survive_json_as_text(hostile: Path, command: str) -> None:
    text = amdmem(*command.split(), "-i", hostile, "--json").stdout
    assert text.isascii() and "\x1b" not in text
    assert json.dumps(HOSTILE.decode(errors="replace"))[1:-1] in json.dumps(json.loads(text))


def test_csv_cells_are_never_formulas(hostile: Path) -> None:
    text = amdmem("export", "-i", hostile, "--format", "csv", "--types").stdout
    header, *rows = csv.reader(io.StringIO(text), strict=True)
    assert len(rows) == 400 and {len(row) for row in rows} == {len(header)}
    assert not [cell for row in rows for cell in row if cell.lstrip()[:1] in tuple("=+-@")]
    assert rows[0][header.index("comm")].startswith("'=1+1\"\\x1b")


@pytest.mark.parametrize(
    "command", ["report", "report --json", "script", "dump", "export --format csv"]
)
def test_a_closed_pipe_ends_quietly(busy: Path, command: str) -> None:
    result = run("sh", "-c", f'"$0" {command} -i "$1" | head -1', AMDMEM, busy)
    assert result.stderr == "" and len(result.stdout.splitlines()) == 1


@pytest.mark.parametrize(
    "command",
    [
        *READERS,
        "report --json",
        "report --stats",
        "report --html /dev/full",
        "export --format pprof",
        "export --format csv -o /dev/full",
    ],
)
def test_a_failed_write_is_an_error(busy: Path, command: str) -> None:
    result = run("sh", "-c", f'"$0" {command} -i "$1" > /dev/full', AMDMEM, busy, status=1)
    assert "No space left on device" in result.stderr


@pytest.mark.parametrize("command", ["report -s sym,srcline,typeoff", "c2c", "script"])
def test_paths_that_name_a_fifo_or_device_are_not_read(tmp_path: Path, command: str) -> None:
    os.mkfifo(tmp_path / "fifo")
    recording = s.Recording()
    for number, path in enumerate([tmp_path / "fifo", "/dev/tty", "/dev/urandom", tmp_path], 1):
        recording.mmap(100, number << 20, 4096, str(path), prot=7, inode=number)
        for thread in range(8):
            source = s.LOCAL_HITM if thread % 2 else s.STORE
            recording.sample(
                number << 20, (number << 20) + 8 * thread, source, 50, 100, thread, thread
            )
    assert amdmem(*command.split(), "-i", recording.write(tmp_path / "a.data"), timeout=60).stdout


def capped(*arguments: object) -> subprocess.CompletedProcess[str]:
    """With 1 GB of address space, unless a sanitizer needs more than that to start."""
    cap = "" if SANITIZED else "ulimit -v 1048576; "
    return run("sh", "-c", cap + 'exec "$@"', "sh", AMDMEM, *arguments, status=None, timeout=300)


def patched(data: bytes, offset: int, layout: str, value: int) -> bytes:
    return data[:offset] + struct.pack(layout, value) + data[offset + struct.calcsize(layout) :]


def outsized_recordings(directory: Path) -> dict[str, bytes]:
    recording = s.Recording([s.Event(fields=s.MEMORY | s.CALLCHAIN)])
    recording.sample()
    data = recording.write(directory / "sound.data").read_bytes()
    samples_at = struct.unpack_from("Q", data, 40)[0]

    # Zeros compress to nothing: a zstd frame of run-length blocks, 128 KiB for each four bytes.
    bomb = s.Recording()
    blocks = (struct.pack("I", 1 << 20 | 2)[:3] + b"\x08") * 16_000
    bomb.add(81, b"\x28\xb5\x2f\xfd\x00\x38" + blocks + bytes(2))
    return {
        "attr table": patched(data, 32, "Q", 144 << 40),
        "attr size": patched(data, 16, "Q", 1 << 50),
        "id list": patched(data, samples_at - 8, "Q", 1 << 60),
        "call chain": patched(data, samples_at + 64, "Q", 1 << 61),
        "record size": patched(data, samples_at + 6, "H", 0),
        "compression": bomb.write(directory / "bomb.data").read_bytes(),
    }


@pytest.mark.parametrize("command", ["report", "c2c", "script"])
def test_outsized_claims_are_refused_within_a_gigabyte(tmp_path: Path, command: str) -> None:
    for claim, data in outsized_recordings(tmp_path).items():
        (tmp_path / "claim.data").write_bytes(data)
        result = capped(command, "-i", tmp_path / "claim.data")
        assert result.returncode == 1 and "fix: " in result.stderr, claim
        assert "memory" not in result.stderr and "bug" not in result.stderr, claim


def damaged(data: bytes, chance: random.Random) -> bytes:
    copy = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 4, 30])):
        # Headers and feature sections hold most of the structure in few of the bytes.
        near_start, near_end = chance.randrange(1024), len(copy) - chance.randrange(4096)
        at = chance.choice([near_start, near_end, *[chance.randrange(len(copy) + 1)] * 3])
        at = min(max(at, 0), len(copy))
        kind = chance.randrange(10)
        if kind < 5:
            copy[at : at + 1] = chance.randbytes(1)
        elif kind < 8:
            value = chance.choice([0, 1, 2**15, 2**31, 2**32 - 1, 2**63, 2**64 - 1, len(copy)])
            copy[at & ~7 : (at & ~7) + 8] = struct.pack("Q", value)
        elif kind == 8:
            copy[at:at] = copy[max(at - 64, 0) : at]
        else:
            del copy[at : at + chance.choice([1, 8, len(copy)])]
    return bytes(copy)


@pytest.mark.parametrize("copies", [120, pytest.param(3000, marks=pytest.mark.full)])
def test_damaged_copies_never_crash_or_hang(ledger: s.Program, tmp_path: Path, copies: int) -> None:
    own = s.busy_ledger(ledger, 0, 300, s.MEMORY | s.CALLCHAIN).write(tmp_path / "own.data")
    originals = [path.read_bytes() for path in [*[own] * 8, *sorted(CORPUS.glob("*.data"))]]

    def try_copy(seed: int) -> set[int]:
        path = tmp_path / f"seed-{seed}.data"
        path.write_bytes(damaged(originals[seed % len(originals)], random.Random(seed)))
        statuses = set()
        for command in READERS:
            result = subprocess.run(
                [AMDMEM, command, "-f", "-i", path],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                timeout=120,
            )
            message = result.stderr.decode()
            assert result.returncode == 0 or "  fix: " in message, f"{command} {path}: {message}"
            assert "as a bug" not in message and "allocate memory" not in message, (
                f"{command} {path}"
            )
            statuses.add(result.returncode)
        path.unlink()
        return statuses

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        assert set().union(*pool.map(try_copy, range(copies))) == {0, 1}
