"""c2c on recordings with the statistics that real Zen machines give, as perf writes them.

Few samples are loads or stores, they come at random, HITMs are rare, and HitM is also set on a
core's own dirty lines. Each guilty recording has an innocent counterpart that is as large.
"""

import platform
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from harness import amdmem_json, run
from synthetic import (
    DRAM,
    HEAP,
    L1_HIT,
    L2_HIT,
    LOCAL_HITM,
    STORE,
    Program,
    Recording,
    read_program,
)

SECOND = 10**9
SHARED, TABLE, BUSY = HEAP + 0x1000, HEAP + (1 << 24), HEAP + 0x8000
Report = dict[str, Any]


@dataclass
class Op:
    addr: int
    source: int
    weight: int = 0
    ip: int = 0x1000


# From a thread's number, the time in seconds and a source of chance; None for its other work.
Workload = Callable[[int, float, random.Random], Op | None]


def other_work(thread: int, chance: random.Random) -> Op:
    address = HEAP + ((thread + 2) << 24) + 8 * chance.randrange(1 << 17)
    source = chance.choices([L1_HIT, STORE, L2_HIT, DRAM], [68, 25, 5, 2])[0]
    return Op(address, source, {L2_HIT: 12, DRAM: 300}.get(source, 0), 0x9000)


def analyse(
    directory: Path,
    workload: Workload,
    threads: int = 2,
    rate: int = 1800,
    seconds: int = 3,
    program: Program | None = None,
) -> Report:
    """Each thread has a CPU, on which `rate` samples a second are loads or stores."""
    recording, chance = Recording(), random.Random(1)
    recording.comm(100, 100, "server")
    recording.mmap(100, HEAP, 1 << 30)
    if program:
        recording.load(100, program, 0)
    times = [
        (chance.random() * seconds, thread)
        for thread in range(threads)
        for _ in range(rate * seconds)
    ]
    for time, thread in sorted(times):
        op = workload(thread, time, chance) or other_work(thread, chance)
        when = SECOND + int(time * SECOND)
        recording.sample(op.ip, op.addr, op.source, op.weight, 100, 101 + thread, thread, time=when)
    report = amdmem_json("c2c", "-i", recording.write(directory / "perf.data"))
    assert report["totals"]["samples"] == len(times)
    return report


def found(report: Report) -> list[tuple[str, list[int]]]:
    return [
        (finding["verdict"], sorted(int(line, 16) for line in finding["cachelines"]))
        for finding in report["findings"]
    ]


@pytest.fixture(scope="module")
def code(tmp_path_factory: pytest.TempPathFactory) -> Program:
    if platform.machine() != "x86_64":
        pytest.skip("the instructions are x86's")
    directory = tmp_path_factory.mktemp("code")
    source = directory / "code.c"
    source.write_text('asm("update: addq $1, (%rdi)\\nlook: movq (%rdi), %rax"); int main() {}')
    run("cc", "-no-pie", "-Wl,--build-id", source, "-o", directory / "code")
    return read_program(directory / "code")


@pytest.mark.parametrize("gap", [8, 64])
def test_a_stray_load_does_not_hide_a_line_of_stores(tmp_path: Path, gap: int) -> None:
    strays = [Op(SHARED, L2_HIT, 9, 0x1100)]

    def stores(thread: int, time: float, chance: random.Random) -> Op | None:
        if time > 1 and strays:
            return strays.pop()
        return Op(SHARED + gap * thread, STORE) if chance.random() < 0.3 else None

    report = analyse(tmp_path, stores)
    assert found(report) == ([("false-sharing", [SHARED])] if gap == 8 else [])
    for finding in report["findings"]:
        assert finding["cost_basis"] == "samples"
        assert finding["cost_percent"] == pytest.approx(30, abs=2)


@pytest.mark.parametrize("as_one_instruction", [False, True])
@pytest.mark.parametrize("gap", [8, 64])
def test_an_increment_without_hitms_is_found_beside_a_line_with_them(
    tmp_path: Path, code: Program, gap: int, as_one_instruction: bool
) -> None:
    def increments(thread: int, _: float, chance: random.Random) -> Op | None:
        pick = chance.random()
        if pick < 0.05:
            return Op(BUSY, *chance.choice([(LOCAL_HITM, 90), (STORE, 0)]), 0x2000)
        if pick > 0.3:
            return None
        if as_one_instruction:
            return Op(SHARED + gap * thread, L1_HIT, ip=code.symbols["update"])
        return Op(SHARED + gap * thread, chance.choice([L1_HIT, STORE]))

    expected = [("true-sharing", [BUSY])] + [("false-sharing", [SHARED])] * (gap == 8)
    assert found(analyse(tmp_path, increments, program=code)) == expected


