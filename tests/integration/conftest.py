import os
from pathlib import Path

import pytest
from recorded import build_awkward
from synthetic import Program, build_ledger


@pytest.fixture
def out(tmp_path: Path) -> Path:
    """Where a test records to."""
    return tmp_path / "perf.data"


@pytest.fixture(scope="module")
def ledger(tmp_path_factory: pytest.TempPathFactory) -> Program:
    return build_ledger(tmp_path_factory.mktemp("ledger"), "-no-pie")


@pytest.fixture(scope="session")
def awkward(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return build_awkward(tmp_path_factory.mktemp("awkward"))


@pytest.fixture(autouse=True, scope="session")
def no_outside_binaries(tmp_path_factory: pytest.TempPathFactory) -> None:
    """Keeps the tests' binaries out of the user's cache, and the tests off debuginfod."""
    os.environ.pop("DEBUGINFOD_URLS", None)
    os.environ["PERF_BUILDID_DIR"] = str(tmp_path_factory.mktemp("build-ids"))
