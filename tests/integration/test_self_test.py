"""doctor --self-test passes on what works, and only on that; and IBS that gives nothing."""

import json
import socket
from pathlib import Path

import pytest
from double import ACTIVITY, RUNGS, Double
from harness import amdmem, amdmem_json
from recorded import USER_MODE, can_record, needs_many_rounds, needs_two_cpus, record, samples

pytestmark = [can_record, needs_two_cpus]
Results = dict[tuple[str, str], str]
MACHINES = [(1, 600), (2, 601), (3, 612), (4, 614), (4, RUNGS[1]), (5, 615), (6, 701)]


def self_test(*options: object, status: int = 0, env: dict[str, str] | None = None) -> Results:
    result = amdmem("doctor", "--self-test", "--json", *options, env=env, status=None)
    test = json.loads(result.stdout)["self_test"]
    assert (result.returncode, test["passed"]) == (status, status == 0), test
    return {(check["source"], check["name"]): check["result"] for check in test["checks"]}


def with_result(results: Results, wanted: str, source: str = "ibs") -> set[str]:
    return {name for (of, name), result in results.items() if (of, result) == (source, wanted)}


@needs_many_rounds
def test_this_machine_passes_and_keeps_nothing_private(tmp_path: Path) -> None:
    results = self_test("--keep", tmp_path / "kept")
    assert {"loads", "rate", "watchpoints", "no sharing"} < with_result(results, "pass", "software")
    kept = tmp_path / "kept" / "software-false-sharing.data"
    assert amdmem_json("c2c", "-i", kept)["findings"][0]["verdict"] == "false-sharing"
    assert {one.mode for path in kept.parent.iterdir() for one in samples(path)} == {USER_MODE}
    assert socket.gethostname().encode() + b"\0" not in kept.read_bytes()


@pytest.mark.full
@pytest.mark.parametrize(("zen", "kernel"), MACHINES)
def test_every_generation_and_rung_passes(tmp_path: Path, zen: int, kernel: int) -> None:
    results = self_test("--source=ibs", env=Double(tmp_path, kernel, zen).env())
    assert len(with_result(results, "pass")) == 14 - (zen == 3)
    assert with_result(results, "skipped") == ({"HITMs"} if zen == 3 else set())


@pytest.mark.full
@pytest.mark.parametrize(
    ("fault", "failing", "passing"),
    [
        ("wrong-addresses", {"loads", "stores", "walk"}, "rate"),
        ("no-hitms", {"HITMs"}, "loads"),
        ("all-hit", {"levels", "--ldlat"}, "walk"),
    ],
)
def test_a_fault_fails(tmp_path: Path, fault: str, failing: set[str], passing: str) -> None:
    results = self_test("--source=ibs", status=1, env=Double(tmp_path).env(FAULT=fault))
    assert failing <= with_result(results, "fail") and results["ibs", passing] == "pass"


def test_no_source_is_no_pass(tmp_path: Path) -> None:
    env = Double(tmp_path, paranoid=3).env()
    said = amdmem("doctor", "--self-test", env=env, status=1).stdout
    assert "Self-test FAILED: 0 passed" in said and "fix: " in said


@pytest.mark.parametrize(
    ("fault", "words"),
    [("silent", "no samples"), ("no-ops", "no loads or stores"), ("no-addresses", "no data addr")],
)
def test_ibs_that_gives_nothing_is_named(tmp_path: Path, out: Path, fault: str, words: str) -> None:
    said = record(out, ACTIVITY, "threads", 0.4, env=Double(tmp_path).env(FAULT=fault)).stderr
    assert f"IBS opened but gave {words}" in said and "--source software" in said
    gate = amdmem("c2c", "-i", out, "--fail-on", "false-sharing", status=4)
    assert words in gate.stdout and "No contended" not in gate.stdout
    assert words in amdmem("report", "-i", out, status=None).stderr


def test_a_new_threads_first_samples_count_for_little(tmp_path: Path, out: Path) -> None:
    said = record(out, ACTIVITY, "each-thread", 0.004, 100, env=Double(tmp_path).env()).stderr
    found = [one.period for one in samples(out)]
    settled = 2_400_000_000 // 4000
    assert len(found) > 200 and len(found) < 1.15 * sum(found) / settled, said
