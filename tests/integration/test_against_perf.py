"""The same numbers as perf from the same file. docs/perf-compatibility.md has the exceptions."""

import os
import random
import re
import shutil
import struct
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pytest
import synthetic as s
from harness import CORPUS, amdmem, run

pytestmark = pytest.mark.skipif(not shutil.which("perf"), reason="needs perf")

IS_PERF_6_1 = bool(
    shutil.which("perf") and re.search(r" 6\.1\b", run("perf", "version", status=None).stdout)
)
same_layout = pytest.mark.skipif(
    not IS_PERF_6_1,
    reason="compares text with that of perf 6.1, whose layout other versions change",
)

LIVE = {
    "plain": "-e cpu-clock --sample-cpu",
    "zstd": "-e cpu-clock -z",
    "pipe": "-e cpu-clock",
    "threads": "-e cpu-clock --threads",
    "callchain": "-e cpu-clock -g",
    "dwarf": "-e cpu-clock -F 500 --call-graph dwarf",
    "group": "-e {cpu-clock,task-clock}:S",
    "faults": "-e page-faults -c 1 -d -W --sample-cpu --data-page-size --user-regs=ax,sp",
}
# Without the corpus, one name stands for it, so that its tests are seen to be skipped.
NO_CORPUS = "no-corpus-branch-stack-data-src"
CORPUS_FILES = sorted(path.name for path in CORPUS.glob("*.data")) or [NO_CORPUS]
SYNTHETIC = ["ibs", "ibs-callchain"]
EVERY_FILE = [*LIVE, *SYNTHETIC, *CORPUS_FILES]
MEMORY_FILES = [
    "ibs",
    "faults",
    *(name for name in CORPUS_FILES if re.search("perf-mem|load-latency|data-src", name)),
]
# Not the one from Linux 3.4, whose kernel mapping begins at 0, so that perf puts user code in it.
BRANCH_FILES = [name for name in CORPUS_FILES if "branch-stack" in name or "lbr-4.14" in name]

Files = Callable[[str], Path]
Rows = list[tuple[str | int, ...]]


@pytest.fixture(scope="module")
def files(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Files]:
    directory = tmp_path_factory.mktemp("perf")
    ledger = s.build_ledger(directory, "-no-pie")

    def make(name: str) -> Path:
        if name == NO_CORPUS:
            pytest.skip("needs the recordings in $AMDMEM_CORPUS")
        path = CORPUS / name if name in CORPUS_FILES else directory / f"{name}.data"
        if path.exists():
            return path
        if name in SYNTHETIC:
            fields = s.MEMORY | (s.CALLCHAIN if "callchain" in name else 0)
            return s.busy_ledger(ledger, 0, 3000, fields).write(path)
        output = '-o - "$@" > "$0"' if name == "pipe" else '-o "$0" "$@"'
        options = [*LIVE[name].split(), "--all-user", "--", ledger.path]
        result = run("sh", "-c", f"perf record {output}", path, *options, status=None)
        if result.returncode != 0:
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
            pytest.skip(f"perf cannot record here: {result.stderr}")
        return path

    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "HOME", str(directory))  # for the build-id cache
        patch.setitem(os.environ, "PERF_CONFIG", "/dev/null")
        patch.setitem(os.environ, "DEBUGINFOD_URLS", "")
        yield make


def source(path: Path) -> list[str]:
    """Another machine's recording has no binaries here, though perf would use ours."""
    return ["--symfs", str(path.parent)] if path.parent == CORPUS else []


def perf(path: Path, *arguments: str) -> str:
    """perf's output; only another machine's file may be one that this perf cannot read."""
    script = 'perf "$@" -f ' + ('-i - < "$0"' if path.name.startswith("pipe") else '-i "$0"')
    if "SAMPLE" not in run("sh", "-c", script, path, "report", "--stats", status=None).stdout:
        assert path.parent == CORPUS, f"perf cannot read {path.name}"
        pytest.skip("this perf cannot read the file")
    symfs = source(path) if arguments[0] in ("report", "script") else []
    return run("sh", "-c", script, path, *arguments, *symfs).stdout


def output(path: Path, *arguments: str) -> str:
    return amdmem(*arguments, "-i", path, *source(path)).stdout


