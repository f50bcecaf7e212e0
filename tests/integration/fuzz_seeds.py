"""Sound inputs for the fuzzers to start from. As a program, writes them under a directory."""

import struct
import sys
from pathlib import Path

import synthetic as s

TAG = 0x414D444D0001 << 16
TARGETS = ["file", "pipe", "compressed", "event_syntax", "map_files", "heap_log"]
HEAP_LOG = struct.pack(
    "15Q",
    *(1 << 56 | 2, 77, 0x400010, 0x400020),
    *(2 << 56 | 64, 5, s.HEAP, 77),
    *(3 << 56, 2 * 10**9, s.HEAP),
    *(2 << 56 | 24, 3 * 10**9, s.HEAP, 77),
)


def tasks(recording: s.Recording) -> s.Recording:
    recording.comm(100, 100, "seed")
    recording.cgroup(1, "/seed")
    recording.mmap(100, 0x400000, 4096, "/bin/seed", prot=5, inode=1)
    recording.mmap(100, 0x401000, 4096)
    recording.mmap(100, s.HEAP, 1 << 20, "/dev/shm/seed", shared=True, inode=2)
    recording.side_band(
        1, struct.pack("iIQQQ", -1, 0, 1 << 63, 4096, 0) + s.padded("[kernel.kallsyms]_text"), 0, 1
    )
    recording.side_band(7, struct.pack("IIIIQ", 101, 100, 101, 100, 5), 101)
    recording.side_band(17, struct.pack("QIHH", 1 << 62, 64, 1, 0) + s.padded("bpf_prog"), 0)
    recording.side_band(2, struct.pack("QQ", 1, 3), 100)
    return recording


def recordings() -> list[s.Recording]:
    registers = struct.pack("=I8Q", 0xBFF, 3 << 17, 0x400000, 5, 2, 0x12C01168081, s.HEAP, 64, 0)
    tick = struct.pack("=4B2IQi2BH", 8, 2, 1, 0, 3, 1, s.HEAP + 8, -4, 8, 1, 0)
    made = []
    for event, raw in [
        (s.Event(fields=s.MEMORY | s.CGROUP), bytes(4)),
        (s.Event(fields=s.MEMORY | s.CALLCHAIN | s.RAW, tag=TAG | 1), registers),
        (s.Event("tick", s.MEMORY | s.RAW, 1, TAG | 2), tick),
        (s.Event("cycles", s.BASIC | s.BRANCHES, 0), bytes(4)),
    ]:
        recording = tasks(s.Recording([event, s.Event("heap", s.BASIC | s.RAW, 1, TAG | 4)]))
        recording.sample(event=1, raw=bytes(4) + HEAP_LOG)
        for number in range(8):
            thread = number % 2
            recording.sample(
                *(0x400010, s.HEAP + 8 * thread, s.STORE if number < 4 else s.REMOTE_HITM, 90),
                *(100, 100 + thread, 4 * thread),
                callers=(0x400020,),
                branches=((0x400010, 0x400020, 2),),
                raw=raw,
            )
        recording.add(68, b"")
        made.append(recording)
    return made


def compressed_seeds() -> list[bytes]:
    """A byte of choices, then records of the target's own event, plain or as a zstd frame."""
    inner = s.Recording([s.Event(fields=s.IDENTIFIER | s.TID | s.TIME | s.ADDR | s.DATA_SRC)])
    for tid in range(6):
        inner.sample(tid=tid, source=s.LOCAL_HITM)
    records = b"".join(inner.records)
    frame = b"\x28\xb5\x2f\xfd\x00\x38" + struct.pack("I", len(records) << 3)[:3] + records
    return [b"\x05" + records, b"\xff" + records, b"\x10" + frame, b"\x12" + frame]


def write_seeds(directory: Path) -> None:
    seeds = {
        "file": [recording.as_file() for recording in recordings()],
        "pipe": [recording.as_pipe() for recording in recordings()],
        "compressed": compressed_seeds(),
        "event_syntax": [
            b"config1:0-11,16\nibs_op/term=0x1f,cnt_ctl,swfilt=1/u,cycles:uk",
            b"ldlat=128,cnt_ctl\nibs_op/named,config2=3/k,ibs_op//",
        ],
        "map_files": [
            b"7f0000001000 40 Interpreter::run(int)\n0x7f0000001020 0x8 _ZN3jit4stubEv\n",
            b"ffffffff81000000 T _text\nffffffff81000040 d data\nffffffffc0001000 t read\t[ext4]\n",
        ],
        "heap_log": [HEAP_LOG],
    }
    for target in TARGETS:
        (directory / target).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds[target]):
            (directory / target / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
