"""The terminal browser, driven through a real terminal."""

import os
import signal
from collections.abc import Iterator
from pathlib import Path

import pytest
import synthetic as s
from harness import AMDMEM
from terminal import Terminal


@pytest.fixture(scope="module")
def recording(tmp_path_factory: pytest.TempPathFactory) -> Path:
    directory = tmp_path_factory.mktemp("browser")
    program = s.build_ledger(directory, "-fPIE", "-pie")
    busy = s.busy_ledger(program, 0x555500000000, 4000, s.MEMORY | s.CALLCHAIN)
    return busy.write(directory / "perf.data")


@pytest.fixture
def terminal(tmp_path: Path) -> Iterator[Terminal]:
    with Terminal(tmp_path, "PAGER=cat sh") as opened:
        yield opened


def start(terminal: Terminal, arguments: str) -> None:
    """Runs amdmem, and afterwards says whether the terminal's settings are as they were."""
    terminal.type(
        f"clear; modes=$(stty -g); sh -c 'echo $$ >pid; exec {AMDMEM} {arguments}'; "
        'echo "status=$?"; [ "$modes" = "$(stty -g)" ] && echo modes="kept"\n'
    )


def expect_restored(terminal: Terminal, status: int) -> None:
    terminal.expect(f"status={status}", "modes=kept", absent="Press ?")
    assert terminal.tmux("display", "-p", "#{alternate_on} #{cursor_flag}").split() == ["0", "1"]


def test_c2c_goes_from_finding_to_source(terminal: Terminal, recording: Path) -> None:
    start(terminal, f"c2c -i {recording}")
    terminal.expect("finding", "accounts")
    terminal.press("Enter")
    terminal.expect("Finding 1 of", "Fix:", "Offset")
    terminal.press("d")
    terminal.expect("at offset", "ledger.cpp:", "Callers:", "transfer", "main")
    terminal.press("Enter")
    terminal.expect("in ledger:", "Instruction", "Account", "ret")
    terminal.press("q", "q", "q")
    terminal.expect("q to quit")
    terminal.press("q")
    expect_restored(terminal, 0)


def test_report_sorts_searches_and_zooms(terminal: Terminal, recording: Path) -> None:
    start(terminal, f"report -i {recording} -s symbol")
    terminal.expect("4000 samples", "credit", "debit", "transfer")
    terminal.type("/credit\n+")
    terminal.expect("main")
    terminal.type("S")
    terminal.expect("symbol [.] credit", absent="debit")
    terminal.type("s\x15pid\n")
    terminal.expect("101:worker1", "102:worker0")
    terminal.type("/102:\nt")
    terminal.expect("pid", "102:worker0", absent="101:worker1")
    terminal.type("a")
    terminal.expect("credit in ledger:", "ledger.cpp:")
    terminal.type("qs\x15nonsense\n")
    terminal.expect("nonsense", "102:worker0", absent="Sort keys")
    terminal.type("?")
    terminal.expect("zoom into the row's thread")
    terminal.type("Q")
    expect_restored(terminal, 0)


def test_it_survives_a_resize(terminal: Terminal, recording: Path) -> None:
    start(terminal, f"report -i {recording}")
    terminal.expect("Press ?")
    for width, height in [(2, 2), (50, 8)]:
        terminal.tmux("resize-window", "-x", str(width), "-y", str(height))
        terminal.press("End", "Right", "Left", "Home")
    assert (
        terminal.expect("4000 samples", "Overhead", "Press ?").splitlines()[7].startswith("Press")
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_the_terminal_usable(
    terminal: Terminal, recording: Path, number: int
) -> None:
    start(terminal, f"report -i {recording}")
    terminal.expect("Press ?")
    os.kill(int((terminal.directory / "pid").read_text()), number)
    terminal.expect(absent="Press ?")
    terminal.type('[ "$modes" = "$(stty -g)" ] && echo modes="kept"\n')
    terminal.expect("modes=kept")


def test_stdio_gives_text(terminal: Terminal, recording: Path) -> None:
    start(terminal, f"report -i {recording} --stdio -s symbol -g none")
    terminal.expect("credit")
    expect_restored(terminal, 0)
