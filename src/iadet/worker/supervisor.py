"""Keeps a worker process running for as long as the server does."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec

from iadet.layout import Layout
from iadet.learners import NO_LEARNER
from iadet.learners.protocol import LearnerSettings
from iadet.records import ModelStatus
from iadet.worker.mailbox import Mailbox
from iadet.worker.process import GRACE_SECONDS

LONGEST_RETRY_SECONDS = 300
ENVIRONMENT = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "PYTORCH_ENABLE_MPS_FALLBACK": "1",
    "OPENBLAS_NUM_THREADS": "1",  # NumPy's spinning threads would take the cores from torch's
    "GOMP_SPINCOUNT": "1000",  # torch's own spin long by default, which wastes the core that a browser leaves them
}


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
    layout.worker_log.write_bytes(b"")
    keeper = threading.Thread(target=_keep_running, args=(layout, settings, stopping, on_failure), daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        keeper.join()
        mailbox.set_status(ModelStatus("off"))


def _keep_running(
    layout: Layout, settings: LearnerSettings, stopping: threading.Event, on_failure: Callable[[str], None]
) -> None:
    mailbox, delay, said = Mailbox(layout.cache), 1, None
    while not stopping.is_set():
        started = time.monotonic()
        code = _run_once(layout, settings, stopping)
        if stopping.is_set():
            return
        if mailbox.status().phase != "failed":
            mailbox.set_status(ModelStatus("failed", f"the worker stopped (exit code {code}); starting it again"))
        if (cause := mailbox.status().message) != said:
            on_failure(said := cause)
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
