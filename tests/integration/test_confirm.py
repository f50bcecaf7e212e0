"""Watchpoints, control runs, and gates that know their limits, on the real kernel."""

import errno
import json
import os
import platform
from pathlib import Path
from typing import Any

import pytest
from double import Double
from harness import ROOT, amdmem, amdmem_json, run
from recorded import needs_many_rounds

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or len(os.sched_getaffinity(0)) < 2,
    reason="needs x86's debug registers and two CPUs",
)

SAVINGS = ROOT / "bench" / "savings"
GATE = ("--fail-on", "false-sharing")
Report = dict[str, Any]

THEN_COMPUTING = """
#include "twin.h"
#include <time.h>
LINE atomic_long counts[2];
static void work(long id) {
  struct timespec used = {0};
  uint64_t x = id;
  while (!clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used) && used.tv_nsec < 200000000)
    REPEAT(100000) ++counts[id];
  while (!clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used) && used.tv_nsec < 800000000) {
    REPEAT(2000000) x = churn(x, 10);
  }
}
int main(void) { run_both(); }
"""


def build(directory: Path, name: str, *flags: str, text: str | None = None) -> Path:
    source, binary = SAVINGS / f"{name}.c", directory / "".join([name, *flags])
    if text:
        source = directory / f"{name}.c"
        source.write_text(text)
    run("cc", "-O2", "-g", "-pthread", f"-I{SAVINGS}", *flags, source, "-o", binary)
    return binary


def profile(binary: Path, *options: object, env: dict[str, str] | None = None) -> Report:
    command = ("c2c", "--json", "--source=software", "-o", f"{binary}.data", *options, "--", binary)
    report: Report = json.loads(amdmem(*command, env=env).stdout)
    assert report["totals"]["samples"] > 0
    assert not any("too few" in note for note in report["notes"])
    return report


def verdicts(report: Report) -> list[tuple[str, str, str]]:
    return [(one["verdict"], one["confidence"], one["object"]) for one in report["findings"]]


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("atomic_light", "counters"),
        ("unsampled_writer", "state"),
        ("hidden_reader", "ring"),
        ("large_histogram", "cells"),
    ],
)
def test_sharing_is_confirmed_and_its_twin_is_clean(
    tmp_path: Path, name: str, variable: str
) -> None:
    report = profile(build(tmp_path, name))
    assert verdicts(report) == [("false-sharing", "confirmed", variable)]
    assert report["findings"][0]["measured"] is None
    assert verdicts(profile(build(tmp_path, name, "-DPADDED"))) == []


def test_a_share_counts_the_time_after_the_last_access(tmp_path: Path) -> None:
    report = profile(build(tmp_path, "then_computing", text=THEN_COMPUTING))
    assert verdicts(report) == [("false-sharing", "confirmed", "counts")]
    assert 15 < report["findings"][0]["cost_percent"] < 35


@pytest.mark.parametrize("name", ["seldom_update", "seldom_store", "seldom_reader"])
def test_a_seldom_rival_passes_the_gate_that_a_busy_one_fails(tmp_path: Path, name: str) -> None:
    gate = ("c2c", "--source=software", *GATE, "--min-cost", 10, "--")
    long_run = {"REPEATS": "3"}
    amdmem(*gate, build(tmp_path, name), cwd=tmp_path, env=long_run)
    amdmem(*gate, build(tmp_path, "atomic_tight"), status=3, cwd=tmp_path, env=long_run)


@needs_many_rounds
def test_short_phases_are_cleared(tmp_path: Path) -> None:
    binary = build(tmp_path, "phased_counters")
    assert verdicts(profile(binary)) == []
    unwatched = profile(binary, "--no-confirm")
    assert set(verdicts(unwatched)) == {("false-sharing", "suspected", "buffers")}
    assert sum("only suspected" in note for note in unwatched["notes"]) == 1


def test_hits_are_in_the_file_but_are_no_samples(tmp_path: Path) -> None:
    binary = build(tmp_path, "atomic_light")
    report = profile(binary)
    (line,) = report["cachelines"]
    assert line["loads"] + line["stores"] <= report["totals"]["samples"]
    assert len(amdmem_json("report", "-i", f"{binary}.data")["events"]) == 1
    assert "watch-log" in run("perf", "script", "-F", "event", "-i", f"{binary}.data").stdout
    assert "counters+0x8" in run("perf", "mem", "report", "--stdio", "-i", f"{binary}.data").stdout


@pytest.mark.parametrize(("code", "words"), [(errno.EACCES, "refused"), (errno.ENOSPC, "taken")])
def test_without_breakpoints_findings_are_suspected(tmp_path: Path, code: int, words: str) -> None:
    env = Double(tmp_path / "double").env(BREAKPOINTS=code)
    report = profile(build(tmp_path, "atomic_light"), env=env)
    assert verdicts(report) == [("false-sharing", "suspected", "counters")]
    assert sum(words in note for note in report["notes"]) == 1


def test_a_gate_without_evidence_cannot_decide(tmp_path: Path) -> None:
    assert "too few" in amdmem("c2c", *GATE, "true", status=4, cwd=tmp_path).stderr
    pinned = ("taskset", "-c", min(os.sched_getaffinity(0)), build(tmp_path, "atomic_light"))
    assert "never ran at once" in amdmem("c2c", *GATE, *pinned, status=4, cwd=tmp_path).stderr
    text = amdmem("c2c", "--stdio", *pinned, cwd=tmp_path).stdout
    assert "No verdict" in text and "No contended" not in text


def test_diff_calls_a_finding_gone_only_if_it_would_have_shown(tmp_path: Path) -> None:
    shared, padded = build(tmp_path, "atomic_light"), build(tmp_path, "atomic_light", "-DPADDED")
    before, after, thin = f"{shared}.data", f"{padded}.data", tmp_path / "thin.data"
    profile(shared)
    profile(padded)
    amdmem("record", "--no-confirm", "-F", 10, "-o", thin, shared)

    fixed = amdmem_json("diff", before, after, *GATE)
    assert ([one["object"] for one in fixed["gone"]], fixed["unclear"]) == (["counters"], [])
    assert all(fixed[run][kind] > 0 for run in ("before", "after") for kind in fixed[run])
    assert "CPU time:  was " in amdmem("diff", before, after).stdout

    for paths, side in ((before, thin), "before"), ((thin, before), "after"):
        unsure = amdmem_json("diff", *paths, *GATE, status=4)
        assert (unsure["gone"], unsure["new"]) == ([], [])
        assert [one["seen"] for one in unsure["unclear"]] == [side]
