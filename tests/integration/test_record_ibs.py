"""IBS filters and branch recording, on the kernel double with its fixed mix of ops."""

import os
import re
from collections import Counter
from functools import partial
from pathlib import Path

import pytest
from double import ACTIVITY, IBS_TYPE, RUNGS, Double
from harness import amdmem, amdmem_json, run
from recorded import (
    COMPANION,
    KERNEL_MODE,
    LOAD,
    SOFTWARE,
    STORE,
    USER_MODE,
    Sample,
    can_record,
    closing_line,
    needs_perf,
    perf_reads,
    record,
    running,
    samples,
)

pytestmark = can_record
WORK = ["-F", 20000, ACTIVITY, "threads", 0.15]
ALL_RUNGS = list(RUNGS)
Mixed = partial(Double, ops="mix")
L1_LOAD, L1_STORE, FAR_HITM, NEAR_HITM = 0x229080142, 0x229080144, 0x8362A808042, 0x629800842
DRAM, CXL, NO_ADDRESS, L2_STORE = 0x103A51082042, 0x103229080002, 0x205080142, 0x1E29080024
# Of every 50 ops that the double makes up, by data source and latency.
USER_LOADS = {(L1_LOAD, 0): 5, (FAR_HITM, 300): 3, (NEAR_HITM, 80): 1, (NO_ADDRESS, 0): 1}
USER_LOADS |= {(DRAM, 350): 1, (CXL, 600): 1}
USER_OPS = USER_LOADS | {(L1_STORE, 0): 3, (L2_STORE, 0): 1}
# An update is shown as a store when only stores are asked for.
USER_STORES = {(L1_STORE, 0): 3, (L2_STORE, 0): 1, (FAR_HITM - LOAD + STORE, 300): 3}
ALL_OPS = USER_OPS | {(L1_LOAD, 0): 8, (L1_STORE, 0): 4}


def assert_mix(found: list[Sample], shares: dict[tuple[int, int], int]) -> None:
    counts = Counter((sample.data_src, sample.weight) for sample in found)
    assert counts.keys() == shares.keys() and len(found) > 30
    for kind, share in shares.items():
        assert counts[kind] / len(found) == pytest.approx(share / sum(shares.values()), abs=0.05)


@needs_perf
def test_perf_itself_records_on_the_double(tmp_path: Path, out: Path) -> None:
    command = ["perf", "record", "-N", "-o", out, "-e", "ibs_op//", "-d", "-W", "-R", *WORK]
    run(*command, env=Mixed(tmp_path).env())
    lines = run("perf", "script", "-i", out, "-F", "data_src").stdout.splitlines()
    assert sum("OP N/A" in line for line in lines) / len(lines) == pytest.approx(0.6, abs=0.03)
    assert sum("HitM" in line for line in lines) / len(lines) == pytest.approx(0.08, abs=0.02)
    # perf asks the real CPU for its vendor, and decodes the registers only for AMD.
    out.write_bytes(out.read_bytes().replace(b"GenuineIntel", b"AuthenticAMD"))
    assert re.search(r"LdOp 1 .*DcMissLat +300", run("perf", "report", "-D", "-i", out).stdout)


@pytest.mark.parametrize("rung", ALL_RUNGS)
@pytest.mark.parametrize(
    ("options", "shares", "modes"),
    [
        ("", ALL_OPS, {USER_MODE, KERNEL_MODE}),
        ("--all-user", USER_OPS, {USER_MODE}),
        ("--all-kernel", {(L1_LOAD, 0): 2, (L1_STORE, 0): 1}, {KERNEL_MODE}),
        ("-e ibs_op/ldop=1,swfilt=1/u", USER_LOADS, {USER_MODE}),
        (
            "-t store --all-user",
            USER_STORES,
            {USER_MODE},
        ),
        ("--ldlat 300", {(DRAM, 350): 1, (CXL, 600): 1}, {USER_MODE}),
    ],
)
def test_every_rung_keeps_the_same_samples(
    tmp_path: Path, out: Path, rung: int, options: str, shares: dict, modes: set[int]
) -> None:
    result = record(out, *options.split(), *WORK, env=Mixed(tmp_path, RUNGS[rung]).env())
    found = samples(out)
    assert_mix(found, shares)
    assert {sample.mode for sample in found} == modes
    assert {sample.pid for sample in found} == {int(result.stdout.split()[0])}
    assert all((sample.addr == 0) == (sample.data_src == NO_ADDRESS) for sample in found)
    assert closing_line(result.stderr)[0] == len(found)
    assert ("filtered by the kernel" in result.stderr) == (rung == 1)


