"""The timer keeps to a budget, and shares stay right. Where a tick is cheap, it never pauses."""

import os
import re
import signal
import time
from pathlib import Path

import pytest
from harness import AMDMEM, amdmem, amdmem_json, run
from recorded import can_record, needs_perf, needs_two_cpus, record, samples, started

pytestmark = can_record

PERIOD = 250_000
# A second in early(), two in late(), and then a library is loaded for one more.
WORK = """
#include <time.h>
static double used(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}
#define WORK(name, seconds)                                                             \\
  volatile long name##_count;                                                           \\
  __attribute__((noinline)) void name(void) {                                           \\
    for (double end = used() + seconds; used() < end;)                                  \\
      for (int i = 0; i < 100000; ++i) __atomic_fetch_add(&name##_count, 1, __ATOMIC_RELAXED); \\
  }
#ifdef LIBRARY
WORK(loaded, 1)
#else
#include <dlfcn.h>
WORK(early, 1)
WORK(late, 2)
int main(int count, char** words) {
  early();
  if (count == 1) return 0;
  late();
  ((void (*)(void))dlsym(dlopen(words[1], RTLD_NOW), "loaded"))();
}
#endif
"""
SHARES = pytest.approx({"early": 25, "late": 50, "loaded": 25}, abs=6)

# Two threads keep apart for two seconds, and then fight for one.
LATE_FIGHT = """
#include <pthread.h>
#include <time.h>
_Alignas(64) _Atomic long apart[2][16], together[8];
static long seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec;
}
static void* work(void* id) {
  while (seconds() < 2) for (int i = 0; i < 100000; ++i) ++apart[(long)id][0];
  while (seconds() < 3) for (int i = 0; i < 10000; ++i) ++together[(long)id];
  return 0;
}
int main(void) {
  pthread_t other;
  pthread_create(&other, 0, work, (void*)1);
  work(0);
  pthread_join(other, 0);
}
"""


def build(output: Path, text: str, *flags: str) -> Path:
    source = output.with_suffix(".c")
    source.write_text(text)
    run("cc", "-O1", "-g", "-pthread", *flags, source, "-o", output, "-ldl")
    return output


@pytest.fixture(scope="module")
def phases(tmp_path_factory: pytest.TempPathFactory) -> tuple[Path, str]:
    """The recording, and what amdmem said."""
    folder = tmp_path_factory.mktemp("phases")
    library = build(folder / "library.so", WORK, "-DLIBRARY", "-shared", "-fPIC")
    out = folder / "perf.data"
    return out, record(out, "--", build(folder / "work", WORK), library).stderr


def seconds_in(path: Path) -> float:
    skipped = (int.from_bytes(sample.raw[4:8], "little") for sample in samples(path))
    return (sum(sample.period for sample in samples(path)) + sum(skipped) * PERIOD) / 1e9


def shares_in(table: str) -> dict[str, float]:
    rows = re.findall(r"^ +([\d.]+)% .*\[\.\] (early|late|loaded)\b", table, re.MULTILINE)
    # The first rows are those of the first event.
    return {name: float(share) for share, name in reversed(rows)}


def test_the_closing_line_says_whether_the_timer_paused(phases: tuple[Path, str]) -> None:
    out, said = phases
    taken = samples(out)
    assert all(sample.period == PERIOD * max(sample.ticks, 1) for sample in taken)
    assert all(sample.period == PERIOD for sample in taken[:100])
    paused = any(sample.period > PERIOD for sample in taken)
    assert paused == bool(re.search(r"the timer costs \d+% here, so after [\d.]+ s it ran", said))
    assert "warning" not in said


def test_every_view_goes_by_time_and_not_by_samples(phases: tuple[Path, str]) -> None:
    out = phases[0]
    assert shares_in(amdmem("report", "-i", out, "--stdio", "-s", "sym").stdout) == SHARES
    functions = amdmem_json("annotate", "-i", out)["functions"]
    assert {one["symbol"]: one["percent"] for one in functions[:3]} == SHARES
    rows = amdmem_json("advise", "-i", out)["account"]["rows"][:3]
    memory = sum(row["percent"] for row in rows)
    assert {row["functions"][0]: 100 * row["percent"] / memory for row in rows} == SHARES
    folded = amdmem("export", "-i", out, "--format", "folded").stdout
    counts = {name: int(n) for name, n in re.findall(r";(early|late|loaded) (\d+)", folded)}
    assert {name: 100 * n / sum(counts.values()) for name, n in counts.items()} == SHARES


def test_periods_add_up_to_the_cpu_time(phases: tuple[Path, str]) -> None:
    assert seconds_in(phases[0]) == pytest.approx(4, rel=0.15)


def test_time_in_which_all_was_stopped_counts_for_nothing(
    phases: tuple[Path, str], out: Path
) -> None:
    program = [phases[0].with_name(name) for name in ("work", "library.so")]
    with started(AMDMEM, "record", "--source=software", "-o", out, *program) as recorder:
        for _ in range(2):
            time.sleep(1.5)
            os.killpg(recorder.pid, signal.SIGSTOP)
            time.sleep(1.5)
            os.killpg(recorder.pid, signal.SIGCONT)
        assert recorder.wait() == 0
    assert seconds_in(out) == pytest.approx(4, rel=0.2)


def test_what_a_sample_stands_for_is_no_latency(phases: tuple[Path, str]) -> None:
    out = phases[0]
    assert "do not have it" in amdmem("script", "-i", out, "-F", "weight", status=1).stderr
    rows = amdmem_json("report", "-i", out, "-s", "local_weight")["events"][0]["rows"]
    assert [row["keys"]["local_weight"] for row in rows] == ["N/A"]


@needs_perf
@pytest.mark.parametrize("reader", ["report", "mem report"])
def test_perf_gets_the_same_shares(phases: tuple[Path, str], reader: str) -> None:
    table = run("perf", *reader.split(), "--stdio", "--sort=sym", "-i", phases[0]).stdout
    assert shares_in(table) == SHARES


@pytest.mark.parametrize("rate", ["-F4000", "-c250000", "-emem-ldst/freq=4000/"])
def test_a_rate_that_is_given_is_obeyed(out: Path, rate: str) -> None:
    said = record(out, rate, "--", build(out.with_name("work"), WORK)).stderr
    assert "the timer costs" not in said
    assert {sample.period for sample in samples(out)} == {PERIOD}


@needs_two_cpus
def test_a_late_fight_gets_its_share(out: Path) -> None:
    record(out, "--", build(out.with_name("fight"), LATE_FIGHT))
    (finding,) = amdmem_json("c2c", "-i", out)["findings"]
    assert (finding["verdict"], finding["object"]) == ("false-sharing", "together")
    assert finding["cost_percent"] == pytest.approx(33, abs=8)
