from pathlib import Path

import pytest


@pytest.fixture
def out(tmp_path: Path) -> Path:
    """Where a test records to."""
    return tmp_path / "perf.data"
