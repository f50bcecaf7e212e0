"""Writes perf.data files with chosen contents, sharing no code with amdmem's own writer."""

import os
import random
import struct
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness import ROOT, run

IP, TID, TIME, ADDR, CALLCHAIN, CPU, PERIOD, RAW, BRANCHES = 1, 2, 4, 8, 32, 128, 256, 1024, 2048
DATA_SRC, IDENTIFIER, PHYS_ADDR, CGROUP = 1 << 15, 1 << 16, 1 << 19, 1 << 21
PAGE_SIZE, WEIGHT_STRUCT = 1 << 22, 1 << 24
BASIC = IDENTIFIER | IP | TID | TIME | CPU | PERIOD
MEMORY = BASIC | ADDR | DATA_SRC | WEIGHT_STRUCT | PHYS_ADDR | PAGE_SIZE
USER_CONTEXT = 2**64 - 512
IBS_TYPE, IBS_FETCH_TYPE = 11, 10

# What the kernel's IBS driver reports on Zen 4.
L1_HIT, L2_HIT, STORE = 0x229080142, 0x429080442, 0x229080144
LOCAL_HITM, REMOTE_HITM, DRAM = 0x629800842, 0x8362A808042, 0x1A51081042
HEAP = 0x7F0000000000


def padded(text: str | bytes, multiple: int = 8) -> bytes:
    data = text.encode() if isinstance(text, str) else text
    return data + bytes(multiple - len(data) % multiple)


def counted(text: str | bytes) -> bytes:
    return struct.pack("I", len(padded(text))) + padded(text)


@dataclass
class Event:
    name: str | bytes = "ibs_op//"
    fields: int = MEMORY
    type: int = IBS_TYPE
    tag: int = 0  # sig_data
    branch_filter: int = 8  # any branch
    registers: int = 0  # the mask, for the user's and the interrupt's

    def attr(self) -> bytes:
        flags = 1 << 8 | 1 << 9 | 1 << 17 | 1 << 18 | 1 << 23  # maps, names and id trailers
        head = struct.pack("IIQQQQQ", self.type, 128, 0, 4000, self.fields, 0, flags)
        branch_filter = struct.pack("Q", self.branch_filter if self.fields & BRANCHES else 0)
        masks = branch_filter + struct.pack("3Q", self.registers, 0, self.registers)
        return (head.ljust(72, b"\0") + masks).ljust(120, b"\0") + struct.pack("Q", self.tag)


@dataclass
class Program:
    path: Path
    symbols: dict[str, int]
    segments: list[tuple[int, int, int, str]]  # offset, address, size, flags
    build_id: bytes


def build_ledger(directory: Path, *flags: str) -> Program:
    path = directory / "ledger"
    source = ROOT / "tests" / "programs" / "ledger.cpp"
    run("c++", "-O1", "-g", "-fno-omit-frame-pointer", "-Wl,--build-id", *flags, source, "-o", path)
    return read_program(path)


def read_program(path: Path) -> Program:
    names = [
        line.split(maxsplit=2) for line in run("nm", "--defined-only", path).stdout.splitlines()
    ]
    report = run("readelf", "-lnW", path).stdout
    loads = [line.split() for line in report.splitlines() if line.split()[:1] == ["LOAD"]]
    return Program(
        path,
        {name[2]: int(name[0], 16) for name in names if len(name) == 3},
        [(int(s[1], 16), int(s[2], 16), int(s[5], 16), "".join(s[6:-1])) for s in loads],
        bytes.fromhex(report.split("Build ID: ")[1].split()[0]),
    )


