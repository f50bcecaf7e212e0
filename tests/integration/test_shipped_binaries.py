"""Names from binaries as they are shipped, and never a wrong one."""

import gzip
import os
import platform
import re
import shutil
import struct
import subprocess
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pytest
import synthetic as s
from harness import AMDMEM, ROOT, Result, amdmem, amdmem_json, run

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="lists x86 code")

BASE = 0x555500000000
LEDGER = ROOT / "tests" / "programs" / "ledger.cpp"
Build = Callable[..., s.Program]


@pytest.fixture
def build(tmp_path: Path) -> Build:
    """Links `program` from the ledger, or from C source text, with more files and flags."""

    def make(*flags: object, source: str | None = None, compiler: str = "cc") -> s.Program:
        if source is not None:
            (tmp_path / "main.c").write_text(source)
        main = LEDGER if source is None else "main.c"
        options = ["-O1", "-g", "-Wl,--build-id", *flags]
        run(compiler, *options, main, "-o", "program", cwd=tmp_path)
        return s.read_program(tmp_path / "program")

    return make


def sampled(program: s.Program, *functions: str, data: str = "", base: int = BASE) -> Path:
    """A recording with a sample at the start of each function."""
    recording = s.ledger_process(program, base)
    for function in functions or ["credit"]:
        address = base + program.symbols[data] if data else s.HEAP
        recording.sample(base + program.symbols[function], address)
    return recording.write(program.path.with_name("perf.data"))


def names(path: Path) -> Result:
    return amdmem("report", "-i", path, "-s", "symbol,symbol_daddr,srcline,type", timeout=20)


def instructions(path: Path, *options: object) -> list[dict[str, str]]:
    functions = amdmem_json("annotate", "-i", path, *options)["functions"]
    return [step for function in functions for step in function["instructions"]]


def test_split_dwarf_moved_missing_or_a_fifo(build: Build, tmp_path: Path) -> None:
    program = build("-gsplit-dwarf", f"-fdebug-prefix-map={tmp_path}=/gone")
    path = sampled(program, data="accounts")
    assert "Account" in names(path).stdout
    (dwo,) = tmp_path.glob("*.dwo")
    for spoil in (os.unlink, os.mkfifo):
        spoil(dwo)
        result = names(path)
        assert "ledger.cpp:" in result.stdout and "Account" not in result.stdout
        assert f"{dwo.name} is missing" in result.stderr


@pytest.mark.parametrize(
    ("compiler", "version", "packer"), [("cc", 4, "dwp"), ("clang", 5, "llvm-dwp")]
)
def test_a_package_of_several_units(
    build: Build, tmp_path: Path, compiler: str, version: int, packer: str
) -> None:
    if not shutil.which(compiler) or not shutil.which(packer):
        pytest.skip(f"needs {compiler} and {packer}")
    flags = ["-gsplit-dwarf", f"-gdwarf-{version}"]
    for name in ("First", "Second"):
        text = f"struct {name} {{ long in_{name}; }} the_{name};"
        (tmp_path / f"{name}.c").write_text(text)
        run(compiler, "-g", *flags, "-c", tmp_path / f"{name}.c", "-o", tmp_path / f"{name}.o")
    program = build("First.o", "Second.o", source="int main() {}", compiler=compiler)
    run(packer, "First.dwo", "Second.dwo", "-o", "program.dwp", cwd=tmp_path)
    for dwo in tmp_path.glob("*.dwo"):
        dwo.unlink()
    for name in ("First", "Second"):
        path = sampled(program, "main", data=f"the_{name}")
        assert f"{name} +0x0 (in_{name})" in amdmem("report", "-i", path, "-s", "typeoff").stdout


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("objcopy --compress-debug-sections=zstd program", "zstd"),
        ("cp program twin && dwz --dwarf-5 -m common program twin", "supplementary"),
    ],
)
def test_unreadable_dwarf_is_blamed_on_its_form(build: Build, command: str, cause: str) -> None:
    program = build()
    run("sh", "-c", command, cwd=program.path.parent)
    result = names(sampled(program, data="accounts"))
    assert ("Account" in result.stdout) != (cause in result.stderr)
    assert "with -g" not in result.stderr


