"""amdmem works once installed, with its sources and its build tree gone.

These test what is committed. Both builds are in a directory just below the sources, so that
ccache, where it is installed, can share objects between them.
"""

import json
import os
import shutil
from pathlib import Path

import pytest
from harness import ROOT, run

pytestmark = pytest.mark.full
HOUR = 3600

PROGRAM = """
#include <atomic>
#include <chrono>
#include <pthread.h>
#include <thread>

struct Stats { std::atomic<long> hits, misses; };
std::atomic<bool> stop;

void count(std::atomic<long>* counter, int rank) {
  cpu_set_t allowed, chosen;
  sched_getaffinity(0, sizeof allowed, &allowed);
  CPU_ZERO(&chosen);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu)
    if (CPU_ISSET(cpu, &allowed) && rank-- == 0) CPU_SET(cpu, &chosen);
  sched_setaffinity(0, sizeof chosen, &chosen);
  while (!stop) ++*counter;
}

int main() {
  Stats* stats = new Stats();
  std::thread a(count, &stats->hits, 0), b(count, &stats->misses, 1);
  std::this_thread::sleep_for(std::chrono::seconds(2));
  stop = true;
  a.join();
  b.join();
}
"""


@pytest.fixture
def clone(tmp_path: Path) -> Path:
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    run("git", "clone", "-q", f"file://{ROOT}", tmp_path / "source")
    return tmp_path / "source"


def cached(source: Path) -> dict[str, str]:
    return {"CCACHE_BASEDIR": str(source), "CCACHE_NOHASHDIR": "1"}


def check_installation(prefix: Path, directory: Path) -> None:
    env = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "MANPATH": f"{prefix}/share/man"}
    assert run("amdmem", "--version", env=env).stdout.startswith("amdmem ")
    assert "false sharing" in " ".join(run("man", "amdmem-c2c", env=env).stdout.lower().split())
    script = f"""source {prefix}/share/bash-completion/completions/amdmem
        COMP_WORDS=(amdmem c2c --hea) COMP_CWORD=2; _amdmem; echo "${{COMPREPLY[@]}}" """
    assert "--heap" in run("bash", "-c", script).stdout.split()
    assert list(prefix.glob("share/zsh/*/_amdmem"))
    assert (prefix / "share/fish/vendor_completions.d/amdmem.fish").exists()

    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("false sharing takes two CPUs")
    (directory / "prog.cpp").write_text(PROGRAM)
    run("c++", "-O2", "-g", "-pthread", "prog.cpp", "-o", "prog", cwd=directory)
    output = run("amdmem", "c2c", "--heap", "--json", "--", "./prog", env=env, cwd=directory).stdout
    line = json.loads(output)["cachelines"][0]
    assert (line["verdict"], line["type"]) == ("false-sharing", "Stats")
    assert line["allocated_at"].startswith("prog.cpp:")


def test_a_clone_installs_under_any_prefix(clone: Path, tmp_path: Path) -> None:
    prefix = tmp_path / "my-prefix"
    run("meson", "setup", "build", f"--prefix={prefix}", cwd=clone, env=cached(clone))
    run("meson", "install", "-C", "build", cwd=clone, env=cached(clone), timeout=HOUR)
    shutil.rmtree(clone)
    check_installation(prefix, tmp_path)


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs dpkg-dev")
def test_the_tarball_builds_a_debian_package(clone: Path, tmp_path: Path) -> None:
    run("meson", "setup", "build", cwd=clone)
    run("meson", "dist", "-C", "build", "--no-tests", "--formats=gztar", cwd=clone)
    (source := tmp_path / "unpacked").mkdir()
    tarball = next((clone / "build" / "meson-dist").glob("amdmem-*.tar.gz"))
    run("tar", "xf", tarball, "--strip-components=1", cwd=source)
    built = run(source / "scripts" / "build-deb", tmp_path, env=cached(source), timeout=HOUR)
    package = built.stdout.splitlines()[-1]
    for directory in (clone, source):
        shutil.rmtree(directory)
    assert "libdw1" in run("dpkg-deb", "--field", package, "Depends").stdout
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    notices = (tmp_path / "root/usr/share/doc/amdmem/copyright").read_text()
    for part in ("libabsl", "libcli11", "libfmt", "libiberty", "nlohmann-json3"):
        assert f"amdmem contains parts of {part}" in notices
    assert "libiberty" in run("dpkg-deb", "--field", package, "Built-Using").stdout
    check_installation(tmp_path / "root" / "usr", tmp_path)
