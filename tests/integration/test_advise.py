"""advise and layout: on real programs with the timer, and on recordings as perf mem makes them."""

import json
import platform
import random
from pathlib import Path
from typing import Any

import pytest
from harness import ROOT, amdmem, amdmem_json, run, sampled_symbols
from recorded import needs_many_rounds
from synthetic import DRAM, HEAP, L1_HIT, Program, busy_ledger, ledger_process

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="reads x86 code")

PROGRAMS = ROOT / "bench" / "locality"
SMALL_PAGES = 1 << 32
REMOTE_DRAM = 0x3A29082042
TLB_WALK = DRAM & ~(0x7F << 26) | 0x14 << 26
Report = dict[str, Any]

IN_CACHE = """
#include "walk.h"
struct Fat { long hot; char cold[120]; } fat[200];
struct Node { struct Node* next; } nodes[1 << 11];
long grid[64][64];
OUT_OF_LINE static long sparse(void) { long sum = 0; REPEAT(200) sum += fat[i].hot; return sum; }
OUT_OF_LINE static long down(long x) { long sum = 0; REPEAT(64) sum += grid[i][x]; return sum; }
OUT_OF_LINE static long chase(struct Node* at) { REPEAT(200) at = at->next; return (long)at; }
int main(void) {
  REPEAT(2048) nodes[i].next = &nodes[(i * 1237 + 11) % 2048];
  REPEAT(400000) keep(sparse() + down(i % 64) + chase(&nodes[i % 2048]));
}
"""

COLUMNS_OF_ANY_LENGTH = """
#include "walk.h"
long grid[3000][3000];
OUT_OF_LINE static long down(long x, long n) { long s = 0; REPEAT(n) s += grid[i][x]; return s; }
int main(void) {
  REPEAT(3000 * 3000) grid[i / 3000][i % 3000] = i;
  REPEAT(30000) keep(down(i % 3000, keep(3000)));
}
"""

THIRDS = """#include <fcntl.h>
#include <time.h>
#include <unistd.h>
#include "walk.h"
#define FOR_A_WHILE for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
long tides[1 << 23];
OUT_OF_LINE static long total(long sum) {
  REPEAT(1 << 23) sum += tides[i];
  return sum;
}
int main(void) {
  const int zeros = open("/dev/zero", O_RDONLY);
  FOR_A_WHILE keep(read(zeros, tides, sizeof tides));
  FOR_A_WHILE keep(total(keep(0)));
  unsigned long state = 1;
  FOR_A_WHILE REPEAT(1000000) state = keep((state ^ state >> 29) * 0x9e3779b97f4a7c15);
}
"""

# Two processes hand one CPU back and forth. Only one of them touches memory.
NEIGHBOURS = """#define _GNU_SOURCE
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>
#include "walk.h"
long sum;
OUT_OF_LINE void add(void) { REPEAT(50000) __atomic_fetch_add(&sum, 1, __ATOMIC_SEQ_CST); }
OUT_OF_LINE void divide(unsigned long n) { REPEAT(50000) n = keep(~0UL / (n | 1)); }
int main(void) {
  cpu_set_t one = {0};
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  const int is_child = fork() == 0;
  for (int turn = 0; turn < 1000; ++turn, sched_yield()) is_child ? add() : divide(keep(3));
  wait(0);
}
"""

# A loop lies within an instruction that no decoder knows, and another uses thread-local data.
BLIND = """
#include "walk.h"
__thread long own;
OUT_OF_LINE static void hidden(long count) {
  __asm__ volatile("lea 1f(%%rip), %%rax; jmp *%%rax; .byte 0xd5, 0x58;"
                   "1: imul %%rdx, %%rdx; dec %0; jnz 1b" : "+r"(count) : : "rax", "rdx");
}
int main(void) {
  REPEAT(30000000) __asm__ volatile("lock incq %%fs:own@tpoff" : : : "memory");
  hidden(keep(100000000));
}
"""

