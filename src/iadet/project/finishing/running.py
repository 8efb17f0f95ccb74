"""Running a long job, in this process or in the server's worker, and storing its answers as they come."""

import threading
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Literal

from iadet import cache
from iadet.errors import IadetError, InputError, ModelError
from iadet.layout import Layout
from iadet.worker.job_files import Answer, JobFiles, JobKind, Report, Request
from iadet.worker.mailbox import Mailbox

KEEP_SECONDS, POLL_SECONDS = 2, 0.2

Reports = Generator[Report, None, None]
Keep = Callable[[Sequence[Answer]], None]


@dataclass(frozen=True)
class Job:
    kind: JobKind
    state: Literal["running", "done", "cancelled", "failed"] = "running"
    stage: str = "Waiting for the model"
    done: int = 0
    total: int = 0
    """Of the stage; 0 while it is unknown."""
    message: str = ""
    """Why it failed."""


def collect(reports: Iterable[Report], keep: Keep, progress: Callable[[str, int, int], None]) -> None:
    """Store the answers every few seconds, and those that are in hand however the job ends."""
    answers: list[Answer] = []
    kept_at = time.monotonic()
    try:
        for report in reports:
            answers += [report.answer] if report.answer else []
            if answers and time.monotonic() - kept_at > KEEP_SECONDS:
                keep(answers)
                answers, kept_at = [], time.monotonic()
            progress(report.stage, report.done, report.total)
    finally:
        if answers:
            keep(answers)


def trimming(layout: Layout, reports: Iterable[Report]) -> Reports:
    """With no worker process, nothing else holds the cache to its size."""
    trimmer = cache.Trimmer(layout.cache)
    for report in reports:
        yield report
        trimmer.tick()


class Runner:
    """One job at a time in the worker, followed by a thread."""

    def __init__(self, layout: Layout, mailbox: Mailbox) -> None:
        self.job: Job | None = None
        self._files, self._mailbox = JobFiles(layout.cache), mailbox
        self._lock, self._cancelled = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, kind: JobKind, begin: Callable[[], tuple[Request, Keep]]) -> Job:
        with self._lock:
            if self.job and self.job.state == "running":
                raise InputError("the model is busy with another job; wait for it, or cancel it")
            if cause := self._obstacle():
                raise InputError(cause)
            request, keep = begin()
            self._cancelled.clear()
            self.job = job = Job(kind)
            self._thread = threading.Thread(target=self._follow, args=(job, request, keep), name="job", daemon=True)
            self._thread.start()
            return job

    def cancel(self) -> None:
        with self._lock:
            self._cancelled.set()
            if self._thread:
                self._thread.join()

    def _follow(self, job: Job, request: Request, keep: Keep) -> None:
        def progress(stage: str, done: int, total: int) -> None:
            nonlocal job
            self.job = job = replace(job, stage=stage, done=done, total=total)

        try:
            with closing(self._reports(request)) as reports:
                collect(reports, keep, progress)
            self.job = replace(job, state="cancelled" if self._cancelled.is_set() else "done")
        except Exception as error:
            self.job = replace(job, state="failed", message=str(error))
            if not isinstance(error, IadetError):
                raise

    def _reports(self, request: Request) -> Reports:
        with self._files.asking(request):
            while not self._cancelled.wait(POLL_SECONDS):
                self._files.renew(request)
                for report in self._files.take_reports(request):
                    if report.failure:
                        raise ModelError(report.failure)
                    if report.is_last:
                        return
                    yield report
                if cause := self._obstacle():
                    raise ModelError(cause)

    def _obstacle(self) -> str | None:
        status = self._mailbox.status()
        causes = {"off": "no model is running", "failed": f"the model cannot run: {status.message}"}
        return causes.get(status.phase)
