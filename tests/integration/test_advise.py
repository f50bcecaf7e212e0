"""advise and layout: on real programs with the timer, and on recordings as perf mem makes them."""

import json
import platform
import random
from pathlib import Path
from typing import Any

import pytest
from harness import ROOT, amdmem, amdmem_json, run, sampled_symbols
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


def record(source: Path, directory: Path, *flags: str) -> Path:
    binary = directory / "".join([source.stem, *flags])
    run("cc", "-O2", "-g", f"-I{PROGRAMS}", *flags, source, "-o", binary)
    amdmem("record", "--source=software", "-o", f"{binary}.data", binary)
    return Path(f"{binary}.data")


def named(report: Report) -> list[tuple[object, ...]]:
    return [
        (one["kind"], one["type"], one["fields"], one["functions"]) for one in report["findings"]
    ]


@pytest.mark.parametrize(
    "finding",
    [
        ("fat_particles", "sparse-struct", "Particle", ["x", "vx"], ["step"]),
        ("column_sums", "strided", None, [], ["add_columns"]),
        ("transpose", "strided", None, [], ["transpose"]),
        ("shuffled_list", "pointer-chasing", "Node", ["next"], ["sum"]),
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
    assert finding[4][0] in sampled_symbols(fixed)
    assert amdmem_json("advise", "-i", fixed)["findings"] == []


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


def test_contention_is_among_the_advice(tmp_path: Path, ledger: Program) -> None:
    path = busy_ledger(ledger, 0, 3000).write(tmp_path / "perf.data")
    worst = amdmem_json("advise", "-i", path)["findings"][0]
    assert (worst["kind"], worst["object"]) == ("false-sharing", "accounts")
    outputs = {amdmem("advise", "-i", path, "--jobs", jobs).stdout for jobs in (1, 3)}
    assert len(outputs) == 1


def test_a_workloads_output_stays_out_of_the_json(tmp_path: Path) -> None:
    result = amdmem("advise", "--json", "--", "echo", "hello", cwd=tmp_path)
    assert json.loads(result.stdout)["findings"] == [] and "hello" in result.stderr
