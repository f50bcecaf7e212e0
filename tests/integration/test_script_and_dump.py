"""What script and dump show that Debian's perf is too old, or lacks the hardware, to confirm."""

import struct
from pathlib import Path

import pytest
import synthetic as s
from harness import amdmem

CALL, WRONG_PATH, NOT_SPECULATED, RIGHT_PATH = 4 << 20, 1 << 24, 2 << 24, 3 << 24
VALID_OP = 3 << 17 | 0x100


@pytest.fixture
def branches(tmp_path: Path) -> Path:
    recording = s.Recording([s.Event("cycles", s.BASIC | s.BRANCHES, 0)])
    flags = (2 | CALL | RIGHT_PATH | 9 << 4, 1 | WRONG_PATH, 2 | NOT_SPECULATED, 12 | 15 << 20)
    recording.sample(branches=tuple((0x10, 0x20, entry) for entry in flags))
    return recording.write(tmp_path / "branches.data")


def test_script_spells_speculation_as_perf_does(branches: Path) -> None:
    assert amdmem("script", "-i", branches, "-F", "brstack").stdout == (
        " 0x10/0x20/P/-/-/9/CALL/SPEC_CORRECT_PATH  0x10/0x20/M/-/-/0//SPEC_WRONG_PATH "
        " 0x10/0x20/P/-/-/0//NON_SPEC_CORRECT_PATH  0x10/0x20/-/X/A/0/FAULT_ALGN/- \n"
    )


def test_dump_spells_speculation_as_perf_does(branches: Path) -> None:
    jump = "0000000000000010 -> 0000000000000020"
    text = amdmem("dump", "-i", branches).stdout
    assert (
        "... branch stack: nr:4\n"
        f".....  0: {jump} 9 cycles  P   0 CALL SPEC_CORRECT_PATH\n"
        f".....  1: {jump} 0 cycles M    0  SPEC_WRONG_PATH\n"
    ) in text
    assert amdmem("report", "-D", "-i", branches).stdout == text


def test_script_orders_samples_by_time_and_ties_by_file(tmp_path: Path) -> None:
    recording = s.Recording()
    times = [(number * 7919) % 20_000 + 1 for number in range(100_000)]
    for number, time in enumerate(times):
        recording.sample(ip=number, time=time)
    lines = amdmem("script", "-i", recording.write(tmp_path / "a.data"), "-F", "ip").stdout.split()
    assert [int(ip, 16) for ip in lines] == sorted(range(len(times)), key=times.__getitem__)


@pytest.mark.parametrize(
    ("fields", "status", "named"),
    [
        ("ip,insn", 2, "'insn'"),
        ("ip,+sym", 2, "cannot mix"),
        ("gpu:ip", 2, "'gpu'"),
        ("ip,addr", 1, "'addr'"),
    ],
)
def test_script_refuses_a_field_by_name(
    branches: Path, fields: str, status: int, named: str
) -> None:
    assert named in amdmem("script", "-i", branches, "-F", fields, status=status).stderr


def dump_registers(tmp_path: Path, cpuid: str, pmu: int, caps: int, *registers: int) -> str:
    recording = s.Recording([s.Event("ibs", s.BASIC | s.RAW, pmu)], cpuid=f"AuthenticAMD,{cpuid}")
    recording.sample(raw=struct.pack(f"=I{len(registers)}Q", caps, *registers))
    return " ".join(amdmem("dump", "-i", recording.write(tmp_path / "ibs.data")).stdout.split())


def test_dump_decodes_op_registers(tmp_path: Path) -> None:
    registers = (VALID_OP, 0x401000, 0x1900005, 2, 0x12C01168081, 0x7000, 0x9000, 0)
    text = dump_registers(tmp_path, "25,17,1", s.IBS_TYPE, 0xBFF, *registers)
    for expected in (
        "MaxCnt 4096 L3MissOnly 0 En 1 Val 1 CntCtl 0=cycles",
        "IbsOpRip: 0000000000401000",
        "CompToRetCtr 5 TagToRetCtr 400",
        "CacheHitSt 0=M-state RmtNode 0 DataSrc 2=Another CCX cache in the same NUMA node",
        "LdOp 1 StOp 0",
        "DcLockedOp 1",
        "L2Miss 1 SwPf 0 OpMemWidth 8 bytes",
        "DcMissLat 300",
        "IbsDCLinAd: 0000000000007000 IbsDCPhysAd: 0000000000009000",
    ):
        assert expected in text


def test_dump_withholds_what_erratum_1293_spoils(tmp_path: Path) -> None:
    registers = (VALID_OP, 0x401000, 0x1900005, 3, 0x5001070081, 0x7000, 0x9000, 0)
    spoiled = dump_registers(tmp_path, "25,1,1", s.IBS_TYPE, 0x3FF, *registers)
    sound = dump_registers(tmp_path, "25,33,0", s.IBS_TYPE, 0x3FF, *registers)
    for field in ("DataSrc 3=DRAM", " L2Miss", "OpDcMissOpenMemReqs"):
        assert field in sound and field not in spoiled


def test_dump_decodes_fetch_registers(tmp_path: Path) -> None:
    control = 7 << 48 | 1 << 51 | 1 << 52 | 1 << 53 | 25 << 32 | 0x100
    text = dump_registers(tmp_path, "25,17,1", s.IBS_FETCH_TYPE, 0xBFF, control, 0x40, 0x80, 6)
    assert (
        "MaxCnt 4096 Cnt 0 Lat 25 En 1 Val 1 Comp 1 IcMiss 1 PhyAddrValid 1 L1TlbPgSz 2MB" in text
    )
    assert "IbsFetchPhysAd: 0000000000000080" in text and "IbsItlbRefillLat 6" in text
    old = dump_registers(tmp_path, "25,1,1", s.IBS_FETCH_TYPE, 0x3FF, control, 0x40, 0x80, 6)
    assert "L1TlbPgSz 16KB" in old and "IcMiss" not in old


def test_dump_shows_short_registers_and_unknown_records_as_bytes(tmp_path: Path) -> None:
    assert "raw: size 12 ff0b0000" in dump_registers(
        tmp_path, "25,17,1", s.IBS_TYPE, 0xBFF, VALID_OP
    )
    recording = s.Recording()
    recording.add(200, b"mystery!")
    recording.sample()
    text = amdmem("dump", "-i", recording.write(tmp_path / "a.data")).stdout
    assert "PERF_RECORD_UNKNOWN" in text and "mystery!" in text and "PERF_RECORD_SAMPLE" in text
