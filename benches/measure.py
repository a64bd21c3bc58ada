"""Times a command, its child processes included."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

RUNS = int(os.environ.get("RUNS", "5"))


@dataclass(frozen=True, order=True)
class Cost:
    wall: float
    cpu: float
    mebibytes: float

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.wall + other.wall, self.cpu + other.cpu, max(self.mebibytes, other.mebibytes))

    def __str__(self) -> str:
        return f"{self.wall:.3f} | {self.cpu:.3f} | {self.mebibytes:.0f}"


def finish(process: subprocess.Popen[bytes], started: float, code: int = 0) -> Cost:
    _, status, use = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != code:
        sys.exit(f"{process.args!r} exited with {os.waitstatus_to_exitcode(status)}, not {code}")
    peak = use.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - started, use.ru_utime + use.ru_stime, peak)


def measure(
    command: Sequence[str], folder: Path, before: Callable[[], object] = int, out: str = "out.txt", code: int = 0
) -> Cost:
    """The run with the median wall time. `before` is not timed."""
    costs = []
    for _ in range(RUNS):
        before()
        os.sync()
        with (folder / out).open("w") as stdout:
            started = time.perf_counter()
            process = subprocess.Popen(command, cwd=folder, stdout=stdout, stderr=subprocess.DEVNULL)
            costs.append(finish(process, started, code))
    return sorted(costs)[len(costs) // 2]
