"""Data sources and sample layouts of other vendors' hardware, and of the newest perf."""

import shutil
import struct
from pathlib import Path

import pytest
from harness import amdmem, amdmem_json, run
from synthetic import DATA_SRC, HEAP, STORE, Event, Recording, read_program

LOAD, HIT, MISS, L2, L3, HITM = 2, 2 << 5, 4 << 5, 0x20 << 5, 0x40 << 5, 0x10 << 19
REMOTE_RAM, PEER = 0xD << 33 | 1 << 37, 2 << 38
ARM_CODE = """
.globl _start, ldadd, casal, swp, casp, ldapr, ldr
_start: nop
ldadd: ldaddal x1, x2, [x0]
casal: casal w1, w2, [x0]
swp: swpb w1, w2, [x0]
casp: casp x2, x3, x4, x5, [x0]
ldapr: ldapr x1, [x0]
ldr: ldr x1, [x0, x2]
"""


def two_threads(recording: Recording, source: int, ip: int = 0x1000, other: int = 0) -> Recording:
    """Each loads its own word of one line, and stores elsewhere; or one of them uses `other`."""
    recording.mmap(100, HEAP, 1 << 20)
    for turn in range(600):
        thread = turn % 2
        where = {"ip": ip, "tid": 100 + thread, "cpu": thread}
        own = other if other and thread else source
        recording.sample(addr=HEAP + 8 * thread, source=own, weight=90, **where)
        recording.sample(addr=HEAP + 4096 * (1 + thread), source=STORE, **where)
    return recording


def arm() -> Recording:
    return Recording([Event("memory", type=8)], cpuid="0x410fd401", pmus={8: "arm_spe_0"})


@pytest.mark.parametrize(
    ("level", "local", "remote"),
    [(HIT | L2 | 2 << 33, 300, 0), (MISS | L3 | 3 << 33, 300, 0), (HIT | REMOTE_RAM, 0, 300)],
)
def test_intels_hitms_at_any_level(out: Path, level: int, local: int, remote: int) -> None:
    intel = Recording([Event("cpu/mem-loads/P", type=4)], cpuid="GenuineIntel,6,175,3")
    report = amdmem_json(
        "c2c", "-i", two_threads(intel, LOAD | level | HITM, other=STORE).write(out)
    )
    assert (report["totals"]["local_hitm"], report["totals"]["remote_hitm"]) == (local, remote)
    assert [int(line["address"], 16) for line in report["cachelines"]] == [HEAP]


def test_peer_hits_without_the_code_may_be_atomics(out: Path) -> None:
    two_threads(arm(), LOAD | HIT | L2 | PEER).write(out)
    report = amdmem_json("c2c", "-i", out)
    assert (report["source"], len(report["findings"])) == ("spe", 1)
    assert report["cachelines"][0]["peer_hits"] == 600
    assert "600 peer hits" in amdmem("c2c", "-i", out).stdout


@pytest.mark.skipif(not shutil.which("clang") or not shutil.which("ld.lld"), reason="needs clang")
def test_the_instruction_tells_an_atomic_from_a_load(tmp_path: Path, out: Path) -> None:
    (tmp_path / "arm.s").write_text(ARM_CODE)
    flags = "--target=aarch64-linux -march=armv8.3-a -nostdlib -static -fuse-ld=lld -Wl,--build-id"
    run("clang", *flags.split(), "arm.s", "-o", "arm", cwd=tmp_path)
    program, verdicts = read_program(tmp_path / "arm"), {}
    for name in "ldadd", "casal", "swp", "casp", "ldapr", "ldr":
        recording = arm()
        recording.load(100, program, 0)
        two_threads(recording, LOAD | HIT | L2 | PEER, program.symbols[name]).write(out)
        verdicts[name] = [one["verdict"] for one in amdmem_json("c2c", "-i", out)["findings"]]
    assert verdicts.pop("ldapr") == verdicts.pop("ldr") == []
    assert list(verdicts.values()) == [["false-sharing"]] * 4


def test_swfilt_and_simd_registers(out: Path) -> None:
    user_registers, weight, interrupt_registers, physical = 1 << 12, 1 << 14, 1 << 18, 1 << 19
    fields = 0x1018F | user_registers | weight | DATA_SRC | interrupt_registers | physical
    recording = Recording([Event("ibs_op/swfilt=1/u", fields, registers=0b11)])
    # A 64-bit ABI with SIMD, two registers, then three vectors of two words and one predicate.
    registers = struct.pack("14Q", 2 | 4, 11, 12, 3, 2, 1, 1, *range(7))
    head = struct.pack("QQIIQQQQ", 1, 0x1000, 100, 100, 5, HEAP, 0, 4000)
    middle = struct.pack("QQ", 77, LOAD | HIT | L2)
    recording.add(9, head + registers + middle + registers + struct.pack("Q", 0xABC000))
    line = amdmem("script", "-i", recording.write(out), "-F", "weight,data_src,phys_addr").stdout
    assert "L2 hit" in line and " 77" in line and "abc000" in line
    assert amdmem_json("c2c", "-i", out)["source"] == "ibs"
