"""--patch keeps a program's meaning, or says why it gives nothing. The samples are made up."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import AMDMEM, Result, amdmem, amdmem_json, run
from synthetic import LOCAL_HITM, STORE, Recording, read_program

BASE = 0x555500000000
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
    "positional initializer": Case(
        C,
        FOUR + "struct four hot ON_A_LINE = {1, 2, 3, 4};\n",
        'printf("%ld %ld", hot.b, hot.c);',
        "_Alignas(64) long b;\n  _Alignas(64) long c;\n  _Alignas(64) long d;\n",
        (0, 8, 16, 24),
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
    "structured binding": Case(
        CPP,
        FOUR + "four hot ON_A_LINE = {1, 2, 3, 4};\n",
        'auto const &[w, x, y, z] = hot; printf("%ld %ld %ld %ld", w, x, y, z);',
        "alignas(64) long b;\n  alignas(64) long c;\n",
        (0, 8, 16, 24),
    ),
    "pointers, copies and counts in C": Case(
        C,
        "#include <pthread.h>\n#define COUNT(x) (sizeof(x) / sizeof((x)[0]))\n"
        "#define BUMP(x) __sync_fetch_and_add(&(x), 1)\n"
        + PAIR
        + "struct job { int id; struct pair *pair; };\n"
        "static struct pair *pick(struct pair *from, int n) { return from + n; }\n"
        "static void add(long *to, long n) { *to += n; }\n"
        "static void *work(void *given) { ((struct pair *)given)->b++; return NULL; }\n",
        "struct pair all[3], *p = pick(all, 1); memset(all, 0, sizeof all);\n"
        "  struct job job = {1, &hot}; BUMP(job.pair->a); add(&p->b, COUNT(all));\n"
        "  pthread_t t; pthread_create(&t, NULL, work, p); pthread_join(t, NULL);\n"
        "  memcpy(&hot, p, sizeof *p); if (p != NULL) all[0] = *p;\n"
        '  printf("%ld %ld", hot.b, all[0].b);',
        "_Alignas(64) long b;",
    ),
    "classes, containers and threads in C++": Case(
        CPP,
        "#include <memory>\n#include <thread>\n#include <vector>\n"
        "struct pair {\n  long a = 0;\n  long b = 0;\n  void bump();\n"
        "  pair &self() { return *this; }\n};\nvoid pair::bump() { ++b; }\n"
        "pair hot ON_A_LINE;\nclass User {\n public:\n  explicit User(pair *p) : p_(p) {}\n"
        "  long sum() const { return p_->a + p_->b; }\n private:\n  pair *p_;\n};\n"
        "static void work(pair &own, int n) { own.a += n; }\n",
        "std::vector<pair> all(2); all.push_back(hot); for (auto &one : all) one.self().bump();\n"
        "  auto made = std::make_unique<pair>(); std::thread t(work, std::ref(*made), 2);\n"
        "  t.join(); User user(made.get()); [&] { work(all[1], 3); }();\n"
        '  printf("%ld %ld %zu", user.sum(), all.at(1).a, all.size());',
        "alignas(64) long b = 0;",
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
    "bit field": Case(
        C, "struct s { unsigned a : 8, : 0, b : 8; } hot ON_A_LINE;\n", "", "bit field", (0, 4)
    ),
    "new before C++17": Case(CPP14, PAIR, "delete new pair{1, 2};", "C++17"),
    "array passed on": Case(C, "_Alignas(64) long hot[4];\n", "memset(hot, 0, 32);", "not just"),
    "library type": Case(
        CPP, "#include <utility>\nstd::pair<long, long> hot ON_A_LINE;\n", "", "a library's"
    ),
    "interleaved": Case(
        C, "_Alignas(64) long hot[8];\n", "", "divide the work", tuple(range(0, 64, 8))
    ),
}

# Each is one line after the declaration of `pair`, and the refusal must name that line.
KEEP = "void keep(const void *p) { fwrite(p, 16, 1, stdout); }"
DOUBTFUL_C = [
    '_Static_assert(sizeof hot == 16, "");',
    "char room[sizeof(struct pair)];",
    "size_t place = offsetof(struct pair, b);",
    "union both { struct pair pair; long words[2]; } both;",
    "struct __attribute__((packed)) wire { char tag; struct pair pair; } wire;",
    "_Alignas(16) struct pair lesser;",
    "struct pair *from_a_library(void);",
    KEEP + " void f(void) { keep(&hot); }",
    KEEP + " void f(struct pair *p) { struct pair *q = p; keep(q + 1); }",
    KEEP + " struct outer { struct pair in; } outer; void f(void) { keep(&outer); }",
    KEEP + " typedef struct pair *handle; void f(handle h) { keep(h); }",
    "void in_a_library(struct pair *); void f(void) { in_a_library(&hot); }",
    "long f(void) { return ((long *)&hot)[1]; }",
    "long f(void) { long *row = &hot.a; return row[1]; }",
    "long f(void) { return *(&hot.a + 1); }",
    "long f(void) { long *row = (long *)&hot; return row[1]; }",
    "long f(void) { char *bytes; bytes = (char *)&hot.a; return bytes[8]; }",
    "long f(void) { return (long)&hot.b - (long)&hot.a; }",
    "void f(void) {} void *all[] = {&hot};",
    "struct out { struct iovec part; }; void f(void) { struct out out = {{&hot, 16}}; }",
    "void f(void) { struct pair { long a, b; }; }",
    "long g(long *p) { return p[1]; } long f(void) { return g(&hot.a); }",
    "void f(void) { memset(&hot, 0, 16); }",
    "void f(void) { memset(&hot.a, 0, 2 * sizeof(long)); }",
    "void f(char *out) { memcpy(out, &hot, sizeof hot); }",
    "void *f(void) { return &hot; } long g(void) { return ((long *)f())[1]; }",
    "struct task { void *data; } task = {&hot};",
    "long f(void) { struct pair *p = malloc(16); return p != 0; }",
    "long f(void) { struct pair *p = malloc(sizeof *p + 8); return p != 0; }",
    "void f(struct pair *p) { p = realloc(p, 2 * sizeof *p); }",
    "long g(struct pair *p) { return p->b; } long f(void *bytes) { return g(bytes); }",
    "struct pair *f(void *bytes) { return bytes; }",
    "long f(char *bytes) { return ((struct pair *)bytes)->b; }",
    "#define SIZE sizeof(struct pair)",
    "#define WIPE(x) memset(&(x), 0, 16)\nvoid f(void) { WIPE(hot.a); }",
]
DOUBTFUL_CPP = [
    "template <class T> size_t size(T &) { return sizeof(T); } size_t n = size(hot);",
    "template <class T> struct Box { char bytes[sizeof(T)]; }; Box<pair> box;",
    "struct More : pair { void wipe() { memset((void *)this, 0, 16); } };",
    "struct More : pair { void wipe(); }; void More::wipe() { memset(&a, 0, 16); }",
    "long f() { auto &same = hot; return reinterpret_cast<long *>(&same)[1]; }",
    "long f() { auto &[x, y] = hot; return (&x)[1] + y; }",
    "long g(long &x) { return (&x)[1]; } long f() { return g(hot.a); }",
    "long f() { return [p = &hot] { return fwrite(p, 16, 1, stdout); }(); }",
    "char room[16]; pair *f() { return new (room) pair; }",
    "void f(std::vector<pair> &all) { fwrite(all.data(), 16, all.size(), stdout); }",
    "auto f() -> pair & { return hot; }",
]


def build(case: Case, source: Path, *flags: str) -> Path:
    command = [*case.compiler.split(), "-g", "-Wall", "-Wextra", "-Werror", "-Wl,--build-id"]
    run(*command, "-DON_A_LINE=__attribute__((aligned(64)))", *flags, source, "-o", f"{source}.out")
    return Path(f"{source}.out")


def prepare(
    case: Case, directory: Path, name: str = "app", text: str = "", beside: Path | None = None
) -> Path:
    """Builds the case, writes a perf.data beside it, and returns its source."""
    source = directory / f"{name}.{'cpp' if '++' in case.compiler else 'c'}"
    whole = text or f"{HEADERS}\n{case.declarations}\nint main(void) {{\n  {case.body}\n}}\n"
    source.write_bytes(whole.encode())
    units = [str(beside)] if beside else []
    program = read_program(build(case, source, "-fPIE", "-pie", *units))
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


@pytest.fixture(scope="module")
def plain(tmp_path_factory: pytest.TempPathFactory) -> dict[str, Path]:
    return {c: prepare(Case(c, PAIR, "", ""), tmp_path_factory.mktemp("plain")) for c in (C, CPP)}


@pytest.mark.parametrize("use", DOUBTFUL_C + DOUBTFUL_CPP)
def test_a_use_that_is_not_known_to_be_harmless_is_named(use: str, plain: dict[str, Path]) -> None:
    source = plain[C if use in DOUBTFUL_C else CPP]
    original = source.read_text()
    source.write_text(f"{original}{use}\n")
    result = ask(source.parent)
    source.write_text(original)
    assert result.stdout == ""
    assert f"({source.name}:{original.count(chr(10)) + 1})" in result.stderr


def test_a_member_that_is_hardly_used_gets_no_line(tmp_path: Path) -> None:
    case = Case(C, FOUR + "struct four hot ON_A_LINE;\n", "", "", (0, 8) * 99 + (24, 8))
    prepare(case, tmp_path)
    added = [line for line in ask(tmp_path).stdout.splitlines() if line.startswith("+ ")]
    assert added == ["+  _Alignas(64) long b;"]


def with_header(directory: Path, compiler: str = C, banner: str = "") -> Path:
    (directory / "pair.h").write_text(banner + PAIR.replace("struct pair hot ON_A_LINE;\n", ""))
    text = '#include "pair.h"\nstruct pair hot ON_A_LINE;\nint main(void) {}\n'
    return prepare(Case(compiler, "", "", ""), directory, text=text)


def test_every_file_that_includes_the_header_is_read(tmp_path: Path) -> None:
    with_header(tmp_path, CPP)
    assert "+  alignas(64) long b;" in ask(tmp_path).stdout
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/all.h").write_text("#include <pair.h>\n")
    for number in range(500):
        (tmp_path / f"tools/t{number}.c").write_text('#include "all.h"\nstruct pair one;\n')
    assert "+  __attribute__((aligned(64))) long b;" in ask(tmp_path).stdout
    (tmp_path / "tools/z.c").write_text('#include "all.h"\nint n = sizeof(struct pair);\n')
    result = ask(tmp_path)
    assert result.stdout == "" and "(z.c:2)" in result.stderr


def test_no_patch_if_a_unit_cannot_be_read(tmp_path: Path) -> None:
    with_header(tmp_path).unlink()
    result = ask(tmp_path)
    assert result.stdout == "" and "app.c cannot be read" in result.stderr


def test_no_patch_in_a_generated_file(tmp_path: Path) -> None:
    with_header(tmp_path, banner="/* Generated by idl. Do not edit. */\n")
    result = ask(tmp_path)
    assert result.stdout == "" and "pair.h is generated" in result.stderr


@pytest.mark.parametrize("to", [".", "/build/package-1.0"])
def test_a_prefix_map_gets_its_patch(to: str, tmp_path: Path) -> None:
    (tmp_path / "src").mkdir()
    with_header(tmp_path / "src", f"{C} -ffile-prefix-map={tmp_path}={to}")
    result = amdmem("c2c", "--patch", "-i", "src/perf.data", cwd=tmp_path)
    assert result.stdout.startswith("--- a/src/pair.h\n")


def test_a_build_folder_gets_its_patch(tmp_path: Path) -> None:
    with_header(tmp_path)
    (tmp_path / "build").mkdir()
    result = amdmem("c2c", "--patch", "-i", "../perf.data", cwd=tmp_path / "build")
    assert result.stdout.startswith("--- a/pair.h\n")
    assert f"apply the patch in {tmp_path}\n" in result.stderr


def test_two_statics_of_one_name_are_two_variables(tmp_path: Path) -> None:
    other = tmp_path / "other.c"
    other.write_text("static long hot ON_A_LINE = 1;\nlong *other(void) { return &hot; }\n")
    text = "static long hot = 1;\nint main(void) { return ++hot; }\n"
    source = prepare(Case(C, "", "", "", (0, -8)), tmp_path, text=text, beside=other)
    apply(tmp_path)
    assert "static _Alignas(64) long hot" in source.read_text()
    build(Case(C, "", "", ""), source, str(other))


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

    (tmp_path / "far/below").mkdir(parents=True)
    shutil.copy(tmp_path / "perf.data", tmp_path / "far/below")
    assert "not below the current directory" in ask(tmp_path / "far/below").stderr
    original = source.read_text()
    for old, new in ("long b", "_Alignas(64) long b"), ("  long a;", "  int first;\n  long a;"):
        source.write_text(original.replace(old, new))
        result = ask(tmp_path)
        assert result.stdout == "" and "has changed since the build" in result.stderr
