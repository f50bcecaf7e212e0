"""What only a real AMD machine can show. scripts/test-hardware runs it, and gathers the facts.

Each check also runs on the double, so that it is known to work before it meets hardware."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from double import ACTIVITY, Double
from harness import amdmem, amdmem_json, run
from recorded import (
    LOAD,
    STORE,
    USER_MODE,
    can_record,
    closing_line,
    needs_perf,
    needs_two_cpus,
    perf_reads,
    samples,
)

pytestmark = can_record
# Offset, then width, of the members of activity.cpp's counters.
MEMBERS = {0: 8, 8: 4, 12: 2}
DOUBLES = [
    pytest.param((zen, kernel), id=f"zen{zen}", marks=[] if zen == 3 else [pytest.mark.full])
    for zen, kernel in {2: 601, 3: 612, 4: 614, 5: 615, 6: 701}.items()
]


@dataclass
class Machine:
    env: dict[str, str]
    doctor: dict[str, Any]
    seconds: float

    def record(self, out: Path, *options: object) -> tuple[int, int, str]:
        """The program's pid, the address of its counters, and what amdmem said."""
        work = [ACTIVITY, "threads", self.seconds]
        result = amdmem("record", "--source=ibs", "-o", out, *options, *work, env=self.env)
        pid, counters = result.stdout.split()
        return int(pid), int(counters, 16), result.stderr


@pytest.fixture(params=[pytest.param(None, id="real"), *DOUBLES])
def machine(request: pytest.FixtureRequest, tmp_path: Path) -> Machine:
    env = Double(tmp_path, request.param[1], request.param[0]).env() if request.param else {}
    doctor = amdmem_json("doctor", env=env)
    if doctor["source"] != "ibs":
        pytest.skip("IBS does not open here")
    return Machine(env, doctor, 0.4 if env else 2)


def test_samples_are_the_programs_own_loads_and_stores(machine: Machine, out: Path) -> None:
    for line in amdmem("doctor", env=machine.env).stdout.split("\n\n")[0].splitlines():
        print("fact:", line)
    pid, counters, said = machine.record(out, "--all-user")
    found = samples(out)
    kept, filtered, lost = closing_line(said)
    print(f"fact: {kept} samples kept, {filtered} filtered, {lost} lost in {machine.seconds} s")
    print("".join(f"fact: {line}\n" for line in said.splitlines() if "warning" in line))
    assert {(sample.pid, sample.mode) for sample in found} == {(pid, USER_MODE)}
    assert {sample.op for sample in found} == {LOAD, STORE}
    own = Counter(
        (one.addr - counters, one.width) for one in found if 0 <= one.addr - counters < 64
    )
    print(f"fact: samples by offset and width: {dict(own)}")
    # An op whose instruction IBS does not give has no width.
    known = Counter({member: count for member, count in own.items() if member[1] != 0})
    assert known.keys() <= MEMBERS.items() and known.total() > len(found) / 2 > 50
    perf_reads(out)


@pytest.mark.parametrize(("kind", "op"), [("load", LOAD), ("store", STORE)])
def test_one_type(machine: Machine, out: Path, kind: str, op: int) -> None:
    machine.record(out, "-t", kind)
    assert {sample.op for sample in samples(out)} == {op}


@needs_two_cpus
def test_the_contended_line_is_found(machine: Machine, out: Path) -> None:
    _, counters, _ = machine.record(out)
    result = amdmem_json("c2c", "-i", out)
    totals = result["totals"]
    print("fact:", {key: totals[key] for key in ("loads", "stores", "local_hitm", "remote_hitm")})
    assert int(result["cachelines"][0]["address"], 16) == counters
    assert any(sample.weight > 0 for sample in samples(out))
    has_hitms = bool(totals["local_hitm"] or totals["remote_hitm"])
    assert has_hitms == (machine.doctor["cpu"]["generation"] != "Zen 3")


@needs_perf
def test_the_share_of_memory_ops_is_what_perf_sees(
    machine: Machine, tmp_path: Path, out: Path
) -> None:
    if machine.doctor["rung"] == 4 or not machine.doctor["privileged"]:
        pytest.skip("perf needs privilege, and a kernel that has IBS for tasks")
    theirs = tmp_path / "theirs.data"
    options = ["-N", "-o", theirs, "-e", "ibs_op//", "-d", "-c", 200000]
    run("perf", "record", *options, ACTIVITY, "threads", machine.seconds, env=machine.env)
    lines = run("perf", "script", "-i", theirs, "-F", "data_src").stdout.splitlines()
    machine.record(out, "-c", 200000)
    ours, perfs = len(samples(out)), sum("OP N/A" not in line for line in lines)
    print(f"fact: {ours} memory ops; perf has {perfs}, of {len(lines)} ops")
    assert ours == pytest.approx(perfs, rel=0.5)
