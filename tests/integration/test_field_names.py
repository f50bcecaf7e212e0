"""Variables, fields and heap blocks get their names, from both compilers, and never wrong ones."""

import random
import re
import shutil
import struct
from collections import defaultdict
from pathlib import Path

import pytest
import synthetic as s
from harness import ROOT, amdmem, amdmem_json, run

PROGRAMS = ROOT / "tests" / "programs"
BASE = 0x555500000000
HEAP_LOG_TAG = 0x414D444D << 32 | 1 << 16 | 4
BUILDS = [
    "g++ -O0 -gdwarf-5",
    "g++ -O2 -gdwarf-5",
    "clang++ -O0 -gdwarf-4",
    "clang++ -O2 -gdwarf-5",
    *(
        pytest.param(build, marks=pytest.mark.full)
        for build in (
            "g++ -O0 -gdwarf-4",
            "g++ -O2 -gdwarf-4 -gz",
            "g++ -O3 -g -gsplit-dwarf",
            "g++ -O2 -g -fno-pie -no-pie",
            "g++ -O2 -gdwarf-4 -fdebug-types-section",
            "clang++ -O0 -gdwarf-5",
            "clang++ -O2 -gdwarf-4",
        )
    ),
]


def build(source: str, command: str, directory: Path) -> tuple[s.Program, int]:
    """The program, and an address to load it at."""
    compiler, *flags = command.split()
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    path = directory / Path(source).stem
    common = ["-std=c++17", "-pthread", "-fPIE", "-pie", "-Wl,--build-id"]
    run(compiler, *common, *flags, PROGRAMS / source, "-o", path, cwd=directory)
    return s.read_program(path), 0 if "-no-pie" in flags else BASE


def keys(recording: s.Recording, path: Path, sort: str) -> list[str]:
    """One key's text for each sample, in the samples' order, which their weights encode."""
    report = amdmem_json("report", "-i", recording.write(path), "-s", f"local_weight,{sort}")
    rows = sorted(report["events"][0]["rows"], key=lambda row: int(row["keys"]["local_weight"]))
    return [row["keys"][sort] for row in rows]


def field_of(typeoff: str) -> str:
    """'Stats +0x8 (misses)' gives 'Stats.misses'."""
    return re.sub(r" \+\w+ \((.*)\)$", r".\1", typeoff)


@pytest.mark.parametrize("command", BUILDS)
def test_instructions_name_their_fields(command: str, tmp_path: Path) -> None:
    program, base = build("field_access.cpp", command, tmp_path)
    recording = s.ledger_process(program, base)
    for address in program.symbols.values():
        recording.sample(ip=base + address)
    listing = amdmem_json("annotate", "-i", recording.write(tmp_path / "perf.data"))
    named = defaultdict(set)
    for function in listing["functions"]:
        for instruction in function["instructions"]:
            if re.match(r"(net::)?[A-Z]\w+\.", instruction["field"] or ""):
                named[instruction["source"]].add(instruction["field"])
    wrong = []
    lines = (PROGRAMS / "field_access.cpp").read_text().splitlines()
    for number, line in enumerate(lines, 1):
        if comment := re.search(r"; +// (.*)", line):
            required, _, optional = (set(part.split()) for part in comment[1].partition("|"))
            found = named[f"field_access.cpp:{number}"]
            if not required <= found <= required | optional:
                wrong.append((line.strip(), found))
    assert not wrong


