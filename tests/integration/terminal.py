"""A real terminal, by way of a private tmux server."""

import shutil
import time
from pathlib import Path

import pytest
from harness import run


class Terminal:
    def __init__(self, directory: Path, command: str, env: dict[str, str] | None = None) -> None:
        if not shutil.which("tmux"):
            pytest.skip("needs tmux")
        self.directory = directory
        start = ["-f", "/dev/null", "-u", "new-session", "-d", "-x", "120", "-y", "40", command]
        self.tmux(*start, env={"HOME": str(directory), "LC_ALL": "C.UTF-8"} | (env or {}))

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.tmux("kill-server")

    def tmux(self, *words: str, env: dict[str, str] | None = None) -> str:
        # A relative path, since a socket's may not be long.
        return run("tmux", "-S", "./tmux.socket", *words, cwd=self.directory, env=env).stdout

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-l", "--", text)

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", *keys)

    def expect(self, *texts: str, absent: str | None = None) -> str:
        """Waits for the screen to show every one of `texts`, and returns it."""
        deadline = time.monotonic() + 30
        while True:
            screen = self.tmux("capture-pane", "-p")
            if all(text in screen for text in texts) and (absent is None or absent not in screen):
                return screen
            assert time.monotonic() < deadline, f"no {texts}, or still {absent!r}, in:\n{screen}"
            time.sleep(0.03)
