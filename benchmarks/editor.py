"""How quick is the editor in Chromium, and how quick are its queries in a large project?

    python benchmarks/editor.py [next] [frames] [lists]

next    from a key press to the next picture and its boxes painted
frames  script, style and layout for each frame of panning, zooming and dragging 2,000 boxes on 100 megapixels
lists   the page's calls over HTTP, with 100,000 images and 1,000,000 boxes

It makes its own pictures, and runs no model: proposals are put where the worker would leave them.
"""

import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from iadet.images.samples import write_samples
from iadet.project import Project
from iadet.records import Box, Revision

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browser.driving import Editor, launch, propose
from serving import Server

# A message posted from the frame's last callback is handled once that frame has been painted.
TIME_THE_KEY = """async () => {
    const { on } = await import("/model/state.js");
    let pressed = 0;
    window.waits = [];
    addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
    on(["image"], () => requestAnimationFrame(() => {
        const channel = new MessageChannel();
        channel.port1.onmessage = () => waits.push(performance.now() - pressed);
        channel.port2.postMessage(0);
    }));
}"""
SCRIPT_AND_LAYOUT = {"EventDispatch", "FireAnimationFrame", "TimerFire", "FunctionCall", "RunMicrotasks"}
SCRIPT_AND_LAYOUT |= {"UpdateLayoutTree", "Layout", "PrePaint"}


def report(name: str, milliseconds: Sequence[float]) -> None:
    median, p95 = np.percentile(milliseconds, [50, 95])
    print(f"{name:52} median {median:6.1f} ms   p95 {p95:6.1f} ms   ({len(milliseconds)} samples)", flush=True)


@contextmanager
def editor_on(folder: Path, prepare: Callable[[], object] = lambda: None) -> Iterator[Editor]:
    with (
        Server("annotate", folder, "--learner", "none", "--order", "file") as server,
        sync_playwright() as playwright,
        launch(playwright) as browser,
    ):
        prepare()
        yield Editor(browser.new_page(viewport={"width": 1280, "height": 720}), server).open()


def time_next(folder: Path, enlarge: int, count: int, pause_ms: int) -> None:
    truth = write_samples(folder, count + 1, seed=7)
    for name in truth:
        with Image.open(folder / name) as picture:
            size = (picture.width * enlarge, picture.height * enlarge)
            picture.resize(size, Image.Resampling.BILINEAR).save(folder / name, quality=90)

    def propose_all() -> None:
        for name, boxes in truth.items():
            propose(folder, name, [(box.label, [edge * enlarge for edge in box.box], 0.9) for box in boxes])

    with editor_on(folder, propose_all) as editor:
        editor.page.evaluate(TIME_THE_KEY)
        for _ in range(count):
            editor.page.wait_for_timeout(pause_ms)
            editor.press("Space")
        editor.page.wait_for_function(f"() => waits.length === {count}")
        report(f"key to next image, {size[0]} x {size[1]}, one each {pause_ms} ms", editor.page.evaluate("waits"))


def next_images(folder: Path) -> None:
    time_next(folder / "small", 1, 40, 300)
    time_next(folder / "large", 6, 30, 500)


def frame_costs(trace: bytes) -> list[float]:
    """The main thread's time in script, style and layout from each frame that the page paints to the next."""
    events = json.loads(trace)["traceEvents"]
    thread = next((event["pid"], event["tid"]) for event in events if event["name"] == "FireAnimationFrame")
    events = [event for event in events if (event["pid"], event["tid"]) == thread and event["ph"] == "X"]
    costs, spent, busy_until, painted = [], 0.0, 0, False
    for event in sorted(events, key=lambda event: event["ts"]):
        end = event["ts"] + event["dur"]
        if event["name"] in SCRIPT_AND_LAYOUT and end > busy_until:
            spent, busy_until = spent + (end - max(event["ts"], busy_until)) / 1000, end
        painted |= event["name"] == "FireAnimationFrame"
        if event["name"] == "PrePaint" and painted:
            costs, spent, painted = [*costs, spent], 0.0, False
    return costs