LOOKUPS = """
#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>
#include <vector>
constexpr long kKeys = 300000;
long key(unsigned long n) { return (n * 0x9e3779b97f4a7c15 ^ n * 0xbf58476d1ce4e5b9 >> 31) >> 8; }
[[gnu::noipa]] long look_up(const std::unordered_map<long, long>& table, long sum) {
  for (long i = 0; i < 5000000; ++i) sum += table.find(key(key(i) % kKeys))->second;
  return sum;
}
[[gnu::noipa]] long look_up(const std::map<long, long>& tree, long sum) {
  for (long i = 0; i < 600000; ++i) sum += tree.find(key(key(i) % kKeys))->second;
  return sum;
}
[[gnu::noipa]] long look_up(const std::vector<long>& sorted, long sum) {
  for (long i = 0; i < 1000000; ++i)
    sum += *std::lower_bound(sorted.begin(), sorted.end(), key(i) % (1 << 22));
  return sum;
}
template <class Map>
Map filled(Map map) {
  for (long i = 0; i < kKeys; ++i) map[key(i)] = i;
  return map;
}
int main(int, char** words) {
  if (words[1][1] == 'a') look_up(filled(std::unordered_map<long, long>()), 0);
  if (words[1][1] == 'r') look_up(filled(std::map<long, long>()), 0);
  std::vector<long> sorted(words[1][1] == 'o' ? 1 << 22 : 0);
  std::iota(sorted.begin(), sorted.end(), 0);
  if (!sorted.empty()) look_up(sorted, 0);
}
"""

TEXTS = """
#include "walk.h"
struct Text { char kind; long length; char state; int words[]; };
__attribute__((noipa)) long total(const struct Text* text) {
  long sum = 0;
  REPEAT(text->length) sum += text->words[i];
  return sum;
}
int main(void) {
  REPEAT(2000000) {
    struct Text* text = calloc(1, sizeof *text + 40 * sizeof(int));
    text->length = 40;
    keep(total(text));
    free(text);
  }
}
"""


def record(source: Path, directory: Path, *flags: str) -> Path:
    binary = directory / "".join([source.stem, *flags])
    run("cc", "-O2", "-g", f"-I{PROGRAMS}", *flags, source, "-o", binary)
    amdmem("record", "--source=software", "-o", f"{binary}.data", binary)
    return Path(f"{binary}.data")


def named(report: Report) -> list[tuple[object, ...]]:
    return [
        (one["kind"], one["type"], one["fields"], [name.split(".")[0] for name in one["functions"]])
        for one in report["findings"]
    ]


@pytest.mark.parametrize(
    "finding",
    [
        ("fat_particles", "sparse-struct", "Particle", ["x", "vx"], ["step"]),
        ("column_sums", "strided", None, [], ["add_columns"]),
        ("transpose", "strided", None, [], ["transpose"]),
        ("shuffled_list", "pointer-chasing", "Node", ["next"], ["sum"]),
        ("hash_probes", "random-access", None, [], ["count_hits"]),
        ("boxed_items", "scattered-objects", "Item", [], ["restock"]),
        ("even_pitch", "set-conflict", None, [], ["mix"]),
        (
            "loose_records",
            "padded-struct",
            "Reading",
            ["time", "value", "limit", "sensor", "unit", "state"],
            ["clamp"],
        ),
        ("packed_counters", "split-access", "Meter", ["reading"], ["tick"]),
    ],
    ids=lambda finding: finding[0],
)
def test_a_finding_goes_once_its_advice_is_followed(
    tmp_path: Path, finding: tuple[Any, ...]
) -> None:
    source = PROGRAMS / f"{finding[0]}.c"
    report = amdmem_json("advise", "-i", record(source, tmp_path))
    assert named(report) == [finding[1:]]
    assert report["findings"][0]["source"].startswith(source.name)
    assert "side by side" not in report["findings"][0]["advice"]
    assert ("power of two" in report["findings"][0]["evidence"]) == (source.stem == "transpose")
    fixed = record(source, tmp_path, "-DFIXED")
    assert finding[4][0] in {name.split(".")[0] for name in sampled_symbols(fixed)}
    # Prefetching leaves the page walks.
    left = {one["kind"] for one in amdmem_json("advise", "-i", fixed)["findings"]}
    assert left <= ({"tlb"} if source.stem == "hash_probes" else set())


