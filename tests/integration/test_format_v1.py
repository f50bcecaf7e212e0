"""Recordings in format version 1, which every release must open. Never record them again."""

from harness import ROOT, amdmem, amdmem_json
from recorded import HEAP_LOG, NEARBY, samples

DATA = ROOT / "tests" / "data"


def test_an_ibs_recording() -> None:
    path = DATA / "ibs-v1.data"
    result = amdmem_json("c2c", "-i", path)
    expected = {"samples": 60, "loads": 44, "stores": 16, "local_hitm": 4, "remote_hitm": 12}
    assert result["source"] == "ibs" and result["totals"] | expected == result["totals"]
    (event,) = amdmem_json("report", "-i", path, "--sort", "comm")["events"]
    assert [(row["keys"]["comm"], row["weight"]) for row in event["rows"]] == [("activity", 7756)]


def test_a_software_recording_with_a_heap_log() -> None:
    path = DATA / "software-v1.data"
    assert samples(path, HEAP_LOG) and len(samples(path, NEARBY)) == 3
    result = amdmem_json("c2c", "-i", path)
    assert (result["source"], result["totals"]["samples"]) == ("software", 55)
    (event,) = amdmem_json("report", "-i", path, "--sort", "alloc")["events"]
    assert (event["name"], event["samples"]) == ("cpu-clock:u", 52)
    assert "unknown kinds" not in amdmem("dump", "-i", path).stderr


def test_a_software_recording_with_a_watch_log() -> None:
    path = DATA / "watch-log-v1.data"
    result = amdmem_json("c2c", "-i", path)
    assert result["totals"]["samples"] == 286
    (finding,) = result["findings"]
    assert (finding["verdict"], finding["confidence"]) == ("false-sharing", "confirmed")
    dump = amdmem("dump", "-i", path).stdout
    assert (dump.count("watch round"), dump.count("..... +")) == (20, 960)
    assert "wall 251554591 ns, CPU 490000000 ns" in dump


def test_a_software_recording_whose_timer_paused() -> None:
    path = DATA / "windows-v1.data"
    (event,) = amdmem_json("report", "-i", path, "-s", "dso")["events"]
    assert (event["samples"], event["weight"]) == (542, 810)
    periods = amdmem("script", "-i", path, "-F", "period").stdout.split()
    assert (len(periods), sum(map(int, periods))) == (633, 250_500_000)
