"""Names in the kernel, its modules and the vdso."""

import platform
import struct
from pathlib import Path

import pytest
import synthetic as s
from harness import amdmem, amdmem_json, run, sampled_symbols
from recorded import record

KERNEL, MODULE = 0xFFFFFFFF81000000, 0xFFFFFFFFC0000000


def kernel_recording(start: int, *addresses: int) -> s.Recording:
    recording = s.Recording()
    for at, size, offset, name in [
        (start, 0x10000, start, "[kernel.kallsyms]_text"),
        (MODULE, 0x1000, 0, "/lib/modules/snd-pcm.ko"),
    ]:
        where = struct.pack("iIQQQ", -1, 0, at, size, offset)
        recording.side_band(1, where + s.padded(name), 0, 1)
    bpf = struct.pack("QIHH", 0xFFFFFFFFC0100000, 64, 1, 0) + s.padded("bpf_prog_1")
    recording.side_band(17, bpf, 0, 1)
    for weight, address in enumerate(addresses, 1):
        recording.sample(ip=address, weight=weight)
        recording.records[-1] = recording.records[-1][:4] + b"\1" + recording.records[-1][5:]
    return recording


def test_a_moved_kernel_and_its_modules(tmp_path: Path) -> None:
    kallsyms = tmp_path / "kallsyms"
    kallsyms.write_text(
        f"{KERNEL:x} T _text\n{KERNEL + 0x100:x} T schedule\n{KERNEL + 0x200:x} t idle\n"
        "ffffffffc0000000 t pcm_open\t[snd_pcm]\n"
    )
    moved = KERNEL + 0x2000000
    recording = kernel_recording(moved, moved + 0x1FF, MODULE + 0x10, 0xFFFFFFFFC0100008)
    path = recording.write(tmp_path / "perf.data")
    assert sampled_symbols(path, "--kallsyms", kallsyms) == ["schedule", "pcm_open", "bpf_prog_1"]


def test_a_hidden_address_does_not_name_samples_that_have_none(tmp_path: Path) -> None:
    recording = s.Recording()
    recording.side_band(17, struct.pack("QIHH", 0, 64, 1, 0) + s.padded("bpf_prog_1"), 0, 1)
    for pid in (100, 200):
        recording.comm(pid, pid, "server")
        recording.sample(addr=0, pid=pid, tid=pid)
    path = recording.write(tmp_path / "perf.data")
    (row,) = amdmem_json("report", "-i", path, "-s", "dcacheline")["events"][0]["rows"]
    assert (row["samples"], row["keys"]["dcacheline"]) == (2, "[X] 0000000000000000")


def test_another_machines_kernel_gets_no_names_from_this_one(tmp_path: Path) -> None:
    path = kernel_recording(KERNEL, KERNEL + 0x5000).write(tmp_path / "perf.data")
    assert sampled_symbols(path)[0].startswith("0x")
    assert "--vmlinux" in amdmem("report", "-i", path, "-s", "symbol").stderr


def test_vmlinux_is_relocated(tmp_path: Path) -> None:
    source, vmlinux = tmp_path / "kernel.s", tmp_path / "vmlinux"
    source.write_text(".globl _text\n_text: .skip 256\nschedule: .skip 256\n")
    run("cc", "-nostdlib", "-static", f"-Wl,-Ttext={KERNEL:#x},-e,_text", source, "-o", vmlinux)
    moved = KERNEL + 0x2000000
    path = kernel_recording(moved, moved + 0x110).write(tmp_path / "perf.data")
    assert sampled_symbols(path, "--vmlinux", vmlinux) == ["schedule"]


def test_a_module_is_named_from_its_file(tmp_path: Path) -> None:
    source, module = tmp_path / "pcm.s", tmp_path / "lib/modules/snd-pcm.ko"
    source.write_text(
        "".join(
            f".type {name}, @function\n{name}: .skip 64\n.size {name}, 64\n"
            for name in ("pcm_open", "pcm_close")
        )
    )
    module.parent.mkdir(parents=True)
    run("cc", "-nostdlib", "-r", "-Wl,--build-id=0x" + "ab" * 20, source, "-o", module)
    recording = kernel_recording(KERNEL, MODULE + 0x3F, MODULE + 0x40)
    recording.build_id(b"/lib/modules/snd-pcm.ko", b"\xab" * 20, misc=1)
    path = recording.write(tmp_path / "perf.data")
    assert sampled_symbols(path, "--symfs", tmp_path) == ["pcm_open", "pcm_close"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs the software source")
def test_the_vdso_has_names(tmp_path: Path) -> None:
    source, program, path = tmp_path / "clock.c", tmp_path / "clock", tmp_path / "perf.data"
    source.write_text(
        "#include <time.h>\nint main(void) { for (int i = 0; i < 50000000; ++i) time(0); }\n"
    )
    run("cc", "-O2", source, "-o", program)
    record(path, program)
    assert "__vdso_time" in sampled_symbols(path, "--dsos", "[vdso]")
