"""--patch keeps a program's meaning, or says why it gives nothing. The samples are made up."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import AMDMEM, Result, amdmem, amdmem_json, run
from synthetic import LOCAL_HITM, STORE, Recording, read_program

BASE = 0x555500000000
GAP = "long long : 64, : 64"
HEADERS = "#include <stddef.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
PAIR = "struct pair {\n  long a;\n  long b;\n};\nstruct pair hot ON_A_LINE;\n"
FOUR = "struct four {\n  long a;\n  long b;\n  long c;\n  long d;\n};\n"
SLOTS = "struct slot {\n  long n;\n};\nstruct slot hot[4] ON_A_LINE;\n"
C, CPP, CPP14 = "gcc -std=c11 -pedantic", "g++ -std=c++17", "g++ -std=c++14"


@dataclass(frozen=True)
class Case:
    compiler: str
    declarations: str
    body: str
    expected: str  # in the patched source, or in the refusal
    offsets: tuple[int, ...] = (0, 8)  # in `hot`; two threads take turns along them


PATCHED = {
    "several declarators": Case(
        C,
        'struct s { char *p, a, b, *q; };\nstruct s hot ON_A_LINE = {"x", 1, 2, "y"};\n',
        'printf("%s %d %d %s", hot.p, hot.a, hot.b, hot.q);',
        "char *p, a; _Alignas(64) char b; char *q;",
        (8, 9),
    ),
    "declarators of a nameless struct": Case(
        C,
        "struct s { struct { long n; } a, b; } hot ON_A_LINE = {{1}, {2}};\n",
        'printf("%ld", hot.b.n);',
        "a, b __attribute__((aligned(64)));",
    ),
    "members regrouped": Case(
        C,
        FOUR + "_Alignas(64) struct four hot;\n",
        'hot.b = 2; printf("%ld %ld", hot.b, hot.c);',
        "  long a;\n  long c;\n  _Alignas(64) long b;\n  long d;\n",
        (0, 8, 16, 24),
    ),
    "positional initializer": Case(
        C,
        FOUR + "struct four hot ON_A_LINE = {1, 2, 3, 4};\n",
        'printf("%ld %ld", hot.b, hot.c);',
        "_Alignas(64) long b;\n  _Alignas(64) long c;\n  _Alignas(64) long d;\n",
        (0, 8, 16, 24),
    ),
    "bit fields": Case(
        C,
        "struct s { unsigned a : 8, : 0, b : 8; };\nstruct s hot ON_A_LINE = {1, 2};\n",
        'printf("%d %d", hot.a, hot.b);',
        GAP,
        (0, 4),
    ),
    "malloc of a holder": Case(
        C,
        PAIR + "typedef struct { int id; struct pair pair; } holder;\n",
        'holder *h = malloc(sizeof *h); h->pair.b = 1; printf("%ld", h->pair.b); free(h);',
        "aligned_alloc(64, (sizeof *h + 63) / 64 * 64)",
    ),
    "calloc": Case(
        C,
        SLOTS,
        'struct slot *s = calloc(3, sizeof(struct slot)); printf("%ld", s[2].n); free(s);',
        "calloc_lines(3, sizeof(struct slot))",
    ),
    "realloc": Case(
        C,
        SLOTS,
        'struct slot *s = realloc(0, 2 * sizeof *s); s[1].n = 1; printf("%ld", s[1].n); free(s);',
        GAP,
    ),
    "new before C++17": Case(
        CPP14, PAIR, 'pair *p = new pair{1, 2}; printf("%ld", p->b); delete p;', GAP
    ),
    "array of numbers": Case(
        CPP,
        "alignas(64) long hot[4] = {0};\n",
        'hot[1] = 2; hot[hot[1]]++; printf("%ld", hot[2]);',
        "hot[hot[1].value].value++",
    ),
    "rows": Case(
        C,
        "_Alignas(64) long hot[2][2];\n",
        'hot[1][0] = 2; printf("%ld", hot[1][0]);',
        "struct { _Alignas(64) long value[2]; } hot[2];",
        (0, 16),
    ),
    "private members of a template": Case(
        CPP,
        "template <class T> class Ends {\n  T a{1}, b{2};\n public:\n"
        "  T sum() { return a + b; }\n};\nEnds<long> hot ON_A_LINE;\n",
        'printf("%ld", hot.sum());',
        "  T a{1};\n  alignas(64) T b{2};\n",
    ),
}

REFUSED = {
    "packed": Case(C, "#pragma pack(push, 1)\n" + PAIR + "#pragma pack(pop)\n", "", "is packed"),
    "macro": Case(
        C,
        "#define COUNT(x) long x;\nstruct s {\n  COUNT(a)\n  COUNT(b)\n} hot ON_A_LINE;\n",
        "",
        "macro",
    ),
    "size asserted": Case(C, PAIR + '_Static_assert(sizeof hot == 16, "");\n', "", "depends on"),
    "written out": Case(C, PAIR, "fwrite(&hot, 16, 1, stdout);", "depends on"),
    "read as an array": Case(C, PAIR, "((long *)&hot)[1] = 1;", "depends on"),
    "fixed allocation": Case(C, PAIR, "struct pair *p = malloc(16); free(p);", "large enough"),
    "array passed on": Case(C, "_Alignas(64) long hot[4];\n", "memset(hot, 0, 32);", "not just"),
    "library type": Case(
        CPP, "#include <utility>\nstd::pair<long, long> hot ON_A_LINE;\n", "", "a library's"
    ),
    "interleaved": Case(
        C, "_Alignas(64) long hot[8];\n", "", "divide the work", tuple(range(0, 64, 8))
    ),
}


def build(case: Case, source: Path, *flags: str) -> Path:
    command = [*case.compiler.split(), "-g", "-Wall", "-Wextra", "-Werror", "-Wl,--build-id"]
    run(*command, "-DON_A_LINE=__attribute__((aligned(64)))", *flags, source, "-o", f"{source}.out")
    return Path(f"{source}.out")


def prepare(case: Case, directory: Path, name: str = "app", text: str = "") -> Path:
    """Builds the case, writes a perf.data beside it, and returns its source."""
    source = directory / f"{name}.{'cpp' if '++' in case.compiler else 'c'}"
    whole = text or f"{HEADERS}\n{case.declarations}\nint main(void) {{\n  {case.body}\n}}\n"
    source.write_bytes(whole.encode())
    program = read_program(build(case, source, "-fPIE", "-pie"))
    recording = Recording()
    recording.load(100, program, BASE)
    for tick in range(400):
        place = tick % len(case.offsets)
        recording.sample(
            addr=BASE + program.symbols["hot"] + case.offsets[place],
            source=STORE if tick // len(case.offsets) % 2 else LOCAL_HITM,
            weight=100,
            tid=101 + place % 2,
            cpu=place % 2,
        )
    recording.write(directory / "perf.data")
    return source


def ask(directory: Path) -> Result:
    return amdmem("c2c", "--patch", cwd=directory)


def apply(directory: Path, *tool: str) -> None:
    # As bytes, since carriage returns are part of it.
    run("sh", "-c", '"$0" c2c --patch >fix.diff', AMDMEM, cwd=directory)
    run(*(tool or ("patch", "-p1", "--binary", "--fuzz=0", "-i")), "fix.diff", cwd=directory)


@pytest.mark.parametrize("name", PATCHED)
def test_the_patched_program_does_the_same(name: str, tmp_path: Path) -> None:
    case = PATCHED[name]
    source = prepare(case, tmp_path)
    before = run(f"{source}.out").stdout
    apply(tmp_path)
    assert case.expected in source.read_text()
    checked = build(case, source, "-fsanitize=undefined", "-fno-sanitize-recover=all")
    assert run(checked, env={"MALLOC_PERTURB_": "90"}).stdout == before


@pytest.mark.parametrize("name", REFUSED)
def test_no_patch_where_none_is_safe(name: str, tmp_path: Path) -> None:
    prepare(REFUSED[name], tmp_path)
    result = ask(tmp_path)
    assert result.stdout == ""
    assert REFUSED[name].expected in result.stderr


@pytest.mark.parametrize("tool", [(), ("git", "apply")], ids=["patch", "git"])
def test_a_file_keeps_its_line_ends_and_its_mark(tool: tuple[str, ...], tmp_path: Path) -> None:
    text = "\ufeffstruct s {\r\n\tlong a, b;\r\n} hot ON_A_LINE;\r\nint main(void) {}"
    source = prepare(Case(C, "", "", ""), tmp_path, "my app", text)
    apply(tmp_path, *tool)
    assert source.read_bytes() == text.replace("a, b", "a;\r\n\t_Alignas(64) long b").encode()


def test_every_report_has_the_patch_until_the_source_moves_on(tmp_path: Path) -> None:
    source = prepare(Case(C, PAIR, "", ""), tmp_path)
    diff = ask(tmp_path).stdout
    (finding,) = amdmem_json("c2c", cwd=tmp_path)["findings"]
    assert (finding["language"], finding["patch"]) == ("c", diff)
    assert finding["advice"] == "Add `_Alignas(64)` to `pair.b`."
    assert "+  _Alignas(64) long b;" in amdmem("c2c", "--stdio", cwd=tmp_path).stdout
    amdmem("c2c", "--html", "page.html", cwd=tmp_path)
    assert "_Alignas(64) long b;" in (tmp_path / "page.html").read_text()

    (tmp_path / "below").mkdir()
    shutil.copy(tmp_path / "perf.data", tmp_path / "below")
    assert "not below the current directory" in ask(tmp_path / "below").stderr
    original = source.read_text()
    for old, new in ("long b", "_Alignas(64) long b"), ("  long a;", "  int first;\n  long a;"):
        source.write_text(original.replace(old, new))
        result = ask(tmp_path)
        assert result.stdout == "" and "has changed since the build" in result.stderr