@pytest.mark.parametrize("rung", ALL_RUNGS)
def test_periods_add_up_to_the_memory_ops_share(tmp_path: Path, out: Path, rung: int) -> None:
    env = Mixed(tmp_path, RUNGS[rung]).env()
    result = record(out, "-c", 160007, ACTIVITY, "alone", 0.1, env=env)
    assert "period of 160000" in result.stderr
    assert {sample.period for sample in samples(out)} == {160000}
    kept, filtered, _ = closing_line(result.stderr)
    assert rung in (1, 4) or kept / (kept + filtered) == pytest.approx(0.4, abs=0.03)
    plan = amdmem("record", "--dry-run", "-c", 3000000, "-C", 0, "true", env=env, status=None)
    assert plan.returncode != 0 or "1000 a second with 1 CPU" in plan.stdout
    assert f"Filter tier: {rung} of 4" in amdmem("record", "--dry-run", env=env).stdout


def test_a_cpu_that_comes_online_is_named(tmp_path: Path, out: Path) -> None:
    env = Mixed(tmp_path, RUNGS[2]).env()
    online = tmp_path / "sys/devices/system/cpu/online"
    online.parent.mkdir(parents=True)
    online.write_text("0\n")
    assert "came online" not in record(out, "true", env=env).stderr
    assert "CPU 1 came online" in record(out, "sh", "-c", f"echo 0-1 > {online}", env=env).stderr


def test_whole_cpu_events_keep_only_the_commands_tasks(tmp_path: Path, out: Path) -> None:
    with running("threads") as stranger:
        record(out, ACTIVITY, "each-child", 0.03, 5, env=Mixed(tmp_path, 601).env())
    pids = {sample.pid for sample in samples(out)}
    assert len(pids) >= 5 and stranger not in pids


@needs_perf
@pytest.mark.parametrize("rung", ALL_RUNGS)
def test_perf_and_amdmem_agree_on_the_file(tmp_path: Path, out: Path, rung: int) -> None:
    record(out, "--all-user", *WORK, env=Mixed(tmp_path, RUNGS[rung]).env())
    perf_reads(out)
    theirs = run("perf", "c2c", "report", "--stdio", "--no-source", "-i", out).stdout
    ours = amdmem_json("c2c", "-i", out)
    labels = {"loads": "Load Operations", "stores": "Store Operations"}
    labels |= {"local_hitm": "Load Local HITM", "remote_hitm": "Load Remote HITM"}
    for key, label in labels.items():
        assert ours["totals"][key] == int(re.findall(rf"^ +{label} +: +(\d+)", theirs, re.M)[0]) > 0
    hottest = re.findall(r"^ +\d+ +(0x[0-9a-f]+) ", theirs.split("Pareto")[0], re.M)
    assert hottest[:2] == ["0x10000000", "0x10000080"]
    if len(os.sched_getaffinity(0)) > 1:
        assert [line["address"] for line in ours["cachelines"][:2]] == hottest[:2]


@pytest.mark.parametrize("kernel", [600, 612])
def test_optional_fields(tmp_path: Path, out: Path, kernel: int) -> None:
    options = ["--phys-data", "--data-page-size", "--raw", "--count-ops", "-g"]
    double = Mixed(tmp_path, kernel)
    record(out, *options, *WORK, env=double.env())
    hits = [sample for sample in samples(out) if sample.addr == 0x10001000]
    assert {(one.phys_addr, one.page_size, len(one.raw)) for one in hits} == {(0x1000, 4096, 68)}
    assert all(sample.callchain for sample in hits)
    assert double.opened()[0]["config"] == 1 << 19
    perf_reads(out)


def test_hardware_filters(tmp_path: Path, out: Path) -> None:
    zen5 = Mixed(tmp_path / "new", 615, zen=5)
    said = record(out, "--ldlat", 300, *WORK, env=zen5.env()).stderr
    assert "latency in hardware" in said and "one L3 complex; --ldlat 127" in said
    assert zen5.opened()[0]["config1"] == 256
    assert "L3 complex" not in record(out, "--ldlat", 79, *WORK, env=zen5.env()).stderr
    assert NEAR_HITM in {sample.data_src for sample in samples(out)}
    zen4 = Mixed(tmp_path / "old").env()
    assert "latency in software" in record(out, "--ldlat", 300, *WORK, env=zen4).stderr
    assert "skewed" in record(out, "--l3-miss-only", *WORK, env=zen4).stderr
    assert_mix(samples(out), {(FAR_HITM, 300): 3, (DRAM, 350): 1, (CXL, 600): 1, (L2_STORE, 0): 1})
    assert {sample.op for sample in samples(out)} == {LOAD, STORE}
    zen3 = Mixed(tmp_path / "older", zen=3).env()
    assert "Zen 4" in amdmem("record", "--l3-miss-only", "--dry-run", env=zen3, status=1).stderr
    unknown = amdmem("record", "-e", "ibs_op/nonsense=1/", "--dry-run", env=zen3, status=2)
    assert "nonsense" in unknown.stderr and "cnt_ctl" in unknown.stderr