@dataclass
class Recording:
    events: list[Event] = field(default_factory=lambda: [Event()])
    cpuid: str = "AuthenticAMD,25,17,1"
    hostname: str | bytes = "synthetic"
    records: list[bytes] = field(default_factory=list)
    build_ids: bytes = b""
    time: int = 1_000_000_000
    pmus: dict[int, str] | None = None

    def add(self, kind: int, body: bytes, misc: int = 2) -> None:
        self.records.append(struct.pack("IHH", kind, misc, 8 + len(body)) + body)

    def side_band(self, kind: int, body: bytes, pid: int, misc: int = 2) -> None:
        self.add(kind, body + struct.pack("IIQQQ", pid, pid, 0, 0, 1), misc)

    def comm(self, pid: int, tid: int, name: str | bytes) -> None:
        self.side_band(3, struct.pack("II", pid, tid) + padded(name), pid)

    def cgroup(self, number: int, path: str) -> None:
        self.side_band(19, struct.pack("Q", number) + padded(path), 0)

    def mmap(
        self,
        pid: int,
        start: int,
        size: int,
        path: str | bytes = "//anon",
        offset: int = 0,
        prot: int = 3,
        shared: bool = False,
        inode: int = 0,
    ) -> None:
        where = struct.pack("IIQQQ", pid, pid, start, size, offset)
        what = struct.pack("IIQQII", 8 if inode else 0, 0, inode, 0, prot, 1 if shared else 2)
        self.side_band(10, where + what + padded(path), pid, 2 if prot & 4 else 2 | 1 << 13)

    def load(self, pid: int, program: Program, base: int, path: Path | None = None) -> None:
        name = os.fsencode(path or program.path)
        for offset, address, size, flags in program.segments:
            start, end = address & ~4095, (address + size + 4095) & ~4095
            prot = 1 | 2 * ("W" in flags) | 4 * ("E" in flags)
            inode = program.path.stat().st_ino
            self.mmap(pid, base + start, end - start, name, offset & ~4095, prot, inode=inode)
        self.build_id(name, program.build_id)

    def build_id(self, path: bytes, build_id: bytes, misc: int = 2) -> None:
        entry = struct.pack("i", -1) + build_id.ljust(24, b"\0") + padded(path)
        self.build_ids += struct.pack("IHH", 0, misc, 8 + len(entry)) + entry

    def sample(
        self,
        ip: int = 0x1000,
        addr: int = HEAP,
        source: int = L1_HIT,
        weight: int = 0,
        pid: int = 100,
        tid: int = 100,
        cpu: int = 0,
        event: int = 0,
        time: int | None = None,
        callers: tuple[int, ...] = (),
        branches: tuple[tuple[int, int, int], ...] = (),
        raw: bytes = bytes(4),
        cgroup: int = 0,
    ) -> None:
        self.time = self.time + 1000 if time is None else time
        chain = (USER_CONTEXT, ip, *callers)
        parts = [
            (IDENTIFIER, struct.pack("Q", event + 1)),
            (IP, struct.pack("Q", ip)),
            (TID, struct.pack("II", pid, tid)),
            (TIME, struct.pack("Q", self.time)),
            (ADDR, struct.pack("Q", addr)),
            (CPU, struct.pack("II", cpu, 0)),
            (PERIOD, struct.pack("Q", 4000)),
            (CALLCHAIN, struct.pack(f"{len(chain) + 1}Q", len(chain), *chain)),
            (RAW, struct.pack("I", len(raw)) + raw),
            (BRANCHES, struct.pack(f"{3 * len(branches) + 1}Q", len(branches), *sum(branches, ()))),
            (
                WEIGHT_STRUCT,
                struct.pack("IHH", weight, (weight + 100) & 0xFFFF if weight else 0, 0),
            ),
            (DATA_SRC, struct.pack("Q", source)),
            (PHYS_ADDR, struct.pack("Q", addr & 0xFFFFFFF)),
            (CGROUP, struct.pack("Q", cgroup)),
            (PAGE_SIZE, struct.pack("Q", 2 << 20 if addr >= HEAP else 4096)),
        ]
        self.add(9, b"".join(part for bit, part in parts if self.events[event].fields & bit))

    def features(self) -> dict[int, bytes]:
        described = b"".join(
            event.attr() + struct.pack("I", 1) + counted(event.name) + struct.pack("Q", index + 1)
            for index, event in enumerate(self.events)
        )
        nodes = b"".join(
            struct.pack("=IQQ", node, 1 << 20, 1 << 19) + counted(cpus)
            for node, cpus in enumerate(["0-3", "4-7"])
        )
        pmus = self.pmus or {IBS_TYPE: "ibs_op", IBS_FETCH_TYPE: "ibs_fetch"}
        named = b"".join(struct.pack("I", number) + counted(name) for number, name in pmus.items())
        return ({2: self.build_ids} if self.build_ids else {}) | {
            3: counted(self.hostname),
            6: counted("x86_64"),
            7: struct.pack("II", 8, 8),
            9: counted(self.cpuid),
            12: struct.pack("II", len(self.events), 128) + described,
            14: struct.pack("I", 2) + nodes,
            16: struct.pack("I", len(pmus)) + named,
        }

    def as_pipe(self) -> bytes:
        head = Recording()
        for index, event in enumerate(self.events):
            head.add(64, event.attr() + struct.pack("Q", index + 1))
        for number, section in self.features().items():
            head.add(80, struct.pack("Q", number) + section + bytes(-len(section) % 8))
        return b"PERFILE2" + struct.pack("Q", 16) + b"".join(head.records + self.records)

    def as_file(self) -> bytes:
        count = len(self.events)
        ids = struct.pack(f"{count}Q", *range(1, count + 1))
        attrs = b"".join(
            event.attr() + struct.pack("QQ", 104 + 8 * index, 8)
            for index, event in enumerate(self.events)
        )
        data, features = b"".join(self.records), self.features()
        attrs_at = 104 + len(ids)
        data_at = attrs_at + len(attrs)
        table, at = b"", data_at + len(data) + 16 * len(features)
        for section in features.values():
            table += struct.pack("QQ", at, len(section))
            at += len(section)
        sizes = struct.pack("8Q", 104, 144, attrs_at, len(attrs), data_at, len(data), 0, 0)
        header = b"PERFILE2" + sizes + sum(1 << bit for bit in features).to_bytes(32, "little")
        return header + ids + attrs + data + table + b"".join(features.values())

    def write(self, path: Path) -> Path:
        path.write_bytes(self.as_file())
        return path