def assert_same(ours: Iterable[object], theirs: Iterable[object]) -> None:
    """Names the first few differences, where pytest would spend minutes on all of them."""
    ours, theirs = list(ours), list(theirs)
    only_ours, only_theirs = Counter(ours) - Counter(theirs), Counter(theirs) - Counter(ours)
    if only_ours or only_theirs:
        pytest.fail(
            f"of {len(ours)}/{len(theirs)}\nours: {[*only_ours][:3]}\nperf: {[*only_theirs][:3]}"
        )
    assert ours == theirs != []


def neutral(text: str) -> str:
    """Without what differs between perf 6.1 and 6.12, or what perf gets wrong."""
    text = re.sub(r"(Remote )?Remote Cache \(1 hop\) or ", "Remote ", text)
    text = re.sub(r"(L1|L2|L3|LFB/MAB|N/A) or \1", r"\1", text.replace("Local RAM or RAM", "RAM"))
    text = re.sub(r"__libc_start_main\S*(\+\w+) .*", r"\1", text)  # perf calls it inlined
    return re.sub(r"\w+@plt", "@plt", text)


def record_counts(text: str) -> dict[str, int]:
    counts = re.findall(r"(\w+) events: +(\d+)", text.split(" stats:")[1])
    return {kind: int(count) for kind, count in counts if count != "0"}


@pytest.mark.parametrize("name", CORPUS_FILES)
def test_sample_count_matches_the_corpus_list(files: Files, name: str) -> None:
    files(name)
    listed = re.search(
        rf"`{re.escape(name)}`.*\| (\d+)[ †‡]*\|", (CORPUS / "README.md").read_text()
    )
    assert listed is not None
    assert record_counts(amdmem("report", "-i", CORPUS / name, "--stats").stdout)["SAMPLE"] == int(
        listed[1]
    )
    script = amdmem("script", "-i", CORPUS / name, "-F", "event").stdout
    assert len(script.splitlines()) == int(listed[1])


@pytest.mark.parametrize("name", EVERY_FILE)
def test_record_counts(files: Files, name: str) -> None:
    theirs = record_counts(perf(files(name), "report", "--stats"))
    ours = record_counts(output(files(name), "report", "--stats"))
    assert ours == theirs


def script_lines(text: str) -> list[str]:
    text = re.sub(r"\|BLK +(N/A)? +", "|BLK ", neutral(text))  # perf cuts this field at 99 bytes
    return re.sub(r"/(-|\w*SPEC\w+) ", " ", text).splitlines()  # speculation is newer than 6.1


@pytest.mark.parametrize("name", EVERY_FILE)
@pytest.mark.parametrize("options", ["", "--ns -G -F pid,tid,time,misc,period,ip,sym,dso"])
@same_layout
def test_script(files: Files, name: str, options: str) -> None:
    if "lbr-call-stack" in name and not options:
        pytest.skip("perf makes a frame out of an empty branch stack")
    if "tracepoint" in name and not options:
        options = "-F -trace"
    theirs = perf(files(name), "script", "--no-itrace", *options.split())
    ours = output(files(name), "script", *options.replace("-F -trace", "").split())
    assert_same(script_lines(ours), script_lines(theirs))


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        *((name, "tid,addr,data_src,weight,ip,dso") for name in MEMORY_FILES),
        ("ibs", "ins_lat,phys_addr,data_page_size,ip,srcline"),
        ("faults", "ip,uregs,data_page_size"),
        *((name, fields) for name in BRANCH_FILES for fields in ("brstack", "brstacksym,dso")),
    ],
)
@same_layout
def test_script_fields(files: Files, name: str, fields: str) -> None:
    theirs = perf(files(name), "script", "-G", "-F", fields)
    ours = output(files(name), "script", "-G", "-F", fields)
    assert_same(script_lines(ours), script_lines(theirs))


@pytest.mark.parametrize("name", MEMORY_FILES)
def test_raw_samples(files: Files, name: str) -> None:
    theirs = perf(files(name), "mem", "report", "-D", "-x,")
    ours = amdmem("mem", "report", "-i", files(name), "-D", "-x,").stdout
    assert_same(neutral(ours).splitlines(), neutral(theirs).splitlines())