def test_an_ordinary_user_gets_what_the_kernel_allows(tmp_path: Path, out: Path) -> None:
    result = record(out, *WORK, env=Mixed(tmp_path / "new", 614, paranoid=2).env())
    assert "user mode only" in result.stderr
    assert_mix(samples(out), USER_OPS)

    old = Mixed(tmp_path / "old", 612, paranoid=2).env()
    result = record(out, *WORK, env=old)
    assert re.search("paranoid is 2.*needs 1.*software source.*sudo sysctl \\S+=1 ", result.stderr)
    assert samples(out, SOFTWARE)
    refused = amdmem("record", "-o", out, "--source=ibs", "true", env=old, status=1)
    assert "kernel.perf_event_paranoid=1 (0 before Linux 6.2)" in refused.stderr


@pytest.mark.parametrize("paranoid", [3, 4])
def test_the_remedy_for_no_source_at_all_leads_to_ibs(tmp_path: Path, paranoid: int) -> None:
    env = Mixed(tmp_path, 612, paranoid=paranoid).env()
    assert "perf_event_paranoid=1 " in amdmem("record", "--dry-run", env=env, status=1).stderr
    assert "perf_event_paranoid=2" not in amdmem("doctor", env=env).stdout


def test_throttling_and_a_short_rate_are_reported_twice(tmp_path: Path, out: Path) -> None:
    recorded = record(out, ACTIVITY, "alone", 0.8, env=Mixed(tmp_path).env(THROTTLE=10))
    for messages in recorded.stderr, amdmem("report", "-i", out).stderr:
        assert "throttled" in messages and "short of the 4000 Hz" in messages


@pytest.mark.parametrize(
    ("core", "zen", "option", "expected"),
    [
        ("lbr", 4, "-b", {"type": 0, "config": 0, "branches": 8}),
        ("lbr", 4, "-jany_call,any_ret,u", {"branches": 0x31, "exclude_kernel": 1}),
        ("brs", 3, "-b", {"type": 4, "config": 0xC4, "freq": 0, "branches": 8}),
        ("power10", 4, "-jind_call", {"branches": 0x40}),
        ("power10", 4, "-jcond", {"branches": 0x400}),
    ],
)
def test_branches(
    tmp_path: Path, out: Path, core: str, zen: int, option: str, expected: dict[str, int]
) -> None:
    double = Mixed(tmp_path, zen=zen, core=core)
    record(out, option, *WORK, env=double.env())
    companion = next(attr for attr in double.opened() if attr["type"] != IBS_TYPE)
    assert companion | expected == companion
    assert len(samples(out)) > 30
    assert {len(sample.branches) for sample in samples(out, COMPANION)} == {3 * 24}
    if core == "lbr":
        perf_reads(out, ["report --stdio -b", "mem report --stdio", "script"])
        assert "SPEC_WRONG_PATH" in amdmem("script", "-i", out, "-F", "brstack").stdout
        assert "touch_counters" in amdmem("report", "-b", "-i", out).stdout


@pytest.mark.parametrize(
    ("core", "zen", "filters", "message"),
    [
        ("power10", 4, "any_ret,u", "refuses the branch filter any_ret"),
        ("power10", 4, "ind_call,cond", "ind_call and cond together"),
        ("lbr", 4, "any,no_cycles", "refuses the branch filter no_cycles"),
        ("brs", 3, "cond", "refuses the branch filter cond"),
        ("plain", 2, "any", "no branch stack"),
    ],
)
def test_a_refused_branch_filter_is_named(
    tmp_path: Path, out: Path, core: str, zen: int, filters: str, message: str
) -> None:
    env = Mixed(tmp_path, zen=zen, core=core).env()
    assert message in amdmem("record", "-o", out, "-j", filters, "true", env=env, status=1).stderr
    assert not list(tmp_path.glob("perf.data*"))
