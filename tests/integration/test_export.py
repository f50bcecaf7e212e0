"""Exports, read back by the tools that they are for."""

import collections
import gzip
import os
import shutil
from pathlib import Path

import pytest
import synthetic as s
from harness import amdmem, amdmem_json, run


@pytest.fixture(scope="module")
def inputs(tmp_path_factory: pytest.TempPathFactory) -> list[object]:
    """Two runs of one program, at different addresses."""
    directory = tmp_path_factory.mktemp("export")
    ledger = s.build_ledger(directory, "-fPIE", "-pie")
    options: list[object] = []
    for base in (0x555500000000, 0x566600000000):
        recording = s.busy_ledger(ledger, base, 2000, s.MEMORY | s.CALLCHAIN)
        options += ["-i", recording.write(directory / f"{base:x}.data")]
    return options


def reported(inputs: list[object], key: str, measure: str) -> dict[str, int]:
    rows = amdmem_json("report", *inputs, "-s", key)["events"][0]["rows"]
    return {row["keys"][key].removeprefix("[.] "): row[measure] for row in rows}


@pytest.mark.parametrize("measure", ["samples", "weight"])
def test_folded_stacks_add_up_to_the_report(inputs: list[object], measure: str) -> None:
    lines = amdmem("export", *inputs, "--format", "folded", "--count", measure).stdout.splitlines()
    by_leaf: collections.Counter[str] = collections.Counter()
    for line in lines:
        stack, count = line.rsplit(" ", 1)
        assert stack.split(";")[1:3] == ["main", "transfer"]
        by_leaf[stack.split(";")[-1]] += int(count)
    assert by_leaf == reported(inputs, "sym", measure) and len(lines) == 9


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="needs sqlite3")
def test_sqlite_reads_the_csv(inputs: list[object], tmp_path: Path) -> None:
    amdmem("export", *inputs, "--types", "-o", tmp_path / "samples.csv")

    def query(sql: str) -> dict[str, int]:
        result = run("sqlite3", ":memory:", ".import --csv samples.csv t", sql, cwd=tmp_path)
        assert result.stderr == ""
        return {line.split("|")[0]: int(line.split("|")[1]) for line in result.stdout.splitlines()}

    weight = "sum(max(cast(latency as int), 1))"
    assert query(f"select symbol, {weight} from t group by 1") == reported(inputs, "sym", "weight")
    assert query("select level, count(*) from t group by 1") == reported(inputs, "mem", "samples")
    assert query("select type || '.' || field, 1 from t where symbol = 'debit' group by 1") == {
        "Account.debits": 1
    }
    assert query("select count(distinct recording), count(distinct build_id) from t") == {"2": 1}


def test_pprof_is_gzipped_and_names_the_functions(inputs: list[object], tmp_path: Path) -> None:
    amdmem("export", *inputs, "-o", tmp_path / "profile.pb.gz")
    profile = gzip.decompress((tmp_path / "profile.pb.gz").read_bytes())
    assert profile.count(b"\x32\x06credit") == 1 and b"L3 hit" in profile


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("go"), reason="needs go")
def test_go_tool_pprof_agrees_with_the_report(inputs: list[object], tmp_path: Path) -> None:
    amdmem("export", *inputs, "-o", tmp_path / "profile.pb.gz")

    def flat(*options: str) -> dict[str, int]:
        environment = {"GOCACHE": str(tmp_path / "cache"), "HOME": os.environ.get("HOME", "/")}
        command = ("go", "tool", "pprof", "-top", "-symbolize=none", *options, "profile.pb.gz")
        lines = run(*command, cwd=tmp_path, env=environment, timeout=900).stdout.splitlines()
        rows = [line.split() for line in lines[[x.split()[0] for x in lines].index("flat") + 1 :]]
        return {row[5]: int(row[0]) for row in rows if row[0] != "0"}

    assert flat() == reported(inputs, "sym", "weight")
    assert flat("-sample_index=samples") == reported(inputs, "sym", "samples")
    assert flat("-tagfocus=op=STORE") == reported([*inputs, "-t", "store"], "sym", "weight")


def test_export_needs_a_format_and_spares_recordings(inputs: list[object]) -> None:
    assert "--format" in amdmem("export", *inputs, status=2).stderr
    before = Path(str(inputs[1])).read_bytes()
    refusal = amdmem("export", *inputs, "--format", "csv", "-o", inputs[1], status=2)
    assert "will not write over" in refusal.stderr and Path(str(inputs[1])).read_bytes() == before
