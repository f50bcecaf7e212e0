"""amdmem beside perf on real IBS, which scripts/test-hardware runs after the self-test.

Each check also runs on the double, so that it is known to work before it meets hardware."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from double import ACTIVITY, Double
from harness import amdmem, amdmem_json, run
from recorded import can_record, needs_perf, perf_reads, samples

pytestmark = [can_record, needs_perf]
DOUBLES = [
    pytest.param((zen, kernel), id=f"zen{zen}", marks=[] if zen == 3 else [pytest.mark.full])
    for zen, kernel in {2: 601, 3: 612, 4: 614, 5: 615, 6: 701}.items()
]


@dataclass
class Machine:
    env: dict[str, str]
    doctor: dict[str, Any]
    seconds: float

    def record(self, out: Path, *options: object) -> None:
        work = [ACTIVITY, "threads", self.seconds]
        amdmem("record", "--source=ibs", "-o", out, *options, *work, env=self.env)


@pytest.fixture(params=[pytest.param(None, id="real"), *DOUBLES])
def machine(request: pytest.FixtureRequest, tmp_path: Path) -> Machine:
    env = Double(tmp_path, request.param[1], request.param[0]).env() if request.param else {}
    doctor = amdmem_json("doctor", env=env)
    if doctor["source"] != "ibs":
        pytest.skip("IBS does not open here")
    return Machine(env, doctor, 0.4 if env else 2)


def test_perf_reads_the_recording(machine: Machine, out: Path) -> None:
    machine.record(out)
    perf_reads(out)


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
