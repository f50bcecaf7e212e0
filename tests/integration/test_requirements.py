"""A system that cannot build amdmem is told so at configure time, with the remedy."""

import shutil
from pathlib import Path

import pytest
from harness import ROOT, run

pytestmark = pytest.mark.full


def refusal(directory: Path, *options: str, **env: str) -> str:
    command = ["meson", "setup", directory / "build", ROOT, "-Dtests=false", *options]
    output = run(*command, "--wrap-mode=nofallback", status=1, env=env).stdout
    assert "scripts/build-portable" in output
    return output


def shadowing(directory: Path, *headers: str, text: str) -> str:
    for header in headers:
        (path := directory / "include" / header).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return f"-Dcpp_args=-I{directory}/include"


def test_old_kernel_headers(tmp_path: Path) -> None:
    option = shadowing(tmp_path, "linux/perf_event.h", text="struct perf_event_attr { int type; };")
    assert "older than Linux 5.13" in refusal(tmp_path, option)


def test_zydis_3(tmp_path: Path) -> None:
    if "x86_64" not in run("c++", "-dumpmachine").stdout:
        pytest.skip("only x86-64 needs Zydis")
    option = shadowing(tmp_path, "Zydis/Zydis.h", text="int ZydisDecoderDecodeBuffer();")
    assert "Zydis 4 is missing" in refusal(tmp_path, option)


def test_a_missing_library(tmp_path: Path) -> None:
    output = refusal(tmp_path, PKG_CONFIG_LIBDIR=str(tmp_path), CMAKE="false")
    assert "docs/install.md names the package" in output


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_an_old_compiler(tmp_path: Path) -> None:
    # Meson asks the preprocessor for the version.
    assert "is too old" in refusal(tmp_path, CXX="g++ -U__GNUC__ -D__GNUC__=8")