def test_mini_debug_info(build: Build, tmp_path: Path) -> None:
    program = build()
    script = """objcopy --strip-debug program mini && xz mini && strip program &&
        objcopy --add-section .gnu_debugdata=mini.xz program"""
    run("sh", "-c", script, cwd=tmp_path)
    result = names(sampled(program, data="accounts"))
    assert "credit" in result.stdout and "accounts+0x0" in result.stdout
    assert "is stripped" not in result.stderr


@pytest.mark.parametrize("hash_style", ["gnu", "sysv"])
def test_without_section_headers(build: Build, hash_style: str) -> None:
    program = build("-rdynamic", f"-Wl,--hash-style={hash_style}")
    image = bytearray(program.path.read_bytes())
    image[0x28:0x30], image[0x3C:0x40] = bytes(8), bytes(4)  # e_shoff, e_shnum and e_shstrndx
    program.path.write_bytes(image)
    functions = ("credit", "debit", "transfer", "main")
    text = names(sampled(program, *functions, data="accounts")).stdout
    assert all(f"[.] {name} " in text for name in (*functions, "accounts+0x0"))


def test_a_static_programs_indirect_functions(build: Build) -> None:
    source = (
        "#include <string.h>\nint main(int n, char **v) { return strlen(*v) + strcmp(*v, v[n]); }"
    )
    path = sampled(build("-static", "-fno-builtin", source=source), "main", base=0)
    calls = [step["text"] for step in instructions(path, "main") if "call" in step["text"]]
    assert [call.split()[-1] for call in calls] == ["<strlen@plt>", "<strcmp@plt>"]


def test_lines_of_discarded_code_are_not_used(build: Build) -> None:
    unused = "volatile long n;\nvoid unused(void) {\n" + "n++;\n" * 600 + "}\n"
    source = unused + "int main() {\n  n = 1;\n  n = 2;\n}\n"
    program = build("-fPIE", "-pie", "-ffunction-sections", "-Wl,--gc-sections", source=source)
    lines = [step["source"] for step in instructions(sampled(program, "main"), "main")]
    assert lines == [f"main.c:{line}" for line in (605, 606, 607, 607)]


@pytest.mark.skipif(not shutil.which("ld.lld"), reason="needs lld")
def test_folded_functions_have_every_name_and_no_type(build: Build) -> None:
    source = """struct Cat { long lives; }; struct Dog { long bones; };
        __attribute__((noipa)) void feed_cat(struct Cat *cat) { cat->lives++; }
        __attribute__((noipa)) void feed_dog(struct Dog *dog) { dog->bones++; }
        int main(int n, char **v) { feed_cat((void *)v); feed_dog((void *)v); }"""
    apart = sampled(build(source=source), "feed_dog")
    assert "Dog" in names(apart).stdout
    flags = ["-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all"]
    path = sampled(build(*flags, source=source), "feed_dog")
    result = names(path)
    assert not re.search("Cat|Dog", result.stdout) and "share their code" in result.stderr
    (function,) = amdmem_json("annotate", "-i", path, "feed_dog")["functions"]
    assert sorted(function["symbol"].split(" or ")) == ["feed_cat", "feed_dog"]


