"""Seconds and peak memory of a step. Memory is read from /proc, so this needs Linux."""

import re
import statistics
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from serving import COMMAND

SAME, TENFOLD = 1, 10
"""How much more there is to do at ten times the size."""
HANG_SECONDS = 300


class Figure(NamedTuple):
    seconds: float
    megabytes: float
    job: int


figures = {}
"""By feature and interface."""


def p95(waits):
    return statistics.quantiles(waits, n=20, method="inclusive")[-1]


class Timer:
    """The steps of one interface. Their memory is that of the `processes()`."""

    def __init__(self, interface, processes):
        self.interface, self.processes = interface, processes

    def __call__(self, feature, job, act, repeat=1):
        """Notes the median time of `act()`, and returns its last result."""
        with self.waits(feature, job) as waits:
            for _ in range(repeat):
                start = time.perf_counter()
                result = act()
                waits.append(time.perf_counter() - start)
        return result

    @contextmanager
    def waits(self, feature, job, summary=statistics.median):
        """Notes the `summary` of the seconds that the block puts in the list."""
        for process in self.processes():
            with suppress(OSError):
                Path(f"/proc/{process.pid}/clear_refs").write_text("5")  # forgets the peak so far
        yield (waits := [])
        figures[feature, self.interface] = Figure(summary(waits), sum(map(_peak, self.processes())), job)


python = Timer("Python", lambda: [psutil.Process()])


def command(feature, job, *words, repeat=1, program=COMMAND):
    """A whole process, from its start to its end."""
    waits, peak = [], 0
    for _ in range(repeat):
        start = time.perf_counter()
        with subprocess.Popen([*program, *map(str, words)], stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak = max(peak, _peak(process))
                time.sleep(0.004)
                if time.perf_counter() - start > HANG_SECONDS:
                    process.kill()
        waits.append(time.perf_counter() - start)
        assert not process.returncode, words
    figures[feature, "Command"] = Figure(statistics.median(waits), peak, job)


def _peak(process):
    with suppress(OSError, TypeError):  # it has just ended
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024
    return 0
