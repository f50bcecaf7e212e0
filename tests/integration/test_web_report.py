"""The --html page: its parts, its size, and what a real browser makes of it."""

import json
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import pytest
import synthetic as s
from harness import amdmem, run

HOSTILE = (
    b"1+1\"'><img src=x onerror=document.title=1></script><script>document.title=2</script>\xff"
)
TAGS = """html meta title style script header h1 h2 h3 p nav a main section article span code b
details summary div table
col thead tbody tr th td button figure figcaption pre mark i bdi""".split()


def page_of(recording: s.Recording, directory: Path, *command: str) -> Path:
    page = directory / "page.html"
    result = amdmem(*command, "-i", recording.write(directory / "a.data"), "--html", page)
    assert result.stdout == ""
    return page


class Elements(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.tags: list[str] = []
        self.attributes: set[str] = set()
        self.feed(text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}


@pytest.mark.parametrize("command", ["report", "c2c"])
def test_page_has_every_part_with_findings_first(
    ledger: s.Program, tmp_path: Path, command: str
) -> None:
    text = page_of(s.busy_ledger(ledger, 0, 3000), tmp_path, command).read_text()
    sections = re.findall(r"<section id=(\w+)>", text)
    assert sections == ["findings", "matrix", "levels", "heat", "lines", "rows", "recording"]
    finding = text.split("<section id=matrix>")[0]
    assert "False sharing" in finding and "accounts[0].credits" in finding
    assert re.search(r"<th[^>]*>thread 100(<td class=w>W)", finding)
    assert re.search(r"<mark> +14  .*accounts\[index\].credits", finding)
    assert not re.search(r"https?:|src=|url\(|@import", text)


def test_page_of_a_recording_without_memory_samples(tmp_path: Path) -> None:
    recording = s.Recording([s.Event("cycles", s.BASIC, 0)])
    recording.sample()
    text = page_of(recording, tmp_path, "report").read_text()
    assert re.findall(r"<section id=(\w+)>", text) == ["rows", "recording"]


def test_hostile_names_add_no_markup(ledger: s.Program, tmp_path: Path) -> None:
    text = page_of(s.hostile_ledger(ledger, HOSTILE), tmp_path, "report").read_text()
    found = Elements(text)
    assert set(found.tags) <= set(TAGS) and found.tags.count("script") == 1
    assert not [name for name in found.attributes if name.startswith("on")]
    assert "1+1&quot;&#39;&gt;&lt;img" in text


def test_only_source_files_are_quoted(tmp_path: Path) -> None:
    (tmp_path / "private").write_text("a secret\n" * 40)
    source = (s.ROOT / "tests/programs/ledger.cpp").read_text()
    (tmp_path / "lying.cpp").write_text(f'#line 1 "{tmp_path}/private"\n{source}')
    run("c++", "-O1", "-g", "-no-pie", "-Wl,--build-id", "lying.cpp", "-o", "lying", cwd=tmp_path)
    text = page_of(
        s.busy_ledger(s.read_program(tmp_path / "lying"), 0, 500), tmp_path, "c2c"
    ).read_text()
    assert "private:14" in text and "a secret" not in text


def test_page_stays_small_however_much_there_is(tmp_path: Path) -> None:
    recording = s.Recording()
    for line in range(600):
        recording.mmap(
            100, s.HEAP + (line << 20), 4096, f"/{'<' * 200}{line}", prot=7, inode=line + 1
        )
        for number in range(128):
            source, tid = (
                (s.STORE, s.REMOTE_HITM)[number // 32 % 2],
                100 + (line + number % 32) % 300,
            )
            at = s.HEAP + (line << 20)
            recording.sample(at + number, at + 2 * (number % 32), source, number, 100, tid, tid % 8)
    text = page_of(recording, tmp_path, "report").read_text()
    assert len(text) < 5_000_000 and "The first " in text


PROBE = """
const frame = document.querySelector("iframe");
frame.onload = () => {
  const page = frame.contentDocument, table = page.querySelector("#rows table");
  const column = index => [...table.tBodies[0].rows].map(row => row.cells[index].textContent);
  const sorted = index => (table.tHead.querySelectorAll("button")[index].click(), column(index));
  const colours = frame.contentWindow.getComputedStyle(page.body);
  document.body.textContent = JSON.stringify({
    descending: sorted(1), ascending: sorted(1), symbols: sorted(2), title: page.title,
    images: page.images.length, scripts: page.scripts.length, background: colours.backgroundColor,
    requests: frame.contentWindow.performance.getEntriesByType("resource").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  });
};
frame.src = "page.html";
"""


def in_browser(page: Path, *options: str) -> dict[str, Any]:
    """Loads the page in a frame, clicks on its table's headers, and reports what it sees."""
    probe = page.with_name("probe.html")
    probe.write_text(f"<body><iframe width=700></iframe><script>{PROBE}</script>")
    switches = """headless no-sandbox disable-gpu disable-quic no-first-run disable-sync dump-dom
        disable-background-networking disable-component-update allow-file-access-from-files"""
    command = [f"--{switch}" for switch in switches.split()] + [*options, probe.as_uri()]
    dom = run(
        "chromium", f"--user-data-dir={page.with_name('profile')}", *command, timeout=300
    ).stdout
    return json.loads(dom.split("<body>")[1].split("</body>")[0])


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_in_a_browser_it_sorts_and_hostile_names_stay_text(
    ledger: s.Program, tmp_path: Path
) -> None:
    page = page_of(s.hostile_ledger(ledger, HOSTILE), tmp_path, "c2c")
    seen = in_browser(page)
    counts = sorted(int(text) for text in seen["ascending"])
    assert len(set(counts)) > 3 and [int(text) for text in seen["ascending"]] == counts
    assert [int(text) for text in seen["descending"]] == counts[::-1]
    assert all("onerror=document.title=1" in symbol for symbol in seen["symbols"])
    assert (seen["title"], seen["images"], seen["scripts"]) == ("amdmem: a.data", 0, 1)
    assert (seen["requests"], seen["overflow"]) == (0, 0)
    assert seen["background"] == "rgb(255, 255, 255)"
    assert (
        in_browser(page, "--blink-settings=preferredColorScheme=0")["background"]
        == "rgb(15, 19, 24)"
    )
