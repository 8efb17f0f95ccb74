"""Seconds and peak memory of a step. Memory is read from /proc, so this needs Linux."""

import os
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
COUNTS_CPU = "BENCHMARK_CPU" in os.environ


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

    def __init__(self, interface, processes, wall_only=False):
        self.interface, self.processes, self._is_wall = interface, processes, wall_only or not COUNTS_CPU

    def __call__(self, feature, job, act, repeat=1):
        """Notes the median time of `act()`, and returns its last result."""
        with self.waits(feature, job, is_wall=self._is_wall) as waits:
            for _ in range(repeat):
                start = self._now()
                result = act()
                waits.append(self._now() - start)
        return result

    @contextmanager
    def waits(self, feature, job, summary=statistics.median, is_wall=True):
        """Notes the `summary` of the seconds that the block puts in the list."""
        for process in self.processes():
            with suppress(OSError):
                Path(f"/proc/{process.pid}/clear_refs").write_text("5")  # forgets the peak so far
        yield (waits := [])
        if is_wall != COUNTS_CPU:
            figures[feature, self.interface] = Figure(summary(waits), sum(map(_peak, self.processes())), job)

    def _now(self):
        if self._is_wall:
            return time.perf_counter()
        return sum(time.clock_gettime(~process.pid << 3 | 2) for process in self.processes())  # clock_getcpuclockid


python = Timer("Python", lambda: [psutil.Process()])


def command(feature, job, *words, repeat=1, program=COMMAND):
    """A whole process, from its start to its end."""
    waits, peak = [], 0
    for _ in range(repeat):
        start, spent = time.perf_counter(), sum(os.times()[2:4])
        with subprocess.Popen([*program, *map(str, words)], stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak = max(peak, _peak(process))
                time.sleep(0.004)
                if time.perf_counter() - start > HANG_SECONDS:
                    process.kill()
        waits.append(sum(os.times()[2:4]) - spent if COUNTS_CPU else time.perf_counter() - start)
        assert not process.returncode, words
    figures[feature, "Command"] = Figure(statistics.median(waits), peak, job)


def _peak(process):
    with suppress(OSError, TypeError):  # it has just ended
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024
    return 0