def ledger_process(program: Program, base: int, fields: int = MEMORY) -> Recording:
    """Process 100, with threads 100 to 103, a heap and the program at `base`."""
    recording = Recording([Event(fields=fields)])
    for tid in range(100, 104):
        recording.comm(100, tid, "ledger" if tid == 100 else f"worker{tid % 2}")
    recording.load(100, program, base)
    recording.mmap(100, HEAP, 1 << 30)
    return recording


def busy_ledger(program: Program, base: int, samples: int, fields: int = MEMORY) -> Recording:
    """Seeded accesses of every kind, a little out of time order, with HITMs on the accounts."""
    recording, chance = ledger_process(program, base, fields), random.Random(2)
    at = {name: base + address for name, address in program.symbols.items()}
    for number in range(samples):
        thread = chance.randrange(4)
        function = chance.choice(["credit", "debit", "debit", "transfer"])
        if function == "transfer":
            addr = chance.choice([at["audit_count"], HEAP + 8 * chance.randrange(20_000)])
            source = chance.choice([L1_HIT, L2_HIT, DRAM, STORE])
        else:
            addr = at["accounts"] + 32 * thread + 8 * (function == "debit")
            source = chance.choice([L1_HIT, LOCAL_HITM, REMOTE_HITM, STORE])
        recording.sample(
            ip=at[function] + chance.choice([0, 3]),
            addr=addr,
            source=source,
            weight=0 if source in (L1_HIT, STORE) else chance.randrange(10, 400),
            tid=100 + thread,
            cpu=2 * thread,
            time=2_000_000_000 + 10_000 * number + 7001 * thread,
            callers=(at["transfer"] + 9, at["main"] + 9)[function == "transfer" :],
        )
    return recording


def hostile_ledger(program: Program, name: bytes) -> Recording:
    """A busy ledger whose functions, variables, file, threads, event and host all have `name`."""
    path = program.path.with_name(os.fsdecode(name.replace(b"/", b"_")))
    renames = [
        os.fsdecode(b"--redefine-sym=" + symbol + b"=" + name + symbol)
        for symbol in (b"credit", b"debit", b"transfer", b"accounts")
    ]
    run("objcopy", "--strip-debug", *renames, program.path, path)
    recording = busy_ledger(replace(program, path=path), 0, 400, MEMORY | CALLCHAIN)
    recording.events[0].name = recording.hostname = name
    for tid in range(100, 104):
        recording.comm(100, tid, name)
    return recording
