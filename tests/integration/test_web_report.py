"""The --html page: its parts, its size, and what a real browser makes of it."""

import base64
import json
import re
import shutil
import struct
from html import unescape
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import pytest
import synthetic as s
from harness import amdmem, amdmem_json, run

HOSTILE = (
    b"1+1\"'><img src=x onerror=document.title=1></script><script>document.title=2</script>\xff"
)
REMOTE_DRAM = s.DRAM | 1 << 37 | 1 << 43  # mem_remote, and one hop
WIDTHS = (1280, 390)
TAGS = """html meta title style script header h1 h2 h3 p nav a main section article span code b
details summary div table
col thead tbody tr th td button figure figcaption pre mark i bdi
aside ul li dl dt dd dfn tfoot small noscript ins del""".split()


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
def test_page_has_every_part_with_its_own_answer_first(
    ledger: s.Program, tmp_path: Path, command: str
) -> None:
    text = page_of(s.busy_ledger(ledger, 0, 3000), tmp_path, command).read_text()
    sections = re.findall(r"<section id=(\w+)>", text)
    rest = "findings matrix levels heat lines"
    order = f"rows {rest}" if command == "report" else f"{rest} rows"
    assert sections == f"overview {order} recording".split()
    finding = text.split("<section id=matrix>")[0]
    assert "False sharing" in finding and "accounts[0].credits" in finding
    assert re.search(r"<th[^>]*>ledger 100(<td class=w>W)", finding)
    assert re.search(r"<mark> +14  .*accounts\[index\].credits", finding)
    assert re.search(r"<dt>Patch<dd><pre>.*<ins>\+[^\n]*alignas", finding, re.DOTALL)
    assert all(f"<dfn>{term}</dfn>" in text for term in ("HITM", "conflict", "NUMA node"))
    assert not re.search(r"https?:|src=|url\(|@import", text)


def test_page_of_a_recording_without_memory_samples(tmp_path: Path) -> None:
    recording = s.Recording([s.Event("cycles", s.BASIC, 0)])
    recording.sample()
    text = page_of(recording, tmp_path, "report").read_text()
    assert re.findall(r"<section id=(\w+)>", text) == ["overview", "rows", "recording"]
    assert "Contention was not looked for" in text


def test_hostile_names_add_no_markup(ledger: s.Program, tmp_path: Path) -> None:
    text = page_of(s.hostile_ledger(ledger, HOSTILE), tmp_path, "report").read_text()
    found = Elements(text)
    assert set(found.tags) <= set(TAGS) and text.count("<script>") == 1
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
    assert len(text) < 5_000_000 and "room for the first " in text


def overview_of(page: Path) -> str:
    markup = page.read_text().split("<section id=overview>")[1].split("</section>")[0]
    return unescape(re.sub("<[^>]*>", "", markup))


def padded_counters() -> s.Recording:
    recording = s.ledger_process(s.Program(Path("/bin/sh"), {}, [], b""), 0)
    for number in range(2000):
        thread = number % 4
        recording.sample(addr=s.HEAP + 128 * thread, source=s.STORE, tid=100 + thread, cpu=thread)
    return recording


def test_what_qualifies_a_result_stands_beside_it(ledger: s.Program, tmp_path: Path) -> None:
    clean = overview_of(page_of(padded_counters(), tmp_path, "c2c"))
    assert "No contention was found in 2,000 samples." in clean and "could have missed" in clean
    assert "Filtered" not in clean and "Warning" not in clean and "Lost" not in clean

    recording = s.busy_ledger(ledger, 0, 3000)
    page = page_of(recording, tmp_path, "c2c", "--tid", "101", "--time", "0%-50%")
    assert "left by the filter --time 0%-50% --tid 101" in overview_of(page)

    recording.side_band(2, struct.pack("QQ", 1, 1234), 100)  # PERF_RECORD_LOST
    qualified = overview_of(page_of(recording, tmp_path, "report", "--symfs", str(tmp_path)))
    assert "dropped 1,234" in qualified and "ledger is missing or unreadable" in qualified


@pytest.mark.parametrize("command", ["report", "c2c"])
def test_call_graphs_are_kept(ledger: s.Program, tmp_path: Path, command: str) -> None:
    recording = s.busy_ledger(ledger, 0, 1000, s.MEMORY | s.CALLCHAIN)
    keys = ["-s", "symbol"] if command == "report" else []
    text = page_of(recording, tmp_path, command, *keys).read_text()
    for title in ("Calls that reach accounts", "Show"):
        assert re.search(f"<summary>{title}[^<]*</summary><pre>[^<]*transfer[^<]*main", text)