def record_text(directory: Path, name: str, text: str) -> Path:
    (directory / name).write_text(text)
    return record(directory / name, directory)


def test_the_account_adds_up_and_names_what_is_no_finding(tmp_path: Path) -> None:
    path = record_text(tmp_path, "thirds.c", THIRDS)
    report = amdmem_json("advise", "-i", path)
    account = report["account"]
    parts = [account[f"{part}_percent"] for part in ("memory", "other", "unseen")]
    assert sum(parts) == pytest.approx(100, abs=0.01) and min(parts) > 10
    assert account["unseen"]["kernel_percent"] > 10 and report["findings"] == []
    row = account["rows"][0]
    assert (row["object"], row["pattern"], row["finding"]) == ("tides", "sequential", None)
    assert row["bytes"] == 64 << 20 and row["source"] == "thirds.c:8"
    assert "uses all that it fetches" in amdmem("advise", "-i", path).stdout

    merged = amdmem_json("advise", "-i", path, "-i", path)["account"]
    assert merged["rows"][0]["percent"] == pytest.approx(row["percent"], abs=0.01)
    part = amdmem_json("advise", "-i", path, "--time", "0%-50%")["account"]
    assert part["unseen"]["kernel_percent"] is None


def test_one_process_is_not_charged_with_the_ticks_of_another(tmp_path: Path) -> None:
    path = record_text(tmp_path, "neighbours.c", NEIGHBOURS)
    lines = amdmem("script", "-i", path, "-F", "pid,ip,sym").stdout.splitlines()
    pid = next(line.split()[0] for line in lines if line.endswith(" add"))
    assert amdmem_json("advise", "-i", path, "--pid", pid)["account"]["other_percent"] < 15


def test_time_that_cannot_be_decoded_is_unseen(tmp_path: Path) -> None:
    account = amdmem_json("advise", "-i", record_text(tmp_path, "blind.c", BLIND))["account"]
    assert account["unseen"]["unread_code_percent"] > 20
    assert account["unseen"]["no_address_percent"] > 20


@pytest.mark.parametrize(
    ("structure", "kind", "cure"),
    [
        ("table", "random-access", "flat_hash_map"),
        ("sorted", "random-access", "Eytzinger"),
        ("tree", "pointer-chasing", "btree_map"),
    ],
)
@needs_many_rounds
def test_each_structure_gets_its_own_cure(
    tmp_path: Path, lookups: Path, structure: str, kind: str, cure: str
) -> None:
    amdmem("record", "--source=software", lookups, structure, cwd=tmp_path)
    report = amdmem_json("advise", cwd=tmp_path)
    found = [one for one in report["findings"] if "look_up" in " ".join(one["functions"])]
    assert [(one["kind"], one["object"]) for one in found] == [(kind, structure)]
    assert cure in found[0]["advice"]


@pytest.mark.parametrize("options", [[], ["--no-confirm"]])
def test_a_stride_admits_when_blocking_would_not_show(tmp_path: Path, options: list[str]) -> None:
    (tmp_path / "columns.c").write_text(COLUMNS_OF_ANY_LENGTH)
    run("cc", "-O2", "-g", f"-I{PROGRAMS}", "columns.c", "-o", "columns", cwd=tmp_path)
    amdmem("record", "--source=software", *options, "./columns", cwd=tmp_path)
    (finding,) = amdmem_json("advise", cwd=tmp_path)["findings"]
    assert finding["kind"] == "strided"
    assert ("not blocked already" in finding["evidence"]) == bool(options)


@pytest.fixture(scope="module")
def lookups(tmp_path_factory: pytest.TempPathFactory) -> Path:
    directory = tmp_path_factory.mktemp("lookups")
    (directory / "lookups.cpp").write_text(LOOKUPS)
    run("c++", "-O2", "-g", "lookups.cpp", "-o", "lookups", cwd=directory)
    return directory / "lookups"


