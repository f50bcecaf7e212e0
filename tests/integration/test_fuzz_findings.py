"""The fuzzers' seeds, and the inputs that once made them fail, replayed without libFuzzer."""

from pathlib import Path

import pytest
from fuzz_seeds import TARGETS, write_seeds
from harness import BUILD, ROOT, amdmem_json, run


@pytest.mark.parametrize("target", TARGETS)
def test_replay(target: str, tmp_path: Path) -> None:
    write_seeds(tmp_path)
    findings = (ROOT / "tests" / "fuzz" / "findings").glob(f"{target}-*")
    inputs = [str(path) for path in (*(tmp_path / target).iterdir(), *findings)]
    assert run(BUILD / "tests/fuzz/fuzz_replay", target, *inputs).stderr.splitlines() == inputs


@pytest.mark.parametrize("target", ["file", "pipe"])
def test_seeds_are_sound_recordings(target: str, tmp_path: Path) -> None:
    write_seeds(tmp_path)
    for seed in (tmp_path / target).iterdir():
        assert amdmem_json("report", "-i", seed)["events"][0]["samples"] == 8
