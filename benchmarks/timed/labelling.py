"""The loop of next and save, alone and in a team, and an image with very many boxes."""

import time

import numpy as np

from iadet import Box, Project
from timed import painting
from timed.clock import SAME, TENFOLD, p95, python
from timed.inputs import COMMON, labelled, random_boxes, write_photos
from timed.running import annotating, editing, serving

TURN, LARGE = "Save and next picture, p95", (10_000, 10_000)


def run(count, kept, scratch):
    images, project = labelled(count, kept, scratch)
    with serving(images, project) as server:
        with editing(server) as editor:
            painting.time_next_images(editor, TURN, 20, 300)
        with server.time.waits(TURN, SAME, p95) as waits, annotating(server, waits):
            time.sleep(3)
        with server.time.waits("The same for 8 people", SAME, p95) as waits, annotating(server, waits, 8, 0.2) as saved:
            time.sleep(4)
        server.time("Change the order", SAME, lambda: server.call("PUT /order", name="file"), 5)

    with Project(images, project) as opened:
        assert len(saved) == len(dict(saved)), "an image was served twice"
        assert all(opened.history(path)[0].author == name for path, name in saved), "a save was lost"
        time_turns(opened, TURN, 40)
        python("Change the order", SAME, lambda: opened.set_order("file"), 5)


def time_turns(project, feature, count):
    image = project.next_image()
    with python.waits(feature, SAME, p95) as waits:
        for _ in range(count):
            start = time.perf_counter()
            project.save(image.id, [Box(COMMON, (10, 10, 90, 90))])
            project.picture((image := project.next_image()).id)
            waits.append(time.perf_counter() - start)


def run_crowd(count, kept, scratch):
    """On 100 megapixels, with 20 earlier versions."""
    if not (images := kept / "crowd").exists():
        write_photos(images, 1, LARGE, quality=85)
    boxes = [Box(*box) for box in random_boxes(count - 1, LARGE)] + [Box(COMMON, (4000, 4000, 6000, 6000))]
    with Project(images, scratch) as project:
        project.folder.scan()
        turns = (boxes[shift:-1] + boxes[:shift] + boxes[-1:] for shift in range(20))
        python("Save", TENFOLD, lambda: project.save(1, next(turns), done=False), 20)
        python("Open", TENFOLD, lambda: project.image(1), 9)
        python("History of 20 versions", TENFOLD, lambda: project.history(1), 3)

    with serving(images, scratch) as server:
        image = server.time("Open", TENFOLD, lambda: server.call("GET /images/1"), 9).json()
        server.time("History of 20 versions", TENFOLD, lambda: server.call("GET /images/1/history"), 3)
        with editing(server) as editor:
            editor.does("History of 20 versions", TENFOLD, "r", "$('dialog.history option').length")
            editor.press("Escape")
            time_gestures(editor)
            assert editor.saved()["revision"] == 22, "both drags moved boxes"
        numbers = iter(range(22, 99))

        def save():
            boxes = image["boxes"][:: (-1) ** (number := next(numbers))]
            server.call("PUT /images/1/annotation", revision=number, done=False, boxes=boxes)

        server.time("Save", TENFOLD, save, 9)


def time_gestures(editor):
    mouse, middle = editor.page.mouse, editor.on_screen(5000, 5000)

    def circle(button, x, y):
        mouse.move(x, y)
        mouse.down(button=button)
        for step in range(50):
            mouse.move(x + 120 * np.sin(step / 10), y + 90 * np.sin(step / 7))
        mouse.up(button=button)

    def wheel(notches):
        mouse.move(*middle)
        for notch in notches:
            mouse.wheel(0, -100 * notch)
            editor.page.evaluate("new Promise(requestAnimationFrame)")

    painting.time_frames(editor, "A frame of zooming, p95", lambda: wheel(2 * ([1] * 12 + [-1] * 12) + [1]))
    painting.time_frames(editor, "A frame of panning, p95", lambda: circle("right", *middle))
    editor.press("z")
    editor.read("(state.selection = new Set([state.doc.sheet.boxes.at(-1).key])).size")
    painting.time_frames(editor, "A frame of dragging one box, p95", lambda: circle("left", *middle))
    editor.press("Control+a", "v")
    corner = editor.on_screen(*editor.boxes[0][1][:2])
    painting.time_frames(editor, "A frame of dragging all, p95", lambda: circle("left", *corner))
