"""The worker's own process. It ends when its standard input does, which is when the server has gone."""

import logging
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
import psutil

from iadet import cache
from iadet.errors import IadetError, ModelError
from iadet.files import sweep
from iadet.layout import Layout
from iadet.learners import make_learner
from iadet.learners.protocol import Learner, LearnerSettings, Workplace
from iadet.records import ModelStatus
from iadet.worker.environment import GRACE_SECONDS
from iadet.worker.loop import Worker
from iadet.worker.mailbox import Mailbox
from iadet.worker.mishaps import Mishap, is_in_place, mishap_of

QUICKEST_POLL_SECONDS, SLOWEST_POLL_SECONDS, POLLS_IN_A_REST = 0.05, 0.4, 50
"""The longer the worker has been idle, the less often it asks for work."""
PUBLISH_SECONDS = 20


def main(images: str, root: str, settings_json: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the server decides
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(19)
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("iadet").setLevel(logging.INFO)
    layout, settings = Layout(Path(images), Path(root)), msgspec.json.decode(settings_json, type=LearnerSettings)
    mailbox, working, stopping = Mailbox(layout.cache), threading.Event(), threading.Event()
    threading.Thread(target=_end_with_server, args=(_take_stdin(), working, stopping), daemon=True).start()
    try:
        worker = Worker(layout, _resume(layout, settings, mailbox), mailbox, settings)
        working.set()
        _work(worker, layout, settings, mailbox, stopping)
    except Exception as error:
        if mishap := mishap_of(error, layout):
            with suppress(OSError):
                if mishap == Mishap.DISK_FULL:
                    cache.trim(layout.cache)
                traceback.print_exc()
            os._exit(mishap)
        expected = isinstance(error, IadetError)
        cause = str(error) if expected else f"{type(error).__name__}: {error} (see {layout.worker_log})"
        mailbox.set_status(ModelStatus("failed", cause))
        raise
    os._exit(0 if stopping.is_set() else Mishap.FOLDER_GONE)  # unloading torch would keep the server waiting


def _take_stdin() -> int:
    """On Windows a library that loads while a thread reads the standard input can hang, so it gets another."""
    pipe = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    return pipe


def _end_with_server(pipe: int, working: threading.Event, stopping: threading.Event) -> None:
    os.read(pipe, 1)
    stopping.set()
    if working.is_set():
        time.sleep(GRACE_SECONDS)
    os._exit(0)


def _resume(layout: Layout, settings: LearnerSettings, mailbox: Mailbox) -> Learner:
    def report(name: str, share: float) -> None:
        mailbox.set_status(ModelStatus("downloading", name, share))

    workplace, weights = Workplace(layout.cache, report), layout.weights(settings.name)
    sweep(weights.parent)
    learner = make_learner(settings, workplace)
    if weights.exists():
        try:
            learner.load(weights)
        except ModelError as error:
            if mishap_of(error, layout):  # no fault of the weights
                raise
            print(f"{error}; learning again from the labels", file=sys.stderr)
            weights.replace(weights.with_suffix(".unfit"))
            return make_learner(settings, workplace)
    return learner


def _work(
    worker: Worker, layout: Layout, settings: LearnerSettings, mailbox: Mailbox, stopping: threading.Event
) -> None:
    """Until the server stops or a folder goes: a learner would take its examples for unreadable, and forget them."""
    said, published, published_at, unsaved = None, worker.learner.version, time.monotonic(), ""
    worked_at = published_at
    while True:
        last_turn = stopping.is_set() or not is_in_place(layout)
        work = None if last_turn else worker.step()
        overdue = time.monotonic() - published_at > PUBLISH_SECONDS
        if overdue and (work or unsaved):
            cache.trim(layout.cache)
            published_at = time.monotonic()
        if worker.learner.version != published and (overdue or last_turn or not (work or unsaved)):
            unsaved = _publish(worker, settings)
            published = published if unsaved else worker.learner.version
        if last_turn:
            return
        phase: Literal["learning", "idle"] = "learning" if work else "idle"
        status = ModelStatus(phase, unsaved, examples=worker.examples, device=worker.learner.device)
        if status != said:
            mailbox.set_status(said := status)
        if work:
            worked_at = time.monotonic()
        else:
            pause = (time.monotonic() - worked_at) / POLLS_IN_A_REST
            stopping.wait(min(max(pause, QUICKEST_POLL_SECONDS), SLOWEST_POLL_SECONDS))


def _publish(worker: Worker, settings: LearnerSettings) -> str:
    """Why the weights could not be written, if so. The model in memory goes on proposing."""
    try:
        worker.publish(settings.name)
    except Exception as error:  # a plug-in's library may wrap the system's errors in its own
        return f"the model cannot be saved ({error.__cause__ or error}); check that the disk has room"
    return ""


if __name__ == "__main__":
    main(*sys.argv[1:])
