"""The manual's table of perf's options says what amdmem really accepts."""

import re

import pytest
from harness import ROOT, amdmem

TABLE = (ROOT / "docs" / "perf-compatibility.md").read_text()
ROWS = re.findall(r"^\| `(\w+ \w+)` \| (.*?) \| (same|different|absent) \|", TABLE, re.MULTILINE)


@pytest.mark.parametrize("command", ["mem record", "mem report", "c2c record", "c2c report"])
def test_options_are_accepted_or_refused_as_listed(command: str) -> None:
    listed = {
        option: status == "absent"
        for name, options, status in ROWS
        for option in re.findall(r"`(-[-\w]+)`", options)
        if name == command
    }

    def is_refused(option: str) -> bool:
        # The first --help is the option's value, if it takes one.
        result = amdmem(*command.split(), option, "--help", "--help", status=None)
        return f"has no option {option}" in result.stderr

    assert {option: is_refused(option) for option in listed} == listed != {}
