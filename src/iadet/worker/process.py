"""The worker's own process. It ends when its standard input does, which is when the server has gone."""

import os
import signal
import sys
import threading
import time
from pathlib import Path

import msgspec
import psutil

from iadet import cache
from iadet.errors import IadetError, ModelError
from iadet.layout import Layout
from iadet.learners import make_learner
from iadet.learners.protocol import Learner, LearnerSettings, Workplace
from iadet.limits import MAX_CACHE_BYTES
from iadet.records import ModelStatus
from iadet.worker.loop import Worker
from iadet.worker.mailbox import Mailbox

IDLE_POLL_SECONDS = 0.05
PUBLISH_SECONDS = 20
GRACE_SECONDS = 4


def main(images: str, root: str, settings_json: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the server decides
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(19)
    layout, settings = Layout(Path(images), Path(root)), msgspec.json.decode(settings_json, type=LearnerSettings)
    mailbox, working, stopping = Mailbox(layout.cache), threading.Event(), threading.Event()
    threading.Thread(target=_end_with_server, args=(working, stopping), daemon=True).start()
    try:
        worker = Worker(layout, _resume(layout, settings, mailbox), mailbox, settings)
        working.set()
        _work(worker, layout, settings, mailbox, stopping)
    except Exception as error:
        expected = isinstance(error, IadetError)
        cause = str(error) if expected else f"{type(error).__name__}: {error} (see {layout.worker_log})"
        mailbox.set_status(ModelStatus("failed", cause))
        raise
    os._exit(0)  # unloading torch would keep the server waiting


def _end_with_server(working: threading.Event, stopping: threading.Event) -> None:
    os.read(sys.stdin.fileno(), 1)
    stopping.set()
    if working.is_set():
        time.sleep(GRACE_SECONDS)
    os._exit(0)


def _resume(layout: Layout, settings: LearnerSettings, mailbox: Mailbox) -> Learner:
    def report(name: str, share: float) -> None:
        mailbox.set_status(ModelStatus("downloading", name, share))

    workplace, weights = Workplace(layout.cache, report), layout.weights(settings.name)
    learner = make_learner(settings, workplace)
    if weights.exists():
        try:
            learner.load(weights)
        except ModelError as error:
            print(f"{error}; learning again from the labels", file=sys.stderr)
            weights.replace(weights.with_suffix(".unfit"))
            return make_learner(settings, workplace)
    return learner


def _work(
    worker: Worker, layout: Layout, settings: LearnerSettings, mailbox: Mailbox, stopping: threading.Event
) -> None:
    said, published, published_at = None, worker.learner.version, time.monotonic()
    while True:
        last_turn = stopping.is_set()
        work = None if last_turn else worker.step()
        overdue = time.monotonic() - published_at > PUBLISH_SECONDS
        if worker.learner.version != published and (overdue or not work):
            worker.publish(settings.name)
            published = worker.learner.version
        if last_turn:
            return
        if overdue and work:
            cache.trim(layout.cache, MAX_CACHE_BYTES)
            published_at = time.monotonic()
        status = ModelStatus("learning" if work else "idle", examples=worker.examples, device=worker.learner.device)
        if status != said:
            mailbox.set_status(said := status)
        if not work:
            stopping.wait(IDLE_POLL_SECONDS)


if __name__ == "__main__":
    main(*sys.argv[1:])
