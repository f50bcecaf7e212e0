"""Where the programs under test are, and how to run them."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("AMDMEM_BUILD", ROOT / "build")).resolve()
AMDMEM = BUILD / "amdmem"
# Real recordings kept beside the checkout; the tests that use them skip without it.
CORPUS = Path(os.environ.get("AMDMEM_CORPUS", ROOT.parent / "shared" / "corpus"))
# The build has sanitizers: it is slow, and cannot run under a cap on address space.
SANITIZED = "AMDMEM_SANITIZED" in os.environ

Result = subprocess.CompletedProcess[str]


def run(
    *command: object,
    status: int | None = 0,
    env: dict[str, str] | None = None,
    cwd: Path | None = None,
    timeout: float = 120,
) -> Result:
    """Runs a command, with `env` added, and checks its exit status unless `status` is None."""
    result = subprocess.run(
        [str(word) for word in command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="backslashreplace",
        env=os.environ | (env or {}),
        cwd=cwd,
        timeout=timeout,
    )
    assert status in (None, result.returncode), f"{command}: {result.returncode}\n{result.stderr}"
    return result


def amdmem(*arguments: object, **options: Any) -> Result:  # noqa: ANN401
    return run(AMDMEM, *arguments, **options)


def amdmem_json(*arguments: object, **options: Any) -> dict[str, Any]:  # noqa: ANN401
    parsed: dict[str, Any] = json.loads(amdmem(*arguments, "--json", **options).stdout)
    return parsed


def sampled_symbols(path: Path, *options: object) -> list[str]:
    """By weight, lightest first."""
    rows = amdmem_json("report", "-i", path, "-s", "symbol", *options)["events"][0]["rows"]
    return [row["keys"]["symbol"][4:] for row in reversed(rows)]