@pytest.mark.parametrize("name", ["faults", "ibs-callchain", *BRANCH_FILES, *MEMORY_FILES[2:]])
@same_layout
def test_dump(files: Files, name: str) -> None:
    def decoded(text: str) -> list[str]:
        records = re.findall(r"^.*PERF_RECORD_(?:MMAP|COMM|FORK|EXIT|SAMPLE).*", text, re.MULTILINE)
        fields = re.findall(r"^(?:\.{4,5} +\S+ .*|.* (?:weight|data_src): .*)", text, re.MULTILINE)
        # perf 6.1 counts the speculation bits among the reserved ones.
        fields = [re.sub(r"(cycles ....) .*", r"\1", line) for line in fields]
        return sorted(records + [line for line in fields if not line.startswith("...... dso")])

    theirs = perf(files(name), "report", "-D")
    assert_same(decoded(output(files(name), "report", "--dump-raw-trace")), decoded(theirs))


@pytest.mark.parametrize("cpu", ["23,49,0", "25,1,1"])
@same_layout
def test_ibs_registers(tmp_path: Path, cpu: str) -> None:
    fields, chance = s.BASIC | s.RAW, random.Random(1)
    events = [s.Event("op", fields), s.Event("fetch", fields, s.IBS_FETCH_TYPE)]
    recording = s.Recording(events, cpuid=f"AuthenticAMD,{cpu}")
    for number in range(400):
        control, *rest = (chance.getrandbits(64) for _ in range(8))
        control |= 3 << 48 if number % 2 else 3 << 17
        recording.sample(event=number % 2, raw=struct.pack("=I8Q", 0x3FF, control, *rest))
    path = recording.write(tmp_path / "ibs.data")

    def registers(text: str) -> list[str]:
        lines = re.findall(r"^(?:ibs_\w+|ic_ibs\w+|Ibs\w+):.*", text, re.MULTILINE)
        return [" ".join(line.split()) for line in lines]

    assert_same(registers(output(path, "dump")), registers(perf(path, "report", "-D")))


def table(text: str, keys: str) -> Rows:
    """Rows summed by their text: perf 6.1 adds a column, and splits some rows by it."""
    weights: Counter[tuple[str, ...]] = Counter()
    samples: Counter[tuple[str, ...]] = Counter()
    for line in neutral(text).splitlines():
        if "|" in line:
            weight, count, *cells = (cell.strip() for cell in line.split("|"))
            row = tuple(cells[: len(keys.split(","))])
            weights[row] += int(weight)
            samples[row] += int(count)
    return sorted((*row, weights[row], samples[row]) for row in weights)


def both_tables(path: Path, keys: str, *options: str) -> tuple[Rows, Rows]:
    columns = ("--stdio", "-q", "-g", "none", "-F", f"period,sample,{keys}", "-s", keys, *options)
    widths = ",".join("3" if key == "cpu" else "200" for key in ["", "", *keys.split(",")])
    plain = ("--no-children", "--no-group", "--no-itrace", "-t|", "-w", widths)
    theirs = perf(path, "report", *plain, *columns)
    ours = output(path, "report", "-x|", *columns)
    return table(ours, keys), table(theirs, keys)


@pytest.mark.parametrize(
    "name", [name for name in EVERY_FILE if name not in MEMORY_FILES + SYNTHETIC]
)
@pytest.mark.parametrize("keys", ["comm,dso,sym", "pid,cpu"])
def test_rows_without_memory_samples(files: Files, name: str, keys: str) -> None:
    assert_same(*both_tables(files(name), keys, "--no-branch-stack"))


@pytest.mark.parametrize("name", MEMORY_FILES)
@pytest.mark.parametrize(
    "keys",
    [
        *"mem snoop tlb locked blocked local_weight weight local_ins_lat ins_lat".split(),
        *"sym dso comm pid cpu time symbol_daddr symbol_iaddr dso_daddr".split(),
        "data_page_size",
        "local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked",
    ],
)
def test_rows_for_each_memory_key(files: Files, name: str, keys: str) -> None:
    if name == "faults" and "symbol_daddr" in keys:
        pytest.skip("perf does not name the variables in a library's .bss")
    if "data-src" in name and "_daddr" in keys:
        pytest.skip("perf puts address 0 in a BPF program whose own address was hidden")
    if keys in ("weight", "ins_lat") and not IS_PERF_6_1:
        pytest.skip("in newer versions of perf, this field is a mean")
    assert_same(*both_tables(files(name), keys, "--mem-mode"))