def frames(folder: Path) -> None:
    sample = next(iter(write_samples(folder, 1)))
    with Image.open(folder / sample) as picture:
        Image.fromarray(np.tile(picture, (21, 16, 1))[:10_000, :10_000]).save(folder / sample, quality=85)
    dice = random.Random(0)
    corners = [(dice.uniform(0, 9800), dice.uniform(0, 9800), dice.uniform(60, 200)) for _ in range(1999)]
    boxes = [Box(f"class {index % 3}", (x, y, x + side, y + side)) for index, (x, y, side) in enumerate(corners)]
    with Project(folder) as project:
        project.folder.scan()
        project.save(sample, [*boxes, Box("class 0", (4000, 4000, 6000, 6000))], done=False)

    with editor_on(folder) as editor:
        page, mouse = editor.page, editor.page.mouse
        x, y = editor.on_screen(5000, 5000)

        def circle(button: str | None) -> None:
            mouse.move(x, y)
            if button:
                mouse.down(button=button)
            for step in range(80):
                mouse.move(x + 120 * np.sin(step / 10), y + 90 * np.sin(step / 7))
            if button:
                mouse.up(button=button)

        def wheel(notches: Sequence[int]) -> None:
            mouse.move(x, y)
            for notch in notches:
                mouse.wheel(0, -100 * notch)
                page.evaluate("new Promise(requestAnimationFrame)")

        def trace(name: str, act: Callable[[], object]) -> None:
            page.context.browser.start_tracing(page=page, categories=["devtools.timeline"])
            started = time.perf_counter()
            act()
            seconds = time.perf_counter() - started
            costs = frame_costs(page.context.browser.stop_tracing())
            report(f"{name} ({len(costs) / seconds:.0f} frames/s)", costs)

        trace("hover", lambda: circle(None))
        trace("zoom to full resolution and back", lambda: wheel(3 * ([1] * 12 + [-1] * 12)))
        wheel([1])
        trace("pan, most boxes in sight", lambda: circle("right"))
        wheel([1] * 11)
        trace("pan at full resolution", lambda: circle("right"))
        editor.press("z")
        editor.read("(state.selection = new Set([state.doc.sheet.boxes.at(-1).key])).size")
        trace("drag one box", lambda: circle("left"))
        editor.press("Control+a", "v")
        x, y = editor.on_screen(*editor.boxes[0][1][:2])
        trace("drag all 2,000", lambda: circle("left"))
        assert editor.saved()["revision"] == 3, "both drags moved boxes"


def make_large_project(folder: Path) -> None:
    for part in range(100):
        (folder / f"day{part}").mkdir(parents=True)
        Image.new("RGB", (640, 480)).save(first := folder / f"day{part}/frame0.jpg")
        for index in range(1, 1000):
            os.link(first, folder / f"day{part}/frame{index}.jpg")
    with Project(folder) as project:
        project.folder.scan()
        project.add_classes(*(f"class {index}" for index in range(20)))
        ids, covers = [record.id for record in project.store.images.all()], frozenset(range(1, 21))
        project.folder.measure_all(ids)
        kinds = [[Box(f"class {(k + n) % 20}", (k, k, k + 50, k + 50), "drawn") for k in range(10)] for n in range(20)]
        project.store.revisions.append([Revision(i, 1, "done", kinds[i % 20], covers) for i in ids])
        project.add_classes("late")


def time_lists(folder: Path) -> None:
    with Server("annotate", folder, "--learner", "none") as server:
        while server.http.get("/status").json()["scanning"]:
            time.sleep(0.5)
        for call in (
            "/status",
            "/images?limit=60",
            "/images?offset=99000&limit=60",
            "/images?subset=done&label=class 3&limit=60",
            "/images?subset=unchecked&label=late&limit=60",
            "/images?search=frame77&limit=60",
            "/images/100000/place",
            "/boxes?label=class 3&after_image=90000&limit=120",
            "/progress",
        ):
            waits = [1000 * server.http.get(call).raise_for_status().elapsed.total_seconds() for _ in range(21)]
            report(f"{call} (first {waits[0]:.0f} ms)", waits[1:])
        merged = server.http.post("/classes/1/merge", json={"into": 2}).raise_for_status()
        print(f"merging a class of {merged.json()['boxes']:,} boxes: {merged.elapsed.total_seconds():.1f} s")


def lists(folder: Path) -> None:
    make_large_project(folder)
    time_lists(folder)


if __name__ == "__main__":
    parts = {"next": next_images, "frames": frames, "lists": lists}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
