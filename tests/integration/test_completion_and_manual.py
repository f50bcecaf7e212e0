"""Tab completion in the real shells, and the man pages."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import BUILD, ROOT, amdmem, run
from terminal import Terminal

SCRIPTS = {"bash": "amdmem.bash", "zsh": "_amdmem", "fish": "amdmem.fish"}
STALE = "run scripts/generate"
SHELLS = {
    "bash": ("bash --norc", "source /usr/share/bash-completion/bash_completion; source ./script"),
    "zsh": ("zsh -f", "fpath=($PWD/functions $fpath); autoload compinit; compinit -uD"),
    "fish": ("fish --no-config", "set fish_autosuggestion_enabled 0; source ./script"),
}


@pytest.mark.parametrize("shell", SCRIPTS)
def test_committed_scripts_are_current(shell: str) -> None:
    committed = (ROOT / "completions" / SCRIPTS[shell]).read_text()
    assert amdmem("completion", shell).stdout == committed, STALE


def test_committed_man_pages_are_current(tmp_path: Path) -> None:
    run(BUILD / "packaging" / "write-man-pages", cwd=tmp_path)
    fresh, committed = (
        {p.name: p.read_text() for p in d.iterdir()} for d in (tmp_path, ROOT / "man")
    )
    assert fresh == committed, STALE


@pytest.mark.skipif(not shutil.which("mandoc"), reason="needs mandoc")
def test_man_pages_are_clean() -> None:
    result = run("mandoc", "-Tlint", *(ROOT / "man").iterdir(), status=None)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def test_an_unknown_shell_is_refused() -> None:
    assert "bash" in amdmem("completion", "csh", status=2).stderr


@pytest.fixture(scope="module", params=SHELLS)
def shell(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Terminal]:
    if not shutil.which(request.param):
        pytest.skip(f"needs {request.param}")
    directory = tmp_path_factory.mktemp(request.param)
    for name in ("functions", "bin"):
        (directory / name).mkdir()
    for name in ("script", "functions/_amdmem"):
        (directory / name).write_text(amdmem("completion", request.param).stdout)
    for name in ("before.data", "before.txt", "workload-input"):
        (directory / name).touch()
    (directory / "bin" / "my-workload").touch(0o755)
    command, setup = SHELLS[request.param]
    with Terminal(directory, f"PATH={directory}/bin:{BUILD}:$PATH {command}") as terminal:
        terminal.type(f"{setup}; printf 'set%s\\n' up\n")
        terminal.expect("setup")
        yield terminal


@pytest.mark.parametrize(
    ("typed", "rest"),
    [
        ("anno", "tate"),
        ("report --percent-l", "imit"),
        ("mem report --percent-l", "imit"),
        ("c2c report --show-a", "ll"),
        ("c2c record --durat", "ion"),
        ("report -s dcach", "eline"),
        ("report --sort symbol,snoop,dcach", "eline"),
        ("report --sort=symbol,dcach", "eline"),
        ("script -F ip,data_sr", "c"),
        ("report -i bef", "ore.data"),
        ("diff before.data bef", "ore.data"),
        ("record -o out --source so", "ftware"),
        ("record -o out -- my-work", "load"),
        ("record my-work", "load"),
        ("c2c --heap -- my-workload workload-in", "put"),
        ("completion fi", "sh"),
    ],
)
def test_tab_completes(shell: Terminal, typed: str, rest: str) -> None:
    shell.press("C-u", "C-l")
    shell.expect(absent="amdmem ")
    shell.type(f"amdmem {typed}\t")
    shell.expect(f"amdmem {typed}{rest}")


def test_tab_offers_pids(shell: Terminal) -> None:
    pid = str(os.getpid())
    shell.press("C-u", "C-l")
    shell.type(f"amdmem record -p 1,{pid[:-1]}\t\t")
    shell.expect(pid)