def test_layout_leaves_a_flexible_array_and_the_c_library_alone(tmp_path: Path) -> None:
    (text,) = amdmem_json("layout", "-i", record_text(tmp_path, "texts.c", TEXTS))["types"]
    assert [(m["name"], m["size"]) for m in text["members"]][-1] == ("words", 0)
    assert text["members"][-1]["loads"] > 0 and text["better_order"] is None


def test_data_that_fits_the_cache_draws_nothing(tmp_path: Path) -> None:
    (tmp_path / "small.c").write_text(IN_CACHE)
    path = record(tmp_path / "small.c", tmp_path)
    # A load that overwrites its own address still counts for its function.
    assert {"sparse", "down", "chase"} <= {name.split(".")[0] for name in sampled_symbols(path)}
    assert "nothing worth changing" in amdmem("advise", "-i", path).stdout


def test_layout_shows_every_member_and_a_better_order(tmp_path: Path) -> None:
    path = record(PROGRAMS / "far_apart.c", tmp_path)
    (order,) = amdmem_json("layout", "Order", "-i", path)["types"]
    assert [(m["name"], m["offset"], m["size"], m["loads"] > 0) for m in order["members"]] == [
        ("price", 0, 8, True),
        ("customer", 8, 120, False),
        ("quantity", 128, 8, True),
        ("address", 136, 240, False),
        ("discount", 376, 8, True),
    ]
    assert order["better_order"][:3] == ["price", "quantity", "discount"]
    text = amdmem("layout", "-i", path).stdout
    assert "Order, 384 bytes" in text and "line 2, from byte 128" in text
    assert "Order" in amdmem("layout", "Absent", "-i", path, status=1).stderr

    assert "side by side, which takes 1000." in amdmem("advise", "-i", path).stdout
    patch = amdmem("advise", "--patch", "-i", path)
    assert patch.stdout == "" and "no patch" in patch.stderr


@pytest.mark.parametrize(
    ("source", "kinds"),
    [(REMOTE_DRAM, ["remote-memory"]), (TLB_WALK, ["tlb"]), (DRAM & ~(0x7F << 26), [])],
)
def test_hardware_shows_remote_memory_and_page_walks(
    tmp_path: Path, ledger: Program, source: int, kinds: list[str]
) -> None:
    recording, chance = ledger_process(ledger, 0), random.Random(1)
    for _ in range(300):
        address = SMALL_PAGES + 8 * chance.randrange(1 << 24)
        recording.sample(ledger.symbols["credit"], address, source, 400)
        recording.sample(ledger.symbols["debit"], HEAP, L1_HIT)
    report = amdmem_json("advise", "-i", recording.write(tmp_path / "perf.data"))
    assert [(one["kind"], one["functions"], one["cost_percent"]) for one in report["findings"]] == [
        (kind, ["credit"], 100) for kind in kinds
    ]
    row = report["account"]["rows"][0]
    assert (row["symbol"], row["level"], row["mean_latency"]) == ("credit", "RAM", 400)


def test_contention_is_among_the_advice(tmp_path: Path, ledger: Program) -> None:
    path = busy_ledger(ledger, 0, 3000).write(tmp_path / "perf.data")
    worst = amdmem_json("advise", "-i", path)["findings"][0]
    assert (worst["kind"], worst["object"]) == ("false-sharing", "accounts")
    row = amdmem_json("advise", "-i", path)["account"]["rows"][0]
    assert (row["object"], row["pattern"], row["finding"]) == ("accounts", "contended", 0)
    outputs = {amdmem("advise", "-i", path, "--jobs", jobs).stdout for jobs in (1, 3)}
    assert len(outputs) == 1


def test_a_workloads_output_stays_out_of_the_json(tmp_path: Path) -> None:
    result = amdmem("advise", "--json", "--", "echo", "hello", cwd=tmp_path)
    assert json.loads(result.stdout)["findings"] == [] and "hello" in result.stderr
