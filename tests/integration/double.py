"""Sets up the kernel double (tests/double) as one CPU and one era of Linux."""

import os
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD

LIBRARY = BUILD / "tests" / "double" / "libkernel_double.so"
ACTIVITY = BUILD / "tests" / "double" / "activity"
IBS_TYPE = 11
# The kernel that gives each rung.
RUNGS = {1: 616, 2: 614, 3: 612, 4: 600}
FAMILY_AND_MODEL = {1: (0x17, 0x01), 2: (0x17, 0x31), 3: (0x19, 0x01), 4: (0x19, 0x11)}
FAMILY_AND_MODEL |= {5: (0x1A, 0x02), 6: (0x1A, 0x50)}
CAP_PERFMON = 1 << 38


@dataclass
class Double:
    root: Path
    kernel: int = 612
    zen: int = 4
    core: str = ""
    paranoid: int | None = None
    has_ibs: bool = True
    ops: str = "program"  # or "mix"
    has_perfmon: bool = False

    def files(self) -> dict[str, object]:
        family, model = FAMILY_AND_MODEL[self.zen]
        ibs: dict[str, object] = {"type": IBS_TYPE, "format/cnt_ctl": "config:19"}
        if self.zen >= 4:
            ibs |= {"format/l3missonly": "config:16", "caps/zen4_ibs_extensions": 1}
        if self.kernel >= 614:
            ibs |= {"format/swfilt": "config2:0"}
        if self.kernel >= 615 and self.zen >= 5:
            ibs |= {"format/ldlat": "config1:0-11", "caps/ldlat": 1, "caps/dtlb_pgsize": 1}
        if self.kernel >= 701 and self.zen >= 6:
            ibs |= {"format/strmst": "config1:12", "caps/strmst": 1, "caps/rmtsocket": 1}
        if self.kernel == 616:
            ibs |= {"format/ldop": "config1:12", "format/stop": "config1:13", "caps/swfilt_ldst": 1}
        pmus: dict[str, object] = {"software/type": 1}
        if self.has_ibs:
            pmus |= {f"ibs_op/{name}": value for name, value in ibs.items()}
        if self.core:
            pmus |= {"cpu/type": 4, "cpu/format/event": "config:0-7,32-35"}
            pmus |= {"cpu/format/umask": "config:8-15"}
        files = {f"sys/bus/event_source/devices/{name}": value for name, value in pmus.items()}
        files["proc/cpuinfo"] = (
            f"processor\t: 0\nvendor_id\t: AuthenticAMD\ncpu family\t: {family}\n"
            f"model\t\t: {model}\nmodel name\t: Simulated EPYC\nstepping\t: 1\n"
            f"cpu MHz\t\t: 3000.000\nflags\t\t: fpu{' ibs' if self.has_ibs else ''}\n"
        )
        if self.kernel <= 601:
            # The real one counts tasks that the double's whole CPUs do not see.
            files["proc/stat"] = "cpu 0"
        if self.paranoid is not None:
            files["proc/sys/kernel/perf_event_paranoid"] = self.paranoid
            files["proc/self/status"] = f"CapEff:\t{CAP_PERFMON * self.has_perfmon:016x}"
        return files

    def env(self, **more: object) -> dict[str, str]:
        """Writes the tree, and returns the environment that puts a program on the double."""
        for name, value in self.files().items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(f"{value}\n")
        settings: dict[str, object] = {"ROOT": self.root, "KERNEL": self.kernel, "CORE": self.core}
        settings |= {"ZEN": self.zen, "OPS": self.ops, "COMPLEX": 8, "MACHINE": os.getpid()}
        settings.update(more, PERFMON=int(self.has_perfmon), LOG=self.root / "opened")
        if self.paranoid is not None:
            settings["PARANOID"] = self.paranoid
        sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        return {"LD_PRELOAD": str(LIBRARY), "ASAN_OPTIONS": sanitizer} | {
            f"DOUBLE_{name}": str(value) for name, value in settings.items()
        }

    def opened(self) -> list[dict[str, int]]:
        """The attr of each simulated event that was opened."""
        lines = (self.root / "opened").read_text().splitlines()
        return [{k: int(v) for k, v in (f.split("=") for f in line.split())} for line in lines]
