"""Keeps a worker process running for as long as the server does."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import msgspec

from iadet.layout import Layout
from iadet.learners import NO_LEARNER
from iadet.learners.protocol import LearnerSettings
from iadet.records import ModelStatus
from iadet.worker.environment import ENVIRONMENT, GRACE_SECONDS
from iadet.worker.mailbox import Mailbox
from iadet.worker.mishaps import Mishap, is_in_place, with_less_memory

LONGEST_RETRY_SECONDS = 300
FOLDER_POLL_SECONDS = 0.5


@contextmanager
def supervised(
    layout: Layout, settings: LearnerSettings, on_failure: Callable[[str], None] = lambda cause: None
) -> Iterator[None]:
    """Run the worker during the block, and start it again if it dies. `on_failure` hears each new cause."""
    mailbox, stopping = Mailbox(layout.cache), threading.Event()
    mailbox.set_wanted([])
    if settings.name == NO_LEARNER:
        mailbox.clear_predictions()
        mailbox.set_status(ModelStatus("off"))
        yield
        return
    mailbox.set_status(ModelStatus("starting"))
    with suppress(OSError):
        layout.worker_log.write_bytes(b"")
    keeper = threading.Thread(target=_keep_running, args=(layout, settings, stopping, on_failure), daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        keeper.join()
        if layout.store.exists():
            mailbox.set_status(ModelStatus("off"))


def _keep_running(
    layout: Layout, settings: LearnerSettings, stopping: threading.Event, on_failure: Callable[[str], None]
) -> None:
    mailbox, delay, said = Mailbox(layout.cache), 1, None

    def report(cause: str) -> None:
        nonlocal said
        if layout.store.exists():  # or the message would make a folder where the project belongs
            mailbox.set_status(ModelStatus("failed", cause))
        if cause != said:
            said = cause
            with suppress(OSError):  # the server's output may go to the full disk too
                on_failure(cause)

    while not stopping.is_set():
        if not is_in_place(layout):
            report(f"{layout.images} or its project is gone; the model goes on when it is back")
            stopping.wait(FOLDER_POLL_SECONDS)
            continue
        started = time.monotonic()
        try:
            code = _run_once(layout, settings, stopping)
        except OSError as error:
            code = None
            report(f"the worker cannot be started: {error}")
        if stopping.is_set() or code == Mishap.FOLDER_GONE:
            continue
        if code == Mishap.OUT_OF_MEMORY:
            before, (settings, advice) = settings, with_less_memory(settings)
            report(advice)
            if settings != before:
                continue
        elif code == Mishap.DISK_FULL:
            report(f"the disk of {layout.root} is full; make room, and the model starts again by itself")
        elif (status := mailbox.status()).phase == "failed":
            report(status.message)
        else:
            report(f"the worker stopped (exit code {code}); starting it again")
        # One that keeps failing, say for want of a network, is tried less and less often.
        delay = 1 if time.monotonic() - started > LONGEST_RETRY_SECONDS else min(2 * delay, LONGEST_RETRY_SECONDS)
        stopping.wait(delay)


def _run_once(layout: Layout, settings: LearnerSettings, stopping: threading.Event) -> int:
    # -P keeps the current folder, which may be a downloaded dataset, off the import path.
    command = [sys.executable, "-P", "-m", "iadet.worker.process", str(layout.images), str(layout.root)]
    command.append(msgspec.json.encode(settings).decode())
    with layout.worker_log.open("ab") as log:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=ENVIRONMENT | os.environ)
    while process.poll() is None and not stopping.wait(0.2):
        pass
    try:
        process.communicate(timeout=GRACE_SECONDS + 1)
    except subprocess.TimeoutExpired:
        process.kill()
    return process.wait()