@pytest.mark.parametrize("keys", ["phys_daddr", "srcline", "srcfile"])
def test_rows_that_need_more_than_the_corpus_has(files: Files, keys: str) -> None:
    assert_same(*both_tables(files("ibs"), keys, "--mem-mode"))


@pytest.mark.parametrize("name", MEMORY_FILES)
def test_cache_line_rows(files: Files, name: str) -> None:
    """By their sums alone, since perf's offsets into a variable are wrong."""

    def sums(text: str) -> list[list[str]]:
        return sorted(line.replace(" ", "").split("|")[:2] for line in text.splitlines() if line)

    columns = "--stdio -q -g none -F period,sample,dcacheline -s dcacheline --mem-mode".split()
    ours = output(files(name), "report", "-x|", *columns)
    theirs = perf(files(name), "report", "-t|", *columns)
    assert_same(map(tuple, sums(ours)), map(tuple, sums(theirs)))


@pytest.mark.parametrize("name", BRANCH_FILES)
@pytest.mark.parametrize("keys", ["comm,dso_from,dso_to", "addr_from,addr_to", "mispredict"])
def test_branch_rows(files: Files, name: str, keys: str) -> None:
    def without_levels(rows: Rows) -> list[str]:  # perf shows the sample's, not the branch's
        return sorted(re.sub(r"\[.\] ", "", str(row)) for row in rows)

    assert_same(*map(without_levels, both_tables(files(name), keys, "-b")))


@pytest.mark.parametrize(
    "options", ["--comms worker1", "--symbols debit", "--tid 101", "--cpu 2,4", "--time 2.01,2.02"]
)
def test_filtered_overheads(files: Files, options: str) -> None:
    """perf filters rows rather than samples, so the keys include what is filtered on."""

    def shares(text: str) -> list[tuple[str, ...]]:
        return sorted(tuple(line.split()[:2]) for line in text.splitlines() if "%" in line)

    common = ("--mem-mode", "-n", "--stdio", "-q", "-s", "snoop,pid,comm,sym", *options.split())
    ours = output(files("ibs"), "report", *common)
    assert_same(shares(ours), shares(perf(files("ibs"), "report", *common)))


@pytest.mark.parametrize("style", ["graph,0.5,callee", "graph,5,caller"])
@same_layout
def test_call_graph(files: Files, style: str) -> None:
    def drawing(text: str) -> list[str]:
        return [line.rstrip() for line in text.splitlines() if line.strip() and line[10] == " "]

    options = ("--stdio", "-q", "-s", "snoop", "-g", style)
    theirs = perf(files("ibs-callchain"), "report", "--mem-mode", "-n", *options)
    ours = output(files("ibs-callchain"), "report", *options)
    assert drawing(ours) == drawing(theirs) != []


def c2c_counters(text: str) -> list[tuple[str, str]]:
    return re.findall(r"^ +(\S.*?) +: +([\d.]+)%?$", text.replace("-nan", "0.0"), re.MULTILINE)


@pytest.mark.parametrize("name", MEMORY_FILES)
def test_c2c_counters(files: Files, name: str) -> None:
    theirs = perf(files(name), "c2c", "report", "--stats")
    assert_same(c2c_counters(output(files(name), "c2c", "report", "--stats")), c2c_counters(theirs))


@pytest.mark.parametrize("options", ["", "-d lcl", "-d rmt", "-c tid,iaddr", "--show-all"])
@same_layout
def test_c2c_tables(files: Files, options: str) -> None:
    def numbers(text: str) -> list[tuple[str, ...]]:
        """Each line's counters, then each offset's; equal lines may come in any order."""
        lines, offsets = text.split("Line Table")[1].split("Pareto")
        found = [row.split() for row in lines.splitlines() if "0x" in row]
        rows = [row.split("[")[0].split() for row in offsets.splitlines() if "%" in row]
        # Without the index and the count of physical addresses, which perf gets wrong.
        at = 1 + next(i for i, cell in enumerate(rows[0]) if cell.startswith("0x"))
        return sorted((row[1], *row[4:]) for row in found) + sorted(
            (*row[:at], *row[at + 2 :]) for row in rows
        )

    common = ("c2c", "report", "--stdio", "--no-source", *options.split())
    ours = output(files("ibs"), *common, "--perf-style")
    assert_same(numbers(ours), numbers(perf(files("ibs"), *common)))