@pytest.fixture(scope="module", params=BUILDS)
def named_data(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> tuple[s.Program, int]:
    return build("named_data.cpp", request.param, tmp_path_factory.mktemp("named_data"))


def test_globals_name_their_fields(named_data: tuple[s.Program, int], tmp_path: Path) -> None:
    program, base = named_data
    expected = {
        ("_ZN3app4poolE", 4): "app::Pool.lock",
        ("_ZN3app4poolE", 48): "app::Pool.old_lock",
        ("_ZN3app4poolE", 80): "app::Pool.workers[0].generation",
        ("_ZN3app4poolE", 80 + 3 * 24 + 8): "app::Pool.workers[3].stats.hits",
        ("_ZN3app4poolE", 176 + 8): "app::Pool.counts[2]",
        ("_ZN3app4poolE", 192 + 10): "app::Pool.grid[1][2]",
        ("_ZN3app4poolE", 208 + 16): "app::Pool.name",
        ("_ZN3app4Pool6totalsE", 8): "Stats.misses",
        ("_ZZ8countersvE5calls", 0): "Stats.hits",
        ("flags", 1): "Flags.high",
        ("flags", 8): "Flags.either.padding[0]",  # all that fits an access of one byte
        ("flags", 24): "Flags.inner",
        ("spread", 4000 * 16 + 8): "Stats.misses",
    }
    recording = s.ledger_process(program, base)
    bss = (program.symbols["__bss_start"] + 4095) & ~4095
    recording.mmap(100, base + bss, 1 << 20, "[heap]")
    for number, (symbol, offset) in enumerate(expected, 1):
        recording.sample(addr=base + program.symbols[symbol] + offset, weight=number)
    found = keys(recording, tmp_path / "perf.data", "typeoff")
    assert [field_of(text) for text in found] == list(expected.values())


@pytest.mark.parametrize("reverse", [False, True])
def test_an_array_is_named_alike_whichever_element_comes_first(
    reverse: bool, tmp_path: Path
) -> None:
    (tmp_path / "rows.c").write_text("""
        struct Row { char tag; long id; } rows[100], split[100];
        long after;
        __asm__(".globl inner; .type inner, @object; .set inner, split + 168; .size inner, 8");
        int main() {}
    """)
    run("gcc", "-g", "-fPIE", "-pie", "-Wl,--build-id", "rows.c", "-o", "rows", cwd=tmp_path)
    program = s.read_program(tmp_path / "rows")
    expected = {
        ("rows", 70 * 16 + 8): "Row +0x8 (id)",
        ("rows", 99 * 16): "Row +0x0 (tag)",
        ("rows", 8): "Row +0x8 (id)",
        ("rows", 50 * 16 + 2): "Row[100] +0x2 (no field)",
        ("rows", 2): "Row[100] +0x2 (no field)",
        ("split", 8): "Row +0x8 (id)",
        ("split", 168): "(unknown)",  # another symbol's bytes
        ("after", 0): "long int +0x0 (no field)",
    }
    places = list(expected)[:: -1 if reverse else 1]
    recording = s.ledger_process(program, BASE)
    recording.mmap(100, BASE + ((program.symbols["__bss_start"] + 4095) & ~4095), 1 << 20, "[heap]")
    for number, (symbol, offset) in enumerate(places, 1):
        recording.sample(addr=BASE + program.symbols[symbol] + offset, weight=number)
    assert keys(recording, tmp_path / "perf.data", "typeoff") == [expected[at] for at in places]


@pytest.mark.parametrize("command", ["gcc -O0", "gcc -O2", "clang -O0", "clang -O2"])
def test_c_in_a_shared_library(command: str, tmp_path: Path) -> None:
    if not shutil.which(command.split()[0]):
        pytest.skip(f"needs {command}")
    library, flags = tmp_path / "libc_shapes.so", ["-g", "-shared", "-fPIC", "-Wl,--build-id"]
    run(*command.split(), *flags, PROGRAMS / "plain_c.c", "-o", library)
    program = s.read_program(library)
    recording = s.ledger_process(program, BASE)
    for address in program.symbols.values():
        recording.sample(ip=BASE + address)
    listing = amdmem_json("annotate", "-i", recording.write(tmp_path / "perf.data"))
    named = {f["symbol"]: [i["field"] for i in f["instructions"]] for f in listing["functions"]}
    assert "queue_t.consumed" in named["through_a_global"]
    assert "queue_t.consumed" in named["worker"]
    assert "queue_t[].produced" in named["by_index"]
    apart = {"tally.seen", "tally.kept"} <= set(named["count"])
    assert apart or "tally.seen, kept" in named["count"]


def test_a_function_that_sees_only_the_field_is_named_by_its_caller(
    named_data: tuple[s.Program, int], tmp_path: Path
) -> None:
    program, base = named_data
    code = run("objdump", "-d", "--no-show-raw-insn", program.path).stdout
    callee = re.search(r"<_Z5resetPl>:\n(?s:.*?)\s(\w+):\s+movq\s+\$0x0,", code)
    caller = re.search(r"call.*<_Z5resetPl>\n\s*(\w+):", code)
    assert callee and caller
    ip, back = (base + int(match[1], 16) for match in (callee, caller))
    recording = s.ledger_process(program, base, s.MEMORY | s.CALLCHAIN)
    for number in range(400):
        source = s.STORE if number % 4 < 2 else s.LOCAL_HITM
        thread = number % 2
        recording.sample(ip, s.HEAP, source, 100, tid=100 + thread, cpu=thread, callers=(back,))
    line = amdmem_json("c2c", "-i", recording.write(tmp_path / "perf.data"))["cachelines"][0]
    assert (line["type"], line["offsets"][0]["field"]) == ("app::Pool", "workers[2].generation")


class HeapLog:
    def __init__(self, recording: s.Recording) -> None:
        self.recording = recording
        recording.events.append(s.Event("heap", s.BASIC | s.RAW, 1, HEAP_LOG_TAG))

    def entry(self, kind: int, value: int, *words: int, pid: int = 100) -> None:
        raw = struct.pack(f"=4x{len(words) + 1}Q", kind << 56 | value, *words)
        self.recording.sample(event=1, raw=raw, pid=pid, tid=pid)

    def allocate(self, time: int, address: int, size: int, *frames: int, pid: int = 100) -> None:
        stack = hash(frames) % 2**64
        self.entry(2, size, time, address, stack, pid=pid)
        self.entry(1, len(frames), stack, *frames, pid=pid)

    def free(self, time: int, address: int, pid: int = 100) -> None:
        self.entry(3, 0, time, address, pid=pid)


@pytest.fixture(scope="module")
def tracer(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("tracer") / "tracer.so"
    run("c++", "-shared", "-fPIC", PROGRAMS / "allocation_tracer.cpp", "-o", path)
    return path


def test_allocations_have_a_site_and_a_type(
    named_data: tuple[s.Program, int], tracer: Path, tmp_path: Path
) -> None:
    program, base = named_data
    traced = run(program.path, env={"LD_PRELOAD": str(tracer)}).stderr.splitlines()[-6:]
    recording = s.ledger_process(program, base)
    log = HeapLog(recording)
    for number, line in enumerate(traced, 1):
        size, *frames = map(int, line.split())
        start = s.HEAP + 4096 * number
        log.allocate(1, start, size, *(base + program.segments[0][1] + frame for frame in frames))
        recording.sample(addr=start + size - 8, weight=number)
    source = (PROGRAMS / "named_data.cpp").read_text().splitlines()
    sites = [f"named_data.cpp:{n}" for n, line in enumerate(source, 1) if line.endswith("// site")]
    found = keys(recording, tmp_path / "perf.data", "alloc")
    assert found[:2] + found[3:] == sites
    types = [field_of(text) for text in keys(recording, tmp_path / "perf.data", "typeoff")]
    assert types == ["Worker.stats.misses", *["Stats.misses"] * 2, *["Worker.stats.misses"] * 3]


def test_reused_memory_belongs_to_its_owner_at_the_time(tmp_path: Path) -> None:
    program = s.build_ledger(tmp_path, "-fPIE", "-pie", "-g0")
    recording = s.ledger_process(program, BASE)
    at = {name: BASE + address + 1 for name, address in program.symbols.items()}
    log = HeapLog(recording)
    log.free(400, s.HEAP + 32)  # the log is in no order
    log.allocate(300, s.HEAP + 32, 32, at["debit"])
    log.allocate(100, s.HEAP, 128, at["credit"])
    log.free(200, s.HEAP)
    log.allocate(500, s.HEAP + 32, 16, at["transfer"])
    log.allocate(600, s.HEAP + 32, 16, at["main"])  # the release before it was lost
    log.allocate(100, s.HEAP, 4096, at["main"], pid=7)
    fork = struct.pack("4IQ", 200, 100, 200, 100, 550)
    recording.add(7, fork + struct.pack("IIQQQ", 200, 200, 550, 0, 1))
    expected = [
        (100, 50, 40, None),
        (100, 150, 40, "credit"),
        (100, 150, 128, None),
        (100, 250, 40, None),
        (100, 350, 40, "debit"),
        (100, 350, 8, None),
        (100, 450, 40, None),
        (100, 520, 48, None),
        (100, 650, 40, "main"),
        (200, 700, 40, "transfer"),
    ]
    for number, (pid, time, offset, _) in enumerate(expected, 1):
        recording.sample(addr=s.HEAP + offset, weight=number, time=time, pid=pid, tid=pid)
    found = keys(recording, tmp_path / "perf.data", "alloc")
    assert [text if text in at else None for text in found] == [row[3] for row in expected]


def test_annotate_shows_source_samples_latency_and_field(tmp_path: Path) -> None:
    program, base = build("field_access.cpp", "g++ -O2 -g", tmp_path)
    recording = s.ledger_process(program, base)
    for weight in (100, 200, 0):
        recording.sample(ip=base + program.symbols["_Z5plainP4Slot"], weight=weight)
    recording.sample(ip=base + program.symbols["main"])
    path = recording.write(tmp_path / "perf.data")
    for name in ("plain", "plain(Slot*)"):
        text = amdmem("annotate", "-i", path, name).stdout
        assert "plain(Slot*) in field_access: 3 samples, 75.00% of all" in text
        assert "slot->count = 1;" in text
        assert "main" not in text
    listing = amdmem_json("annotate", "-i", path, "plain")["functions"][0]["instructions"]
    assert (listing[0]["samples"], listing[0]["latency"]) == (3, 150)
    assert "Slot.count" in [instruction["field"] for instruction in listing]
    assert "plain, main" in amdmem("annotate", "-i", path, "plane", status=1).stderr


@pytest.mark.parametrize("rounds", [40, pytest.param(600, marks=pytest.mark.full)])
def test_a_damaged_binary_never_crashes_or_hangs(rounds: int, tmp_path: Path) -> None:
    program, base = build("named_data.cpp", "g++ -O2 -g", tmp_path)
    recording = s.ledger_process(program, base)
    for address in program.symbols.values():
        recording.sample(ip=base + address, addr=base + address)
    path = recording.write(tmp_path / "perf.data")
    image, chance = program.path.read_bytes(), random.Random(rounds)
    table = run("readelf", "-SW", program.path).stdout
    sections = re.findall(r"[0-9a-f]{16} (\w{6}) (?!0{6})(\w{6})", table)
    parts = [(int(start, 16), int(size, 16)) for start, size in sections]
    parts += [(0, 1024), (len(image) - 2048, 2048), *[max(parts, key=lambda part: part[1])] * 10]
    for _ in range(rounds):
        damaged = bytearray(image)
        for start, size in chance.sample(parts, 3):
            for _ in range(1 + size // 1000):
                damaged[min(start + chance.randrange(size), len(image) - 1)] = chance.randrange(256)
        program.path.write_bytes(damaged)
        for command in (["annotate"], ["report", "-s", "typeoff,symbol_daddr,srcline"]):
            assert amdmem(*command, "-i", path, status=None).returncode in (0, 1)
