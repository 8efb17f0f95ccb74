"""A long project in real time: the model's gain, memory, the cache, a new class, and going idle.

The pictures are generated: turned letters, each a class, among strokes and rings on a mottled ground.
"""

import argparse
import string
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from PIL import Image, ImageDraw, ImageFont

from iadet import Box, Project
from iadet.evaluation.robot import judge
from iadet.learners.protocol import LearnerSettings
from iadet.worker.supervisor import supervised

SIZE, LETTERS, ROWS = (480, 360), string.ascii_uppercase[:12], 10
LATE_CLASS, LATE_IMAGES, LATE_PAUSE = "ring", 20, 3
IDLE_SECONDS = 20


def draw(folder, number):
    chance = np.random.default_rng(number)
    picture = Image.fromarray(chance.integers(20, 140, (9, 12, 3), np.uint8)).resize(SIZE, Image.Resampling.BICUBIC)
    pen, boxes = ImageDraw.Draw(picture), []
    for _ in range(25):
        start, colour = chance.uniform(0, SIZE), tuple(chance.integers(0, 255, 3))
        pen.line([*start, *(start + chance.normal(0, 30, 2))], colour, int(chance.integers(2, 6)))
    for place, cell in enumerate(chance.permutation(12)[: chance.integers(3, 7)]):
        label, mask = str(chance.choice(list(LETTERS))) if place else LATE_CLASS, Image.new("L", (120, 120))
        if place:
            font = ImageFont.load_default(chance.uniform(45, 90))
            ImageDraw.Draw(mask).text((60, 60), label, 255, font, anchor="mm")
        else:
            ImageDraw.Draw(mask).circle((60, 60), chance.uniform(18, 35), None, 255, 10)
        mask = mask.rotate(chance.uniform(-40, 40), translate=chance.uniform(-20, 20, 2).tolist())
        corner = (120 * int(cell % 4), 120 * int(cell // 4))
        picture.paste(tuple(chance.integers(130, 255, 3)), corner, mask)
        boxes.append(Box(label, tuple(map(float, np.add(mask.getbbox(), corner * 2)))))
    picture.save(folder / f"{number}.jpg", quality=90)
    return f"{number}.jpg", boxes


def label(project, truth, pause, classes):
    """One image: the interactions, those without help, the seconds to the next image, and whether it was looked at."""
    view = project.next_image()
    boxes = [box for box in truth[view.path] if box.label in classes]
    time.sleep(pause)
    started = time.perf_counter()
    project.save(view.id, boxes)
    project.next_image()
    wait = time.perf_counter() - started
    return judge(view.proposals, boxes, 0.5).interactions, 1 + 2 * len(boxes), wait, view.predicted


def megabytes(processes):
    """Mapped files are left out, since the system drops them at need."""
    return sum(each.rss - each.shared for each in map(psutil.Process.memory_info, processes)) / 2**20


def cache_megabytes(project):
    files = list(project.layout.cache.glob("*/*"))
    return sum(file.stat().st_size for file in files if file.exists()) / 2**20


def late_class(project, truth):
    """The first images with a new class, until one's box is proposed."""
    for count in range(1, LATE_IMAGES + 1):
        label(project, truth, LATE_PAUSE, [*LETTERS, LATE_CLASS])
        view = project.next_image()
        if judge(view.proposals, [box for box in truth[view.path] if box.label == LATE_CLASS], 0.5).matched:
            return f"proposed after {count} images, {(count - 1) * LATE_PAUSE} s after its first box"
    return f"not proposed within {LATE_IMAGES} images"


def run(folder, options):
    with ProcessPoolExecutor() as pool:
        truth = dict(pool.map(partial(draw, folder), range(options.images), chunksize=100))
    with Project(folder) as project, supervised(project.layout, LearnerSettings()):
        project.add_classes(*LETTERS)
        project.next_image()
        time.sleep(10)
        everyone = [psutil.Process(), *psutil.Process().children(recursive=True)]
        print("| Images done | t_A / t_N | Looked at in time | Wait, p95, ms | Memory, MB | Cache, MB |")
        for row in range(1, ROWS + 1):
            steps = np.array([label(project, truth, options.pause, LETTERS) for _ in range(options.done // ROWS)])
            ratio, wait = steps[:, 0].sum() / steps[:, 1].sum(), 1000 * np.percentile(steps[:, 2], 95)
            sizes = f"{megabytes(everyone):.0f} | {cache_megabytes(project):.0f}"
            print(f"| {row * len(steps)} | {ratio:.3f} | {steps[:, 3].mean():.0%} | {wait:.0f} | {sizes} |", flush=True)
        print("A new class:", late_class(project, truth), flush=True)
        stopped = time.perf_counter()
        while project.model_status().phase == "learning":
            time.sleep(1)
        rest = time.perf_counter() - stopped
        time.sleep(IDLE_SECONDS)
        print(f"Idle after {rest:.0f} s, and then at {everyone[-1].cpu_percent(IDLE_SECONDS):.1f}% of a core")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=10_000)
    parser.add_argument("--done", type=int, default=2000)
    parser.add_argument("--pause", type=float, default=0.9, help="seconds on each image")
    with tempfile.TemporaryDirectory() as scratch:
        run(Path(scratch), parser.parse_args())
