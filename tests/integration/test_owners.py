"""Whose data a finding is about, and the right name for the program's own."""

import json
import os
import platform
import shutil
from pathlib import Path
from typing import Any

import pytest
from harness import ROOT, amdmem, run

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or len(os.sched_getaffinity(0)) < 2,
    reason="needs the x86 software source and two CPUs",
)

SUITE = ROOT / "tests" / "suite"
Finding = dict[str, Any]


def worst_in(directory: Path, body: str, *flags: str, compiler: str = "g++") -> Finding:
    """`body` follows the suite's header, from line 2 of app.cpp."""
    (directory / "app.cpp").write_text('#include "suite.h"\n' + body)
    common = ("-std=c++20", "-O2", "-g", "-pthread", f"-I{SUITE}")
    run(compiler, *common, *flags, "app.cpp", "-o", "app", cwd=directory)
    return worst_of(directory, "./app")


def worst_of(directory: Path, *command: object) -> Finding:
    done = amdmem("c2c", "--json", "--source=software", "--", *command, cwd=directory)
    worst: Finding = json.loads(done.stdout)["findings"][0]
    return worst


def test_a_fight_in_the_c_library_leads_with_the_users_call(tmp_path: Path) -> None:
    found = worst_in(
        tmp_path,
        """#include <cstdlib>
        [[gnu::noinline]] void roll() { FOR_A_WHILE srand48(lrand48() + i); }
        int main() { run_pair(roll, roll); }""",
    )
    assert (found["owner"], found["source"], found["patch"]) == ("library", "app.cpp:3", None)
    assert found["summary"].startswith("`roll` calls `lrand48` at app.cpp:3")
    assert "drand48_r" in found["advice"]
    amdmem("c2c", "--fail-on", "false-sharing", cwd=tmp_path)
    amdmem("c2c", "--fail-on", "contention", status=3, cwd=tmp_path)


def test_a_mutex_of_the_programs_is_the_programs(tmp_path: Path) -> None:
    body = (SUITE / "mutex_and_its_data.cpp").read_text()
    assert worst_in(tmp_path, body)["owner"] == "program"


def test_coverage_counters_are_the_compilers(tmp_path: Path) -> None:
    found = worst_in(
        tmp_path,
        """[[gnu::noinline]] long step(long n) { return n % 3 != 0 ? n * 5 : n / 3; }
        int main() { run_both([](int) { volatile long n = 1; FOR_A_WHILE n = step(n + i); }); }""",
        "--coverage",
        "-fprofile-update=atomic",
    )
    assert found["owner"] == "compiler" and "--coverage" in found["advice"]


def test_a_slot_of_the_linkers_is_named_by_its_function(tmp_path: Path) -> None:
    # The script puts the counter straight after the slots, as a linker may by chance.
    (tmp_path / "beside.ld").write_text(
        "SECTIONS { .beside : { *(.data.beside) } } INSERT AFTER .got.plt;"
    )
    (tmp_path / "app.c").write_text(
        """#include "twin.h"
        #include <ctype.h>
        __attribute__((section(".data.beside"))) atomic_int served = 1;
        static void work(long id) {
          if (id == 0) REPEAT(20000000) ++served; else REPEAT(40000000) (toupper)(i & 63);
        }
        int main(void) { run_both(); }"""
    )
    include = f"-I{ROOT / 'bench' / 'savings'}"
    build = ("gcc", "-O2", "-g", "-fno-builtin", "-D__NO_CTYPE", "-pthread", include, "app.c")
    run(*build, "-Wl,-z,lazy,-T,beside.ld", "-o", "app", cwd=tmp_path)
    slots = run("readelf", "-rW", tmp_path / "app").stdout.splitlines()
    (slot,) = (int(line.split()[0], 16) for line in slots if " toupper" in line)
    names = run("nm", tmp_path / "app").stdout.splitlines()
    (counter,) = (int(line.split()[0], 16) for line in names if line.endswith(" served"))
    if slot // 64 != counter // 64:
        pytest.skip("this linker keeps the slot on another line")
    found = worst_of(tmp_path, "./app")
    assert found["owner"] == "program" and "`toupper@got`" in found["summary"]
    assert found["advice"] == "Add `_Alignas(64)` to `served`."


def test_halves_reached_through_this_are_named_by_their_holder(tmp_path: Path) -> None:
    found = worst_in(
        tmp_path,
        """struct In { std::atomic<long> got; [[gnu::noipa]] void take() { ++got; } };
        struct Out { std::atomic<long> put; [[gnu::noipa]] void give() { ++put; } };
        struct alignas(64) Pipe { In in; Out out; };
        [[gnu::noipa]] void drain(Pipe* pipe) { FOR_A_WHILE pipe->in.take(); }
        [[gnu::noipa]] void fill(Pipe* pipe) { FOR_A_WHILE pipe->out.give(); }
        int main() {
          auto* pipe = new Pipe;
          run_pair([=] { drain(pipe); }, [=] { fill(pipe); });
        }""",
    )
    assert found["summary"].startswith("`Pipe::in` and `Pipe::out` share")


def test_captured_locals_have_their_names(tmp_path: Path) -> None:
    found = worst_in(
        tmp_path,
        """int main() {
          alignas(8) std::atomic<short> wins{0};
          std::atomic<short> losses{0};
          std::thread one([&] { pin(0); for (int i = 0; i < 20000000; ++i) ++wins; });
          std::thread other([&] { pin(1); for (int i = 0; i < 20000000; ++i) ++losses; });
          one.join();
          other.join();
        }""",
    )
    assert "`wins`" in found["summary"] and "`losses`" in found["summary"]


def test_the_threads_number_as_last_index_is_no_matter_of_schedule(tmp_path: Path) -> None:
    found = worst_in(
        tmp_path,
        """alignas(64) volatile long tallies[128][2];
        int main() {
          run_both([](int id) { FOR_A_WHILE tallies[i % 128][id] = tallies[i % 128][id] + 1; });
        }""",
    )
    assert "Swap the indices" in found["advice"]


def test_a_shared_file_is_named_with_both_processes(tmp_path: Path) -> None:
    found = worst_in(
        tmp_path,
        """#include <fcntl.h>
        #include <sys/mman.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int main() {
          const int file = open("scores.bin", O_RDWR | O_CREAT, 0600), id = fork() == 0;
          if (ftruncate(file, 4096) != 0) return 1;
          void* memory = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
          pin(id);
          FOR_A_WHILE ++static_cast<std::atomic<long>*>(memory)[id];
          wait(nullptr);
        }""",
    )
    assert found["summary"].count("(app)") == 2
    assert "scores.bin" in amdmem("c2c", "--stdio", cwd=tmp_path).stdout


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("go"), reason="needs go")
def test_a_go_channel_is_the_runtimes_and_shows_the_users_send(tmp_path: Path) -> None:
    (tmp_path / "relay.go").write_text(
        """package main
        func feed(out chan int32) { for i := int32(0); i < 6000000; i++ { out <- i }; close(out) }
        func main() { queue := make(chan int32, 8192); go feed(queue); for range queue {} }"""
    )
    run("go", "build", "relay.go", cwd=tmp_path, env={"GOCACHE": str(tmp_path / "cache")})
    found = worst_of(tmp_path, "./relay")
    assert found["owner"] == "runtime" and "channel" in found["summary"]
    assert "`main.feed` calls" in found["summary"] and "relay.go:2" in found["summary"]
