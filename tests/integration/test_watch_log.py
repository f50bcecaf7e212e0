"""The watch log, written here from docs/file-format.md. Every release must read this layout."""

import random
import struct
from pathlib import Path

import pytest
from harness import amdmem, amdmem_json
from synthetic import BASIC, HEAP, RAW, STORE, Event, Recording

WATCH_LOG = Event("watch-log", BASIC | RAW, 1, 0x414D444D << 32 | 1 << 16 | 6)
START = 10**9


def round_of(threads: list[int], time: int) -> bytes:
    """Thread 101 writes the first word, thread 102 the second and so on, in the order given."""
    head = struct.pack("=BBBxIIQQQ", 1, 1, 0x0F, 100, 5000, time, HEAP, 0)
    return head + b"".join(
        struct.pack("=QQIIIHBB", 0x1000, HEAP + 8 * one, 3000 * at, 100, 101 + one, one, 8, 2)
        for at, one in enumerate(threads)
    )


def recording_with(entries: list[bytes], path: Path) -> Path:
    """The two threads' samples interleave, so that by themselves they make the line a suspect."""
    recording = Recording([Event(), WATCH_LOG], cpuid="AuthenticAMD,25,1,1")
    recording.mmap(100, HEAP, 1 << 30)
    for tick in range(400):
        one, time = tick % 2, START + 125_000 * tick
        recording.sample(0x1000, HEAP + 8 * one, STORE, tid=101 + one, cpu=one, time=time)
    for entry in entries:
        recording.sample(event=1, raw=entry)
    return recording.write(path)


@pytest.mark.parametrize(
    ("threads", "confidences"),
    [([0, 1] * 10, ["confirmed"]), ([0] * 10 + [1] * 10, []), ([0, 1], ["suspected"])],
)
def test_rounds_confirm_clear_or_leave(
    out: Path, threads: list[int], confidences: list[str]
) -> None:
    rounds = [round_of(threads, START + 10**7 * number) for number in range(4)]
    later_kind = struct.pack("=BxxxII", 99, 0, 0)
    report = amdmem_json("c2c", "-i", recording_with([*rounds, later_kind], out))
    assert [finding["confidence"] for finding in report["findings"]] == confidences
    assert report["totals"]["samples"] == 400
    assert any("Cleared" in note for note in report["notes"]) == (not confidences)
    assert len(amdmem_json("c2c", "-i", out, "--show-all")["findings"]) == 1
    assert amdmem("dump", "-i", out).stdout.count("watch round") == 4


@pytest.mark.parametrize(
    ("last_round", "offsets"), [([0, 1] * 8 + [2, 2], [0, 8]), ([0, 1, 2] * 8, [0, 8, 16])]
)
def test_a_thread_that_passes_by_once_is_no_rival(
    out: Path, last_round: list[int], offsets: list[int]
) -> None:
    rounds = [round_of([0, 1] * 10, START), round_of(last_round, START + 10**7)]
    (line,) = amdmem_json("c2c", "-i", recording_with(rounds, out))["cachelines"]
    assert sorted({offset["offset"] for offset in line["offsets"]}) == offsets


def test_run_times_reach_the_diff(out: Path) -> None:
    recording_with([struct.pack("=BxxxIIQQ", 4, 0, 0, 2 * 10**9, 3 * 10**9)], out)
    assert amdmem_json("diff", out, out)["after"] == {"cpu_seconds": 3, "wall_seconds": 2}


def test_a_damaged_log_never_crashes(out: Path) -> None:
    chance = random.Random(1)
    burst = struct.pack("=BxxxII10Q", 2, 100, 101, START, 0x1000, *range(HEAP, HEAP + 8))
    for _ in range(40):
        entries = [bytearray(entry) for entry in (round_of([0, 1] * 8, START), burst)]
        for entry in entries:
            for _ in range(12):
                entry[chance.randrange(len(entry))] = chance.choice([0, 255, chance.randrange(256)])
        path = recording_with([bytes(entry) for entry in entries], out)
        result = amdmem("advise", "-i", path, status=None)
        assert result.returncode == 0 or (result.returncode == 1 and "fix: " in result.stderr)
