"""`iadet` as a user runs it: the command, and a real server on loopback."""

import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

COMMAND = [sys.executable, "-m", "iadet"]
ADDRESS = re.compile(r"(http://127\.0\.0\.1:(\d+))/\?token=([\w-]+)")


def iadet(*words, **options):
    return subprocess.run([*COMMAND, *map(str, words)], capture_output=True, text=True, timeout=600, **options)


def eventually(condition, seconds=120):
    """The first true value of `condition()`. The limit only ends a hang; it measures nothing."""
    started = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - started
        assert waited < seconds, "the condition never held"
        time.sleep(min(0.01 + waited / 40, 0.25))  # a long wait is for the worker, which any request holds up
    return value


class Server:
    """`iadet WORDS... --no-browser` for the length of a `with` block."""

    fork = None
    """Tests set this to `Forked`, which skips the imports. With an `env`, the server still starts as a user's does."""

    def __init__(self, *words, env=None):
        self.words, self.env = [*COMMAND, *map(str, words), "--no-browser"], env

    def _start(self):
        if self.fork and self.env is None:
            return self.fork(self.words[len(COMMAND) :], self._log.name)
        return subprocess.Popen(
            self.words,
            stdout=self._log,
            stderr=self._log,
            env=self.env,
            # A test run in the background inherits "ignore" for Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def __enter__(self):
        self._log = tempfile.NamedTemporaryFile()
        self.process = self._start()
        eventually(lambda: ADDRESS.search(self.output) or self.process.poll() is not None)
        found = ADDRESS.search(self.output)
        assert found, self.output
        self.address, self.origin, self.port, self.token = found[0], found[1], int(found[2]), found[3]
        headers = {"Authorization": f"Bearer {self.token}"}
        limits = httpx.Limits(keepalive_expiry=2)  # or it may reuse a connection just as the server closes it, at 5 s
        options = {"headers": headers, "timeout": 60, "limits": limits, "trust_env": False}
        self.http = httpx.Client(base_url=f"{self.origin}/api", **options)
        return self

    def __exit__(self, *_):
        self.stop()
        self.http.close()
        self._log.close()

    @property
    def output(self):
        return Path(self._log.name).read_text()

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    def next(self):
        reply = self.http.post("/next").raise_for_status()
        return reply.json() if reply.status_code == 200 else None

    def image(self, image_id):
        return self.http.get(f"/images/{image_id}").raise_for_status().json()

    def save(self, image, boxes, done=True):
        """`boxes` are (label, corners) pairs."""
        body = {"revision": image["revision"], "done": done, "boxes": [{"label": n, "box": b} for n, b in boxes]}
        return self.http.put(f"/images/{image['id']}/annotation", json=body).raise_for_status().json()
