import os
from pathlib import Path

import pytest


@pytest.fixture
def out(tmp_path: Path) -> Path:
    """Where a test records to."""
    return tmp_path / "perf.data"


@pytest.fixture(autouse=True, scope="session")
def own_build_id_cache(tmp_path_factory: pytest.TempPathFactory) -> None:
    """Keeps the tests' binaries out of the user's cache."""
    os.environ["PERF_BUILDID_DIR"] = str(tmp_path_factory.mktemp("build-ids"))
