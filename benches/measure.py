"""Times a command, its child processes included."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

RUNS = int(os.environ.get("RUNS", "5"))
missed: list[str] = []


@dataclass(frozen=True, order=True)
class Cost:
    wall: float
    cpu: float
    mebibytes: float

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.wall + other.wall, self.cpu + other.cpu, max(self.mebibytes, other.mebibytes))

    def __str__(self) -> str:
        return f"{self.wall:.3f} | {self.cpu:.3f} | {self.mebibytes:.0f}"


def target(what: str, is_met: bool) -> None:
    print(f"- {'met' if is_met else 'MISSED'}: {what}", flush=True)
    if not is_met:
        missed.append(what)


def finish(process: subprocess.Popen[bytes], started: float, code: int = 0) -> Cost:
    _, status, use = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != code:
        sys.exit(f"{process.args!r} exited with {os.waitstatus_to_exitcode(status)}, not {code}")
    peak = use.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - started, use.ru_utime + use.ru_stime, peak)


def kibibytes(file: Path, field: str) -> int:
    """A field of a file in /proc. It is 0 once the process has ended, and on a system without /proc."""
    try:
        return int(file.read_text().split(f"\n{field}:")[1].split()[0])
    except (OSError, IndexError):
        return 0


def workers_mebibytes(pid: int) -> float:
    """What beget's Starlark workers add to its own resident memory now. Pages that they share count once."""
    workers = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            name, _, rest = stat.read_text().rpartition(") ")
            if name.endswith("(beget-worker") and int(rest.split()[1]) == pid:
                workers.append(stat.with_name("smaps_rollup"))
    if not workers:
        return 0
    own = Path(f"/proc/{pid}/smaps_rollup")
    private = sum(kibibytes(worker, "Pss_Anon") for worker in workers)
    all_files = sum(kibibytes(process, "Pss_File") for process in [own, *workers])
    own_files = kibibytes(own, "Rss") - kibibytes(own, "Anonymous")
    return (private + max(0, all_files - own_files)) / 1024


def peak_with_workers(command: Sequence[str], folder: Path) -> float:
    """`wait4` adds up the CPU of a process and its children, but gives only the largest one's memory."""
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0.0
    while process.poll() is None:
        if workers := workers_mebibytes(process.pid):
            peak = max(peak, workers + kibibytes(Path(f"/proc/{process.pid}/status"), "VmHWM") / 1024)
        time.sleep(0.002)
    return peak


def measure(
    command: Sequence[str], folder: Path, before: Callable[[], object] = int, out: str = "out.txt", code: int = 0
) -> Cost:
    """The run with the median wall time. `before` is not timed, and nor is the run that watches beget's workers."""
    costs = []
    for _ in range(RUNS):
        before()
        os.sync()
        with (folder / out).open("w") as stdout:
            started = time.perf_counter()
            process = subprocess.Popen(command, cwd=folder, stdout=stdout, stderr=subprocess.DEVNULL)
            costs.append(finish(process, started, code))
    median = sorted(costs)[len(costs) // 2]
    if Path(command[0]).name != "beget":
        return median
    before()
    return replace(median, mebibytes=max(median.mebibytes, peak_with_workers(command, folder)))
