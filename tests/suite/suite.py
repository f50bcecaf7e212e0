"""The verdict suite's programs: their known answers, and how to build and judge them."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
Report = dict[str, Any]


@dataclass(frozen=True)
class Program:
    source: Path
    verdict: str
    names: tuple[str, ...]
    record_options: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.source.stem

    def build(self, directory: Path, compiler: str, *flags: str) -> Path:
        binary = directory / "".join([self.name, "-", compiler, *flags])
        launcher = ["ccache"] if shutil.which("ccache") else []
        common = [compiler, "-std=c++20", "-g", "-pthread", *flags]
        subprocess.run(
            [*launcher, *common, f"-I{HERE}", "-c", self.source, "-o", f"{binary}.o"], check=True
        )
        subprocess.run([*common, f"{binary}.o", "-o", binary], check=True)
        return binary

    def profile(self, amdmem: Path, binary: Path) -> Report:
        options = ["--json", "--source=software", "-o", f"{binary}.data", *self.record_options]
        done = subprocess.run(
            [amdmem, "c2c", *options, "--", binary], capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise RuntimeError(done.stderr)
        report: Report = json.loads(done.stdout)
        return report


def read_program(source: Path) -> Program:
    header = dict(re.findall(r"^// (verdict|names|record): (.*)$", source.read_text(), re.M))
    names, options = (tuple(header.get(key, "").split()) for key in ("names", "record"))
    return Program(source, header["verdict"], names, options)


def programs() -> list[Program]:
    return [read_program(source) for source in sorted(HERE.glob("*.cpp"))]


def worst_verdict(report: Report) -> str:
    return str(report["findings"][0]["verdict"]) if report["findings"] else "none"
