"""The server, the page and robot annotators, with their timers."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from urllib.parse import quote

import httpx
import psutil
from browser.driving import Editor, launch
from playwright.sync_api import sync_playwright
from serving import COMMAND, Server, eventually

from timed.clock import SAME, TENFOLD, Timer, p95
from timed.inputs import COMMON


@contextmanager
def serving(images, project, *options, learner="none", program=COMMAND, settled=True):
    """A server with `time`, its timer, and `call`. It is killed at the end, so only what is on the disk counts."""
    server = Server("annotate", images, "--project", project, "--port", 0, "--learner", learner, *options)
    server.words[: len(COMMAND)] = program
    with server:
        own = psutil.Process(server.process.pid)
        server.time = Timer("HTTP", lambda: [own, *own.children()])
        server.call = partial(_call, server.http)
        if settled:
            eventually(lambda: not server.call("GET /status").json()["scanning"] and own.cpu_percent(0.3) < 10)
        yield server
        server.process.kill()


def _call(http, line, **body):
    reply = http.request(*line.split(" ", 1), json=body or None)
    assert reply.is_success, (line, reply.text)
    return reply


@contextmanager
def browsing():
    """An editor with `time`, its timer, and `does`. Give it a `server`, and `open` it."""

    def renderers():
        return [child for child in psutil.Process().children(True) if "--type=renderer" in " ".join(child.cmdline())]

    def does(feature, job, act, until):
        """From `act`, which may be a key, until the script `until` is true; `$` finds elements."""
        script = f"() => {{ const $ = (query) => [...document.querySelectorAll(query)]; return {until} }}"
        begin = act if callable(act) else lambda: editor.press(act)
        editor.time(feature, job, lambda: (begin(), editor.page.wait_for_function(script, timeout=120_000)))

    with sync_playwright() as playwright, launch(playwright) as browser:
        editor = Editor(browser.new_page(viewport={"width": 1280, "height": 720}), None)
        editor.time, editor.does = Timer("Page", renderers), does
        yield editor


@contextmanager
def editing(server, fragment=""):
    with browsing() as editor:
        editor.server = server
        yield editor.open(fragment)


def says(text):
    """An `until` for `does`."""
    return f"document.body.textContent.includes({text!r})"


@contextmanager
def beside_an_annotator(server, job):
    """A job that is ten times as long meets ten times the saves, so the longest wait among them may grow."""
    with (
        server.time.waits(f"The longest such wait during {job}", TENFOLD, max) as all_waits,
        server.time.waits(f"Save and next during {job}, p95", SAME, p95) as waits,
    ):
        with annotating(server, waits):
            yield
        all_waits += waits


@contextmanager
def annotating(server, waits, robots=1, pause=0.05):
    """Robots label during the block. `waits` gets each time from a save to the next picture, and the list each save."""
    stop, saved = threading.Event(), []

    def annotate(name):
        headers = {**server.http.headers, "X-Annotator": quote(name)}
        with httpx.Client(base_url=server.http.base_url, headers=headers, timeout=60, trust_env=False) as http:
            image = http.post("/next").json()
            while not stop.wait(pause):
                start, boxes = time.perf_counter(), [{"label": COMMON, "box": [10, 10, 90, 90]}]
                body = {"revision": image["revision"], "done": True, "boxes": boxes}
                if (reply := http.put(f"/images/{image['id']}/annotation", json=body)).status_code != 409:
                    saved.append((reply.raise_for_status().json()["path"], name))
                image = http.post("/next").json()
                http.get(f"/images/{image['id']}/picture").raise_for_status()
                waits.append(time.perf_counter() - start)

    with ThreadPoolExecutor(robots) as pool:
        running = pool.map(annotate, [f"机器人 {number}" for number in range(robots)])
        try:
            eventually(lambda: waits, 60)
            yield saved
        finally:
            stop.set()
        list(running)