def test_an_address_reused_after_dlclose(build: Build, tmp_path: Path) -> None:
    recording = s.Recording()
    for name in ("first", "second"):
        source = f"long {name}_pair[2] = {{1, 1}}; void {name}_run(void) {{}}"
        built = build("-shared", "-fPIC", source=source)
        plugin = replace(built, path=built.path.rename(tmp_path / f"{name}.so"))
        loaded = len(recording.records)
        recording.load(100, plugin, BASE)
        for index, record in enumerate(recording.records[loaded:], loaded):
            recording.records[index] = (
                record[:-24] + struct.pack("Q", recording.time + 1) + record[-16:]
            )
        code, pair = (BASE + plugin.symbols[f"{name}_{part}"] for part in ("run", "pair"))
        for number in range(1000):
            source_of_data, thread = (s.STORE, s.REMOTE_HITM)[number // 2 % 2], number % 2
            recording.sample(
                code, pair + 8 * thread, source_of_data, 99, tid=100 + thread, cpu=thread
            )
    lines = amdmem_json("c2c", "-i", recording.write(tmp_path / "perf.data"))["cachelines"]
    assert len({line["address"] for line in lines}) == 1
    users = {
        (line["object"], code["symbol"])
        for line in lines
        for offset in line["offsets"]
        for code in offset["code"]
    }
    assert users == {("first_pair", "first_run"), ("second_pair", "second_run")}


def test_stripped_code_is_listed_at_the_reports_address(build: Build) -> None:
    program = build("-no-pie")
    run("strip", program.path)
    path = sampled(program, base=0)
    address = re.findall(r"\[\.\] (0x\w+)", amdmem("report", "-i", path, "-s", "symbol").stdout)[0]
    first = instructions(path, address)[0]
    assert (int(first["address"], 16), first["samples"]) == (int(address, 16), 1)


def test_sources_that_have_moved(build: Build) -> None:
    path = sampled(build(f"-ffile-prefix-map={ROOT}=/builder/job"))
    assert ".credits + 1" not in amdmem("annotate", "-i", path).stdout
    found = amdmem("annotate", "-i", path, "--prefix", ROOT, "--prefix-strip", 2)
    assert ".credits + 1" in found.stdout
    assert "--prefix" in amdmem("annotate", "-i", path, "--prefix-strip", 2, status=2).stderr


def test_inlined_functions_appear_by_name(build: Build) -> None:
    source = """volatile long n;
        static inline void inner(void) { n = 1; }
        static inline void middle(void) { inner(); n = 2; }
        int main() { middle(); }"""
    program = build(source=source)
    recording = s.ledger_process(program, BASE, s.MEMORY | s.CALLCHAIN)
    recording.sample(BASE + program.symbols["main"])
    path = recording.write(program.path.with_name("perf.data"))
    text = amdmem("report", "-i", path, "-s", "symbol", "--inline", "-g", "folded").stdout
    assert re.search(r"\[\.\] inner \(inlined\) +\[\.\] main", text)
    assert "inner (inlined);middle (inlined);main" in text
    assert [step["inlined"] for step in instructions(path, "inner")][:3] == [
        "inner",
        "middle",
        None,
    ]
    assert "main.c:2 in inner (inlined)" in amdmem("annotate", "-i", path).stdout


def test_pprof_maps_the_program_first(build: Build, tmp_path: Path) -> None:
    program, recording = build(), s.Recording()
    recording.mmap(99, 0x1000, 4096, "/lib/libearlier.so", prot=5, inode=1)
    recording.load(100, program, BASE)
    recording.mmap(100, 0x1000, 4096, "/lib/libearlier.so", prot=5, inode=1)
    recording.sample(0x1000)
    profile = tmp_path / "profile.pb.gz"
    amdmem("export", "-i", recording.write(tmp_path / "perf.data"), "-o", profile)
    # Each mapping's path enters the string table as the mapping is written.
    plain = gzip.decompress(profile.read_bytes())
    assert plain.index(bytes(program.path)) < plain.index(b"/lib/libearlier.so")


def test_a_binary_overwritten_while_it_is_read(build: Build, tmp_path: Path) -> None:
    program = build()
    recording = s.busy_ledger(program, BASE, 10_000)
    # Long after the first lines are out, this asks for a name that is no longer in the file.
    recording.sample(BASE + program.symbols["main"], time=10**10)
    path = recording.write(tmp_path / "perf.data")
    command = [AMDMEM, "script", "-i", path, "--jobs", "1", "-F", "+srcline"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as reader:
        assert reader.stdout is not None and reader.stdout.read(1)  # and then it waits for us
        program.path.write_bytes(b"")
        errors = reader.communicate(timeout=20)[1]
    assert reader.returncode == 1 and b"program was overwritten" in errors


def test_merged_recordings_share_their_binary(build: Build, tmp_path: Path) -> None:
    source = "".join(f"struct t{n} {{ long a, b; }} v{n};\n" for n in range(5000)) + "int main() {}"
    path = sampled(build(source=source), "main", data="v7")

    def peak_kilobytes(copies: int) -> int:
        command = [AMDMEM, "report", "-s", "type", *["-i", path] * copies]
        result = run("sh", "-c", 'ulimit -Sn 64; exec /usr/bin/time -f %M "$@"', "sh", *command)
        assert re.search(rf"100.00% +{copies} +t7", result.stdout)
        return int(result.stderr.split()[-1])

    assert (peak_kilobytes(101) - peak_kilobytes(1)) / 100 < 400