@pytest.mark.parametrize(
    ("instruction", "gap", "verdict"),
    [
        (None, 0, "unknown"),
        (None, 8, "false-sharing"),
        ("update", 0, "true-sharing"),
        ("look", 8, None),
    ],
)
def test_a_line_with_hitms_and_no_stores_is_listed_unless_its_code_only_reads(
    tmp_path: Path, code: Program, instruction: str | None, gap: int, verdict: str | None
) -> None:
    def updates(thread: int, _: float, chance: random.Random) -> Op | None:
        if chance.random() > 0.3:
            return None
        source = chance.choice([(LOCAL_HITM, 120), (LOCAL_HITM, 80), (L1_HIT, 0)])
        return Op(SHARED + gap * thread, *source, code.symbols.get(instruction or "", 0x1000))

    report = analyse(tmp_path, updates, program=code)
    assert found(report) == ([(verdict, [SHARED])] if verdict else [])
    assert any("read-only" in note for note in report["notes"]) == (verdict is None)


def test_a_table_that_is_only_read_is_not_listed_for_its_dirty_lines(tmp_path: Path) -> None:
    def lookups(_thread: int, _time: float, chance: random.Random) -> Op | None:
        address = TABLE + 8 * chance.randrange(1 << 18)
        return Op(address, LOCAL_HITM, 50) if chance.random() < 0.3 else None

    assert found(analyse(tmp_path, lookups, threads=4)) == []


@pytest.mark.parametrize("lines", [4, 64, 2000, 60_000])
@pytest.mark.parametrize("swaps_per_second", [0, 2, 5])
def test_own_dirty_lines_are_no_finding(tmp_path: Path, lines: int, swaps_per_second: int) -> None:
    def buffers(thread: int, time: float, chance: random.Random) -> Op | None:
        own = (thread + int(time * swaps_per_second)) % 4
        address = TABLE + 64 * lines * own + 8 * chance.randrange(8 * lines)
        source = chance.choice([(LOCAL_HITM, 50), (STORE, 0), (L1_HIT, 0)])
        return Op(address, *source) if chance.random() < 0.6 else None

    report = analyse(tmp_path, buffers, threads=4)
    assert report["totals"]["local_hitm"] > 3000
    assert found(report) == []


@pytest.mark.parametrize("lines", [4, 64, 2000])
def test_the_same_buffers_used_at_once_are_one_finding(tmp_path: Path, lines: int) -> None:
    def buffers(thread: int, _: float, chance: random.Random) -> Op | None:
        address = TABLE + 64 * chance.randrange(lines) + 8 * thread
        source = chance.choice([(LOCAL_HITM, 50), (STORE, 0), (L1_HIT, 0)])
        return Op(address, *source) if chance.random() < 0.6 else None

    assert [verdict for verdict, _ in found(analyse(tmp_path, buffers, threads=4))] == [
        "false-sharing"
    ]


@pytest.mark.parametrize("in_phases", [False, True])
def test_thin_sharing_is_found_when_few_samples_are_memory_ops(
    tmp_path: Path, in_phases: bool
) -> None:
    def rarely(thread: int, time: float, chance: random.Random) -> Op | None:
        share = 0.04 * (int(time * 2) % 2 == thread) if in_phases else 0.02
        return Op(SHARED + 8 * thread, STORE) if chance.random() < share else None

    report = analyse(tmp_path, rarely, rate=800, seconds=5)
    assert found(report) == ([] if in_phases else [("false-sharing", [SHARED])])


@pytest.mark.parametrize("stores", [0, 3, 26])
@pytest.mark.parametrize("spacing", [40, 64, 128])
def test_small_objects_that_straddle_lines_are_one_finding(
    tmp_path: Path, spacing: int, stores: int
) -> None:
    def objects(thread: int, _: float, chance: random.Random) -> Op | None:
        if chance.random() > 0.2:
            return None
        member = chance.randrange(5)
        address = SHARED + 48 + spacing * thread + 8 * member
        source = chance.choices(
            [(L1_HIT, 0), (STORE, 0), (LOCAL_HITM, 100)], [96 - stores, stores, 4]
        )[0]
        return Op(address, *source, 0x1000 + 16 * member + (source[0] == STORE))

    report = analyse(tmp_path, objects, threads=12, seconds=1)
    assert [verdict for verdict, _ in found(report)] == ["false-sharing"] * (spacing < 128)
    assert all(len(lines) >= 6 for _, lines in found(report))


def test_a_guests_samples_are_not_the_hosts(tmp_path: Path) -> None:
    recording = Recording()
    recording.mmap(100, HEAP, 1 << 30)
    for tick in range(400):
        recording.sample(addr=SHARED + 8 * (tick % 2), source=STORE, tid=tick % 2, cpu=tick % 2)
    path = tmp_path / "perf.data"
    assert len(amdmem_json("c2c", "-i", recording.write(path))["findings"]) == 1
    guest_user = (5).to_bytes(2, "little")
    recording.records[1:] = [one[:4] + guest_user + one[6:] for one in recording.records[1:]]
    assert amdmem_json("c2c", "-i", recording.write(path))["findings"] == []
