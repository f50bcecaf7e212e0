"""Names come from the files that were recorded, wherever those now are, and from no others."""

import ctypes.util
import os
import shutil
import struct
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
import synthetic as s
from harness import Result, amdmem, run, sampled_symbols

BASE = 0x555500000000
NAMED = ("credit", "ledger.cpp:", "Account")


@pytest.fixture(autouse=True)
def empty_build_id_cache(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setenv("PERF_BUILDID_DIR", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def original(tmp_path_factory: pytest.TempPathFactory) -> s.Program:
    return s.build_ledger(tmp_path_factory.mktemp("original"), "-fPIE", "-pie")


@pytest.fixture
def ledger(original: s.Program, tmp_path: Path) -> s.Program:
    (tmp_path / "bin").mkdir()
    return replace(original, path=Path(shutil.copy(original.path, tmp_path / "bin")))


def record(program: s.Program, directory: Path, with_build_id: bool = True) -> Path:
    recording = s.ledger_process(program, BASE)
    recording.sample(BASE + program.symbols["credit"], BASE + program.symbols["accounts"])
    if not with_build_id:
        recording.build_ids = b""
    return recording.write(directory / "perf.data")


def report(path: Path, *options: object, **settings: dict[str, str]) -> Result:
    return amdmem("report", "-i", path, "-s", "symbol,srcline,type", *options, **settings)


def assert_named(result: Result) -> None:
    assert all(name in result.stdout for name in NAMED), result.stdout
    assert result.stderr == ""


def assert_unnamed(result: Result, warning: str) -> None:
    assert not any(name in result.stdout for name in (*NAMED, "debit", "main")), result.stdout
    assert warning in result.stderr


def split_debug(program: s.Program, debug: Path) -> None:
    debug.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", program.path, debug)
    run("strip", program.path)


def by_build_id(program: s.Program) -> str:
    return f".build-id/{program.build_id[:1].hex()}/{program.build_id[1:].hex()}"


def test_a_stripped_program_is_warned_of(ledger: s.Program, tmp_path: Path) -> None:
    run("strip", ledger.path)
    assert_unnamed(report(record(ledger, tmp_path)), "is stripped")


def test_without_debug_information_symbols_remain(ledger: s.Program, tmp_path: Path) -> None:
    run("strip", "--strip-debug", ledger.path)
    result = report(record(ledger, tmp_path), "-s", "symbol,symbol_daddr,type")
    assert "credit" in result.stdout and "accounts+0x0" in result.stdout
    assert "build it with -g" in result.stderr


@pytest.mark.parametrize("with_build_id", [True, False])
@pytest.mark.parametrize("recording_is_copied", [True, False])
def test_a_rebuilt_program_gives_no_names(
    ledger: s.Program, tmp_path: Path, with_build_id: bool, recording_is_copied: bool
) -> None:
    path = record(ledger, tmp_path, with_build_id)
    assert_named(report(path))
    time.sleep(0.02)  # file times are as coarse as the kernel's tick
    rebuilt = s.build_ledger(tmp_path, "-fPIE", "-pie", "-O0")
    status = ledger.path.stat()
    rebuilt.path.replace(ledger.path)
    if recording_is_copied:
        # Then only the inode, with its device, tells.
        recorded = struct.pack("IIQ", 8, 0, status.st_ino)
        real = struct.pack("IIQ", os.major(status.st_dev), os.minor(status.st_dev), status.st_ino)
        path.write_bytes(path.read_bytes().replace(recorded, real))
    assert_unnamed(report(path), "has changed since the recording")


@pytest.mark.parametrize("place", ["", ".debug/"])
@pytest.mark.parametrize("has_build_id", [True, False])
def test_debuglink(ledger: s.Program, tmp_path: Path, place: str, has_build_id: bool) -> None:
    if not has_build_id:
        run("objcopy", "--remove-section=.note.gnu.build-id", ledger.path)
    debug = ledger.path.parent / f"{place}symbols.dbg"
    split_debug(ledger, debug)
    run("objcopy", f"--add-gnu-debuglink={debug}", ledger.path)
    path = record(ledger, tmp_path, has_build_id)
    assert_named(report(path))
    run("objcopy", "--only-keep-debug", s.build_ledger(tmp_path, "-O0").path, debug)
    assert_unnamed(report(path), "is stripped")


def test_symfs_with_a_debug_file_by_build_id(ledger: s.Program, tmp_path: Path) -> None:
    path, root = record(ledger, tmp_path), tmp_path / "root"
    split_debug(ledger, root / "usr/lib/debug" / f"{by_build_id(ledger)}.debug")
    moved = root / ledger.path.relative_to("/")
    moved.parent.mkdir(parents=True)
    ledger.path.rename(moved)
    assert_unnamed(report(path), "--symfs")
    assert_named(report(path, "--symfs", root))
    assert "not a directory" in amdmem("report", "-i", path, "--symfs", moved, status=1).stderr


@pytest.mark.skipif(not shutil.which("dwz"), reason="needs dwz")
def test_types_that_dwz_moved_to_a_common_file(ledger: s.Program, tmp_path: Path) -> None:
    sibling, common = shutil.copy(ledger.path, tmp_path / "sibling"), tmp_path / "common.debug"
    run("dwz", "-m", common, "-M", common, ledger.path, sibling)
    path = record(ledger, tmp_path)
    assert_named(report(path))
    amdmem("archive", cwd=tmp_path)
    common.unlink()
    assert_named(report(tmp_path / "perf.data.tar"))
    result = report(path)
    assert "Account" not in result.stdout and "that dwz made for it is missing" in result.stderr


def test_perfs_build_id_cache(ledger: s.Program, tmp_path: Path) -> None:
    path, entry = record(ledger, tmp_path), tmp_path / "cache" / by_build_id(ledger)
    entry.mkdir(parents=True)
    ledger.path.rename(entry / "elf")
    assert_named(report(path))


@pytest.fixture
def debuginfod(tmp_path: Path, original: s.Program) -> Iterator[str]:
    """The protocol is plain files; elfutils' own server would listen on every interface."""
    if not ctypes.util.find_library("debuginfod"):
        pytest.skip("needs libdebuginfod")
    entry = tmp_path / "served" / "buildid" / original.build_id.hex()
    entry.mkdir(parents=True)
    shutil.copy(original.path, entry / "executable")
    run("objcopy", "--only-keep-debug", original.path, entry / "debuginfo")
    handler = partial(SimpleHTTPRequestHandler, directory=str(tmp_path / "served"))
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_debuginfod(ledger: s.Program, tmp_path: Path, debuginfod: str) -> None:
    run("strip", ledger.path)
    path = record(ledger, tmp_path)
    environment = {
        "DEBUGINFOD_URLS": debuginfod,
        "DEBUGINFOD_CACHE_PATH": str(tmp_path / "downloads"),
        "no_proxy": "127.0.0.1",
    }
    assert_named(report(path, env=environment))
    ledger.path.unlink()
    assert_named(report(path, env=environment))


@pytest.mark.parametrize("with_build_id", [True, False])
def test_an_archive_has_all_that_names_need(
    ledger: s.Program, tmp_path: Path, with_build_id: bool
) -> None:
    split_debug(ledger, debug := ledger.path.with_suffix(".debug"))
    run("objcopy", f"--add-gnu-debuglink={debug}", ledger.path)
    path = record(ledger, tmp_path, with_build_id)
    assert "2 files" in amdmem("archive", cwd=tmp_path).stderr
    assert "itself" in amdmem("archive", path, "-o", path, status=2).stderr
    shutil.rmtree(ledger.path.parent)
    archive = tmp_path / "perf.data.tar"
    assert archive.stat().st_mode & 0o777 == 0o600
    assert_named(report(archive))
    (unpacked := tmp_path / "unpacked").mkdir()
    run("tar", "xf", archive, cwd=unpacked)
    assert_named(report(unpacked / "perf.data"))
    archive.write_bytes(archive.read_bytes()[:5000])
    assert "cut short" in amdmem("report", "-i", archive, status=1).stderr


@pytest.mark.parametrize(
    "form",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("7000", "0x7000").replace(" 40 ", "\t0x40\t").rstrip(),
        lambda text: "a title\n\n" + text.replace("\n", "  \n\n"),
    ],
)
def test_jit_maps(tmp_path: Path, form: Callable[[str], str]) -> None:
    recording = s.Recording()
    recording.mmap(100, 0x70000000, 4096, prot=7)
    for weight, offset in enumerate([0x10, 0x50, 0x90], 1):
        recording.sample(ip=0x70000000 + offset, weight=weight)
    (tmp_path / "tmp").mkdir()
    text = "70000000 40 py::main (a.py)\n70000040 80 stale\n70000040 40 größe\n"
    (tmp_path / "tmp" / "perf-100.map").write_bytes(form(text).encode())
    found = sampled_symbols(recording.write(tmp_path / "perf.data"), "--symfs", tmp_path)
    assert found == ["py::main (a.py)", "größe", "0x0000000070000090"]
    whole = sampled_symbols(tmp_path / "perf.data", "--symfs", tmp_path, "-v")
    assert whole[:2] == ["py::main (a.py)", "größe or stale"]


def test_a_program_in_a_running_container(ledger: s.Program, tmp_path: Path) -> None:
    (inside := tmp_path / "inside").mkdir()
    script = f"mount --bind {ledger.path.parent} {inside} && echo ready && read _"
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as container:
        if container.stdout is None or not container.stdout.readline():
            pytest.skip("cannot make a mount namespace here")
        recording, pid = s.Recording(), container.pid
        recording.load(pid, ledger, BASE, inside / "ledger")
        at = {name: BASE + address for name, address in ledger.symbols.items()}
        recording.sample(at["credit"], at["accounts"], pid=pid, tid=pid)
        path = recording.write(tmp_path / "perf.data")
        assert_named(report(path))
    assert_unnamed(report(path), "is missing")
