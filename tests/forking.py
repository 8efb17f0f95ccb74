"""The `iadet` command in a real process of its own, forked from one that has imported it already."""

import multiprocessing
import os
import signal
import sys
from contextlib import suppress
from unittest.mock import patch

FORKS = multiprocessing.get_context("forkserver")
LOADED = ["iadet.cli", "iadet.server.app", "iadet.learners.likeness", "uvicorn.protocols.http.auto", "pytest"]


class Forked:
    """Has the methods of `Popen` that tests use."""

    def __init__(self, words, log):
        FORKS.set_forkserver_preload(LOADED)
        self._process = FORKS.Process(target=_run, args=(words, log, dict(os.environ)))
        with patch("tempfile.tempdir", None):  # the first fork leaves a socket there, and a test may be watching
            self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, seconds):
        self._process.join(seconds)
        assert self.poll() is not None, "the command did not end"
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):  # the fork server reaps a child before it reports the exit
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _run(words, log, environment):
    from iadet.__main__ import main

    output = os.open(log, os.O_WRONLY | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.environ.clear()
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv[1:] = words
    main()
