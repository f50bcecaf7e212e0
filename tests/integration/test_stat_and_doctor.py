import errno
import json
from pathlib import Path

import pytest
from double import ACTIVITY, RUNGS, Double
from harness import amdmem, amdmem_json
from recorded import can_record, running

pytestmark = can_record
WORK = ["--", ACTIVITY, "threads", 0.2]


def counters(*arguments: object, env: dict[str, str] | None = None) -> dict[str, dict]:
    result = json.loads(amdmem("stat", "--json", *arguments, env=env).stdout)
    return {counter["event"].removesuffix(":u"): counter for counter in result["counters"]}


def test_software_counters_work_without_a_pmu(tmp_path: Path) -> None:
    found = counters(*WORK, env=Double(tmp_path).env())
    assert len(found) == 12
    assert found["task-clock"]["value"] >= 180
    assert found["page-faults"]["value"] > 20
    assert (found["cycles"]["status"], found["cycles"]["value"]) == ("not supported", None)


def test_ratios_and_multiplexing(tmp_path: Path) -> None:
    env = Double(tmp_path, core="plain").env()
    found = counters(*WORK, env=env)
    ratios = {r["unit"]: r["value"] for counter in found.values() for r in counter["ratios"]}
    expected = {"GHz": 3, "insn per cycle": 2, "stalled cycles per insn": 0.05}
    expected |= {"% of all cache refs": 25, "% of all branches": 2, "% frontend cycles idle": 10}
    assert {unit: ratios[unit] for unit in expected} == pytest.approx(expected, rel=0.05)
    assert found["instructions"]["running_percent"] == pytest.approx(50, abs=0.1)
    text = amdmem("stat", "--no-scale", *WORK, env=env).stdout
    assert "1.00  insn per cycle" in text and "(50.00%)" in text


@pytest.mark.parametrize("zen", [1, 2, 3, 4])
def test_stall_events(tmp_path: Path, zen: int) -> None:
    double = Double(tmp_path, zen=zen, core="plain")
    found = counters(
        "-e", "stalled-cycles-frontend,stalled-cycles-backend", "true", env=double.env()
    )
    opened = [(attr["type"], attr["config"]) for attr in double.opened()]
    assert opened == ([(0, 7), (0, 8)] if zen == 1 else [(4, 0xA9)])
    assert found["stalled-cycles-backend"]["status"] == ("counted" if zen == 1 else "not supported")


def test_events_repeats_and_separated_output(tmp_path: Path) -> None:
    double = Double(tmp_path, core="plain")
    events = "cpu/event=0x120,umask=1/u,rc0,faults"
    text = amdmem("stat", "-r", 3, "-x", ";", "-e", events, "true", env=double.env()).stdout
    rows = [line.split(";") for line in text.splitlines()]
    assert [row[2].removesuffix(":u") for row in rows] == [events[:25], "rc0", "faults"]
    assert all(len(row) == 8 and row[3].endswith("%") for row in rows)
    assert [attr["config"] for attr in double.opened()] == [0x100000120, 0xC0] * 3
    assert "nonsense" in amdmem("stat", "-e", "nonsense", "true", status=2).stderr


def test_an_ordinary_user_counts_user_mode(tmp_path: Path) -> None:
    env = Double(tmp_path, core="plain", paranoid=2).env()
    assert "cycles:u" in amdmem("stat", "true", env=env).stdout


def test_stat_attaches_and_passes_on_the_status() -> None:
    with running("threads") as pid:
        assert counters("-p", pid, "--duration", 0.3)["task-clock"]["value"] > 5
    assert "task-clock" in amdmem("stat", "sh", "-c", "exit 7", status=7).stdout


@pytest.mark.parametrize("rung", RUNGS)
def test_doctor_names_the_rung(tmp_path: Path, rung: int) -> None:
    found = amdmem_json("doctor", env=Double(tmp_path, RUNGS[rung], core="lbr").env())
    assert (found["source"], found["rung"], found["cpu"]["generation"]) == ("ibs", rung, "Zen 4")
    assert found["hardware_counters"] and found["branch_stacks"]
    assert not any("HITM" in spot for spot in found["blind_spots"])


@pytest.mark.parametrize(
    ("machine", "more", "expected"),
    [
        ({"zen": 3}, {}, "HITMs, which Zen 3 never reports"),
        ({"has_ibs": False}, {}, "enable IBS in the BIOS"),
        ({"paranoid": 2}, {}, "kernel.perf_event_paranoid=1"),
        ({"paranoid": 3, "has_ibs": False}, {}, "kernel.perf_event_paranoid=2"),
        ({"has_ibs": False}, {"REFUSE": errno.ENODEV}, "outside the sandbox"),
        ({}, {"REFUSE": errno.EPERM}, "--cap-add PERFMON"),
    ],
)
def test_doctor_gives_the_fix(tmp_path: Path, machine: dict, more: dict, expected: str) -> None:
    assert expected in amdmem("doctor", env=Double(tmp_path, **machine).env(**more)).stdout