def test_layout_and_advise_add_their_parts(ledger: s.Program, tmp_path: Path) -> None:
    text = page_of(s.busy_ledger(ledger, 0, 1000), tmp_path, "layout").read_text()
    assert re.search(r"id=type-1>.*Account, 16 bytes.*credits.*debits", text, re.DOTALL)
    overview = overview_of(tmp_path / "page.html")
    assert "order of members" in overview and "contention" not in overview

    recording = s.ledger_process(ledger, 0)
    for number in range(2000):
        address = s.HEAP + 4096 * (number % 1000)
        recording.sample(ledger.symbols["credit"], address, REMOTE_DRAM, 400)
    page = page_of(recording, tmp_path, "advise")
    found = amdmem_json("advise", "-i", tmp_path / "a.data")["findings"][0]
    card = page.read_text().split("id=finding-1>")[1].split("</article>")[0]
    assert found["advice"].replace("`", "") in unescape(re.sub("<[^>]*>", "", card))
    assert "<mark>" in card and "<dt>Patch<dd>None: " in card
    assert overview_of(page).removeprefix("Overview").strip().startswith("Of the load latency")
    assert "<div class=account>" in page.read_text()


def page_on_source(directory: Path, text: bytes) -> Path:
    """The page of a ledger built from `text`, which lies in ledger.cpp."""
    (directory / "ledger.cpp").write_bytes(text)
    run("c++", "-O1", "-g", "-no-pie", "-Wl,--build-id", "ledger.cpp", "-o", "app", cwd=directory)
    s.busy_ledger(s.read_program(directory / "app"), 0, 3000).write(directory / "perf.data")
    amdmem("c2c", "--html", "page.html", cwd=directory)
    return directory / "page.html"


LEDGER = (s.ROOT / "tests/programs/ledger.cpp").read_bytes()
SOURCES = {"tabs": LEDGER.replace(b"  ", b"\t"), "crlf": LEDGER.replace(b"\n", b"\r\n")}


def check_applies(directory: Path, patch: bytes, before: bytes) -> None:
    (directory / "fix.diff").write_bytes(patch)
    run("git", "apply", "fix.diff", cwd=directory, env={"GIT_CEILING_DIRECTORIES": "/"})
    after = (directory / "ledger.cpp").read_bytes()
    alignment = re.compile(rb"alignas\(\d+\) ")
    assert after != before and alignment.sub(b"", after) == alignment.sub(b"", before)


@pytest.mark.parametrize("form", SOURCES)
def test_the_link_carries_the_patch_byte_for_byte(tmp_path: Path, form: str) -> None:
    text = page_on_source(tmp_path, SOURCES[form]).read_text()
    check_applies(tmp_path, base64.b64decode(re.findall(r"base64,([^']*)", text)[0]), SOURCES[form])


def test_small_fields_are_named_and_an_array_is_one_box(tmp_path: Path) -> None:
    (tmp_path / "app.c").write_text(
        "_Alignas(64) struct { char busy, dirty, peer[20]; } conn; int main(void) {}"
    )
    run("cc", "-g", "-no-pie", "-Wl,--build-id", "app.c", "-o", "app", cwd=tmp_path)
    program = s.read_program(tmp_path / "app")
    recording = s.ledger_process(program, 0)
    for number in range(400):
        one = number % 2
        recording.sample(0x1000, program.symbols["conn"] + one, s.STORE, tid=101 + one, cpu=one)
    text = page_of(recording, tmp_path, "c2c").read_text()
    assert "<b>1</b> <code>conn.busy</code>" in text and "<b>2</b> <code>conn.dirty</code>" in text
    assert "<bdi>peer[0..19]</bdi>" in text and "peer[1]" not in text
    assert ">worker1 101<" in text


def test_a_page_of_loads_counts_no_store() -> None:
    path = s.ROOT / "tests" / "data" / "software-v1.data"
    assert amdmem_json("c2c", "-i", path)["totals"]["stores"] > 0
    report = amdmem_json("c2c", "-i", path, "-t", "load", "--show-all")
    assert report["totals"]["loads"] == report["totals"]["samples"] > 0
    assert [line["stores"] for line in report["cachelines"]] == [0] * len(report["cachelines"])


