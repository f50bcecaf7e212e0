"""The portable tarball runs on glibc 2.28 with nothing else, and carries its notices."""

import json
import os
import platform
import re
import shutil
from pathlib import Path

import pytest
from harness import ROOT, Result, amdmem, run
from test_install import HOUR, PROGRAM

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="the tarball is for x86-64"),
    pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba"),
]

TOOLCHAIN = ROOT / "build-portable" / "toolchain"
OLDEST_GLIBC = (2, 28)
GLIBC = {
    "ld-linux-x86-64.so.2",
    "libc.so.6",
    "libdl.so.2",
    "libm.so.6",
    "libpthread.so.0",
    "librt.so.1",
}
BINARIES = ["bin/amdmem", "lib/amdmem/libamdmem-heap.so"]
PLACE = "opt/any where"


@pytest.fixture(scope="module")
def root(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A system of glibc 2.28, the unpacked tarball and two programs."""
    output = tmp_path_factory.mktemp("portable")
    built = run(ROOT / "scripts" / "build-portable", output, timeout=HOUR)
    root = output / "root"
    for directory in ("lib64", "proc", "sys", "dev", "tmp", PLACE):
        (root / directory).mkdir(parents=True)
    run("tar", "xf", built.stdout.splitlines()[-1], "--strip-components=1", cwd=root / PLACE)
    for library in GLIBC:
        shutil.copy(TOOLCHAIN / "x86_64-conda-linux-gnu/sysroot/lib64" / library, root / "lib64")
    (output / "on_heap.cpp").write_text(PROGRAM)
    for source in (ROOT / "examples" / "counters.cpp", output / "on_heap.cpp"):
        flags = ["-O2", "-g", "-pthread", "-static-libstdc++", "-static-libgcc"]
        run(TOOLCHAIN / "bin/x86_64-conda-linux-gnu-g++", *flags, source, "-o", root / source.stem)
    return root


def run_inside(root: Path, *command: object) -> Result:
    if run("unshare", "--map-root-user", "--mount", "true", status=None).returncode != 0:
        pytest.skip("needs user namespaces")
    script = """for place in proc sys dev; do mount --rbind /$place "$0/$place" || exit; done
        exec env -i HOME=/tmp "$(command -v unshare)" --root="$0" --wd=/tmp "$@" """
    return run("unshare", "--map-root-user", "--mount", "sh", "-c", script, root, *command)


@pytest.mark.parametrize("binary", BINARIES)
def test_it_needs_only_glibc_2_28(root: Path, binary: str) -> None:
    listing = run("readelf", "--wide", "--dynamic", "--version-info", root / PLACE / binary).stdout
    assert "libc.so.6" in (needed := set(re.findall(r"\(NEEDED\).*\[(.*)\]", listing)))
    assert needed <= GLIBC
    assert "RPATH" not in listing and "RUNPATH" not in listing
    assert (versions := re.findall(r"Name: (\S+) +Flags", listing))
    for version in versions:
        assert re.fullmatch(r"GLIBC_[\d.]+", version)
        assert tuple(map(int, version.removeprefix("GLIBC_").split("."))) <= OLDEST_GLIBC


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="false sharing takes two CPUs")
@pytest.mark.parametrize(("program", "site"), [("counters", None), ("on_heap", "on_heap.cpp")])
def test_it_finds_false_sharing_in_a_bare_root(root: Path, program: str, site: str | None) -> None:
    assert "version 2.28" in run_inside(root, "/lib64/libc.so.6").stdout
    command = [f"/{PLACE}/bin/amdmem", "c2c", "--heap", "--json", "--", f"/{program}"]
    line = json.loads(run_inside(root, *command).stdout)["cachelines"][0]
    assert (line["verdict"], line["type"]) == ("false-sharing", "Stats")
    assert (line.get("allocated_at") or "").partition(":")[0] == (site or "")


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="false sharing takes two CPUs")
def test_an_archive_made_there_is_read_at_home(root: Path) -> None:
    run_inside(root, f"/{PLACE}/bin/amdmem", "record", "--heap", "--", "/on_heap")
    run_inside(root, f"/{PLACE}/bin/amdmem", "archive")
    report = amdmem("c2c", "--stdio", "-i", root / "tmp" / "perf.data.tar").stdout
    assert "`Stats::hits` and `Stats::misses` share a cache line" in report


def test_it_has_the_notices_and_no_path_of_the_build(root: Path) -> None:
    doc = root / PLACE / "share/doc/amdmem"
    notice = (doc / "NOTICE").read_text()
    named = set(re.findall(r"^  (\S+) ", notice, re.MULTILINE))
    assert named == {path.name for path in (doc / "licenses").iterdir() if path.is_dir()}
    assert all(any((doc / "licenses" / name).iterdir()) for name in named)
    assert "libdw/dwarf_begin.c" in run("tar", "tf", doc / "source/elfutils.tar.xz").stdout
    assert "amdmem/src/cli/main.cpp" in run("tar", "tf", doc / "source/amdmem.tar.xz").stdout
    for binary in BINARIES:
        assert os.fsencode(ROOT) not in (root / PLACE / binary).read_bytes()
