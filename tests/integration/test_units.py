"""Runs each layer's Catch2 cases, so that one command counts every test."""

import pytest
from harness import BUILD, ROOT, run

LAYERS = sorted({path.parent.name for path in (ROOT / "tests" / "unit").glob("*/*.cpp")})


@pytest.mark.threaded
@pytest.mark.parametrize("layer", LAYERS)
def test_layer(layer: str) -> None:
    result = run(BUILD / "tests" / f"test_{layer}", status=None, timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "All tests passed" in result.stdout