def large_recording() -> s.Recording:
    """100 contended lines, each of its own code, and over 20,000 distinct addresses."""
    recording = padded_counters()
    for line in range(100):
        for number in range(120):
            source, thread = (s.STORE, s.REMOTE_HITM)[number // 2 % 2], number % 2
            address = s.HEAP + ((line + 1) << 20) + 8 * thread
            recording.sample(0x1000 + 16 * line, address, source, 300, tid=100 + thread, cpu=thread)
    for number in range(20_000):
        recording.sample(addr=s.HEAP + (1 << 28) + 64 * number, source=s.L2_HIT, weight=12)
    return recording


def in_browser(pages: dict[str, Path], *options: str) -> dict[str, Any]:
    """What web_probe.js sees of each page, by name, at a desktop's and a phone's width."""
    probe = next(iter(pages.values())).with_name("probe.html")
    frames = "".join(
        f"<iframe name='{name} {width}' width={width} height=800 src='{page.as_uri()}'></iframe>"
        for name, page in pages.items()
        for width in WIDTHS
    )
    script = Path(__file__).with_name("web_probe.js").as_uri()
    probe.write_text(f"<body>{frames}<script src='{script}'></script>")
    switches = """headless no-sandbox disable-gpu disable-quic no-first-run disable-sync dump-dom
        disable-background-networking disable-component-update allow-file-access-from-files"""
    command = [f"--{switch}" for switch in switches.split()] + [*options, probe.as_uri()]
    dom = run(
        "chromium", f"--user-data-dir={probe.with_name('profile')}", *command, timeout=300
    ).stdout
    return json.loads(unescape(dom.split("<body>")[1].split("</body>")[0]))


@pytest.fixture(scope="module")
def pages(ledger: s.Program, tmp_path_factory: pytest.TempPathFactory) -> dict[str, Path]:
    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
    busy = s.busy_ledger(ledger, 0, 3000)
    forms = {
        "small": (busy, "c2c"),
        "clean": (padded_counters(), "c2c"),
        "filtered": (busy, "c2c --tid 101"),
        "large": (large_recording(), "report"),
        "hostile": (s.hostile_ledger(ledger, HOSTILE), "report"),
    }
    return {
        name: page_of(recording, tmp_path_factory.mktemp(name), *command.split())
        for name, (recording, command) in forms.items()
    }


@pytest.fixture(scope="module")
def views(pages: dict[str, Path]) -> dict[str, Any]:
    return in_browser(pages)


@pytest.mark.full
@pytest.mark.parametrize("width", WIDTHS)
class TestInABrowser:
    def test_each_page_fits_and_loads_nothing(self, views: dict[str, Any], width: int) -> None:
        for name in ("small", "clean", "filtered", "large", "hostile"):
            seen = views[f"{name} {width}"]
            assert (seen["overflow"], seen["requests"], seen["deadLinks"]) == (0, 0, []), name

    def test_a_small_report(self, views: dict[str, Any], width: int) -> None:
        seen = views[f"small {width}"]
        assert seen["writtenBytes"] == {"all": 4, "visible": 4}  # two threads, two fields each
        first, moved = seen["readouts"]["matrix"]
        assert re.fullmatch(r"thread 100, thread 101: [1-9][\d,]* conflicts", first)
        assert seen["readoutsAbove"]
        assert moved.startswith("thread 100, thread 102: ")
        assert re.search(r"\d+ to \d+ cycles: [1-9]", seen["readouts"]["levels"][0])
        assert re.search(r"from 0x\w+ in .* s: [1-9]", seen["readouts"]["heat"][0])

    def test_clean_and_filtered_reports(self, views: dict[str, Any], width: int) -> None:
        assert "could have missed" in views[f"clean {width}"]["overview"]
        assert "--tid 101" in views[f"filtered {width}"]["lead"]

    def test_a_large_report(
        self, pages: dict[str, Path], views: dict[str, Any], width: int
    ) -> None:
        seen = views[f"large {width}"]
        assert pages["large"].stat().st_size < 5_000_000
        assert "100 findings" in seen["lead"]
        assert seen["lastFinding"] == {"id": "finding-100", "inView": True, "open": True}
        total = int(seen["lastPage"].split()[-1].replace(",", ""))
        assert total > 20_000 and seen["lastPage"].endswith(f"{total:,} of {total:,}")
        assert len(seen["searched"]) == 1 and seen["searched"][0].endswith("7f00101387c0")
        addresses = [int(text, 16) for text in seen["sortedLines"]]
        assert addresses == [s.HEAP + (line << 20) for line in range(1, 51)]
        assert seen["searchedByLine"] > 0
        assert seen["back"] == {"inView": True, "focused": True}
        assert seen["linkSize"] >= (44 if width < 600 else 16)
        assert seen["sortedCounts"] == sorted(seen["sortedCounts"], reverse=True)
        assert seen["sortedCounts"][0] == 500

    def test_hostile_names_stay_text(self, views: dict[str, Any], width: int) -> None:
        seen = views[f"hostile {width}"]
        assert (seen["title"], seen["images"]) == ("amdmem: a.data", 0)
        assert "<img src=x onerror=document.title=1></script>" in seen["lastRows"]


@pytest.mark.full
def test_light_and_dark(pages: dict[str, Path], views: dict[str, Any]) -> None:
    dark = in_browser({"clean": pages["clean"]}, "--blink-settings=preferredColorScheme=0")
    assert views["clean 1280"]["background"] == "rgb(255, 255, 255)"
    assert dark["clean 1280"]["background"] == "rgb(15, 19, 24)"


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
@pytest.mark.parametrize("form", SOURCES)
def test_a_patch_taken_out_in_a_browser_applies(tmp_path: Path, form: str) -> None:
    seen = in_browser({"patch": page_on_source(tmp_path, SOURCES[form])})["patch 1280"]
    assert seen["copied"].encode() == base64.b64decode(seen["downloaded"])
    check_applies(tmp_path, seen["copied"].encode(), SOURCES[form])
