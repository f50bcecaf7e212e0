"""record --heap: what the log holds, and that the program does not notice."""

import shutil
import struct
from collections import defaultdict
from pathlib import Path

import pytest
from harness import AMDMEM, ROOT, run
from recorded import HEAP_LOG, build_awkward, can_record, perf_reads, record, samples, started

pytestmark = can_record
JEMALLOC = next(Path("/usr/lib").glob("*/libjemalloc.so.2"), None)
MIMALLOC = next(Path("/usr/lib").glob("*/libmimalloc.so.2"), None)
STACK, ALLOCATE, FREE = 1, 2, 3


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def program(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Path:
    binary = tmp_path_factory.mktemp("heap") / "allocations"
    source = ROOT / "tests" / "programs" / "allocations.cpp"
    run("g++", request.param, "-g", "-no-pie", "-pthread", "-o", binary, source)
    return binary


def heap_log(path: Path) -> dict[int, list[tuple[int, ...]]]:
    """By kind: pid, the entry's value, then its other words."""
    entries = defaultdict(list)
    for sample in samples(path, HEAP_LOG):
        words = struct.unpack(f"{len(sample.raw) // 8}Q", sample.raw[4:])
        at = 0
        while at < len(words):
            kind, value = divmod(words[at], 1 << 56)
            end = at + {STACK: 2 + value, ALLOCATE: 4, FREE: 3}[kind]
            entries[kind].append((sample.pid, value, *words[at + 1 : end]))
            at = end
    return entries


def blocks(stdout: str) -> list[list[int]]:
    return [[int(word, 0) for word in line.split()] for line in stdout.splitlines()]


@pytest.mark.parametrize(
    "allocator",
    [
        None,
        pytest.param(JEMALLOC, marks=pytest.mark.skipif(not JEMALLOC, reason="needs jemalloc")),
        pytest.param(MIMALLOC, marks=pytest.mark.skipif(not MIMALLOC, reason="needs mimalloc")),
    ],
)
def test_every_block_is_logged_with_the_users_line(
    out: Path, program: Path, allocator: Path | None
) -> None:
    preload = ["sh", "-c", f"LD_PRELOAD=$LD_PRELOAD:{allocator} exec $0"] if allocator else []
    shown = blocks(record(out, "--heap", *preload, program).stdout)
    log = heap_log(out)
    stacks = {(pid, stack): frames for pid, _, stack, *frames in log[STACK]}
    large = [entry for entry in log[ALLOCATE] if entry[1] > 1000]
    assert len(shown) == 17
    for pid, size, address, line in shown:
        # make_shared puts its counts before the object.
        owners = [e for e in large if e[0] == pid and e[3] <= address <= e[3] + e[1] - size]
        _, logged_size, _, _, stack = max(owners, key=lambda entry: entry[2])
        assert logged_size < size + 32
        calls = [hex(frame - 1) for frame in stacks[pid, stack]]
        lines = run("addr2line", "-i", "-s", "-e", program, *calls).stdout.split()
        assert f"allocations.cpp:{line}" in lines
    for size in 1998, 1999:
        ((_, _, born, address, _),) = (entry for entry in large if entry[1] == size)
        assert any(time > born for _, _, time, freed in log[FREE] if freed == address)
    # Few of the brief blocks are sampled, and the others are left out.
    assert sum(entry[1] == 24 for entry in log[ALLOCATE]) < 10000
    perf_reads(out)


def test_the_program_gets_the_same_layout(out: Path, program: Path) -> None:
    def offsets(stdout: str) -> list[int]:
        return [address % 4096 for _, _, address, _ in blocks(stdout)]

    assert offsets(record(out, "--heap", program).stdout) == offsets(run(program).stdout)


def test_the_program_outlives_a_killed_recorder(out: Path) -> None:
    script = (
        "import os; os.kill(os.getppid(), 9); [bytes(999) for _ in range(200000)]; print('done')"
    )
    with started(AMDMEM, "record", "--heap", "-o", out, "python3", "-c", script) as recorder:
        assert "done" in recorder.communicate(timeout=60)[0]


def test_a_cxx_library_loaded_privately_still_allocates(tmp_path: Path, out: Path) -> None:
    source = tmp_path / "plugin.cpp"
    source.write_text('extern "C" char* make() { return new char[4321]; }')
    run("g++", "-shared", "-fPIC", "-o", tmp_path / "plugin.so", source)
    record(
        out, "--heap", "python3", "-c", f"import ctypes; ctypes.CDLL('{tmp_path}/plugin.so').make()"
    )
    assert 4321 in {entry[1] for entry in heap_log(out)[ALLOCATE]}


def test_a_missing_library_is_an_error(tmp_path: Path, out: Path) -> None:
    alone = shutil.copy(AMDMEM, tmp_path)
    assert "libamdmem-heap.so" in run(alone, "record", "--heap", "-o", out, "true", status=1).stderr


def test_the_library_may_lie_under_a_path_with_a_space(tmp_path: Path, out: Path) -> None:
    (home := tmp_path / "my tools" / "src" / "record").mkdir(parents=True)
    shutil.copy(AMDMEM.parent / "src" / "record" / "libamdmem-heap.so", home)
    moved = shutil.copy(AMDMEM, tmp_path / "my tools")
    script = "import os; print(os.environ['LD_LIBRARY_PATH'])"
    command = [moved, "record", "--heap", "-o", out, "python3", "-c", script]
    result = run(*command, env={"LD_LIBRARY_PATH": "/theirs"})
    assert result.stdout == f"{home}:/theirs\n"
    assert heap_log(out)[ALLOCATE]


def test_dlerror_says_what_it_would(out: Path, awkward: Path) -> None:
    alone = run(awkward, "dlerror").stdout
    assert "absent_two" in alone and record(out, "--heap", awkward, "dlerror").stdout == alone


def test_stopped_and_killed_children_hold_nobody_up(out: Path, awkward: Path) -> None:
    assert "warning" not in record(out, "--heap", awkward, "interrupts-children").stderr


def test_a_stopped_recorder_ends_the_log_and_not_the_program(out: Path) -> None:
    script = (
        "import os, signal; os.kill(os.getppid(), signal.SIGSTOP)\n"
        "for _ in range(200000): bytes(999)\n"
        "os.kill(os.getppid(), signal.SIGCONT)"
    )
    assert "heap log ended early" in record(out, "--heap", "python3", "-c", script).stderr
    assert 0 in {address for *_, address in heap_log(out)[FREE]}


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("-fsanitize=address", "a sanitizer"),
        ("-fsanitize=leak", "a sanitizer"),
        ("-DOWN_ALLOCATOR", "an allocator linked in"),
    ],
)
def test_another_owner_of_the_heap_is_left_alone(
    tmp_path: Path, out: Path, flag: str, cause: str
) -> None:
    program = build_awkward(tmp_path, flag)
    # The program is a child of the command, so nothing could have looked at it beforehand.
    result = record(out, "--heap", "env", "-u", "ASAN_OPTIONS", program, "alone", 0)
    assert result.stdout and "awkward" in result.stderr and cause in result.stderr


def test_the_log_is_small_and_can_be_done_without(out: Path) -> None:
    maps = record(out, "--heap", "grep", "memfd:amdmem-heap", "/proc/self/maps").stdout
    start, end = (int(bound, 16) for bound in maps.split()[0].split("-"))
    assert end - start < 5 << 20
    limited = run(
        "prlimit", "--fsize=1000000", AMDMEM, "record", "--heap", "-o", out, "echo", "ran"
    )
    assert limited.stdout == "ran\n" and "ran without --heap" in limited.stderr
