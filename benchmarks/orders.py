"""The orders, measured. DATA is a folder of labelled sets, each as `iadet simulate` reads it.

orders.py likely DATA        images with the class among the first 150, on the virtual clock, with no learner
orders.py informative DATA   interactions to 95% of the final AP50, in the simulator, with the default learner
orders.py rivals DATA        the same for other ways to choose, offline, with a stand-in detector
orders.py scale              an annotator's wait and the worker's turn, at 100,000 images
"""

import argparse
import functools
import os
import shutil
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import order_runs
import order_study as study
from PIL import Image
from platformdirs import user_cache_path

from iadet import Box, Project
from iadet.evaluation.dataset import draw, read_dataset
from iadet.evaluation.records import Run
from iadet.evaluation.session import open_session
from iadet.evaluation.settings import Settings
from iadet.learners.protocol import LearnerSettings, Prediction, Workplace
from iadet.learners.sketching import Sketcher
from iadet.worker.loop import Worker

TASKS = ["voc2007/sheep", "voc2007/bus", "raccoon/raccoon", "pothole/pothole"]
LIKELY_TASKS = ["voc2007/sheep", "voc2007/bottle", "voc2007/chair"]
WAYS = ["random", "uncertainty", "k-centre", "BADGE", "informative"]
KINDS = ["empty", "copies", "full"]
BACKGROUND = "voc2007"
"""Where the empty images come from, for a set that has none."""


class Busy:
    """Proposes nothing, and has always more to learn: the least help and the least time that an order can get."""

    device, version = "cpu", 0

    def __init__(self, *_):
        pass

    set_classes = teach = save = load = __init__

    def learn(self):
        return 20

    def predict(self, picture):
        return Prediction()


def tasks(options):
    """For each task: its class, the images that hold it, and images that do not."""
    names = {BACKGROUND, *(task.split("/")[0] for task in options.tasks or TASKS)}
    sets = {name: read_dataset(options.data / name) for name in names}
    for task in options.tasks or TASKS:
        source, name = task.split("/")
        holding = draw(sets[source].images, [name], 0, with_empty=False)
        yield name, holding, [i for i in draw(sets[BACKGROUND].images, [name], 0, with_empty=True) if not i.boxes]


def cached_tokens(options):
    return study.Tokens(Sketcher(LearnerSettings(), Workplace(options.cache)), options.cache / "tokens")


def likely(options):
    tokens, dataset = cached_tokens(options), read_dataset(options.data / BACKGROUND)
    settings = Settings(order="likely", stop=150, hide_names=True, longest_pause=3, look_seconds=0.6)
    for name in [task.split("/")[1] for task in options.tasks or LIKELY_TASKS]:
        found, wrongly_empty = [], []
        for seed in range(options.seeds):
            pool = draw(dataset.images, [name], seed, with_empty=True)
            holding = {image.path for image in pool if image.objects}
            run = Run(dataset.folder, [name], pool, [], settings, LearnerSettings(seed=seed), options.cache, Busy)
            with (
                patch.object(Sketcher, "sketch", lambda _, path: tokens.sketch(path)),
                patch.object(Sketcher, "namesakes", lambda _, names: []),
                open_session(run, lambda *_: None) as session,
            ):
                session.annotate()
                found.append(sum(step.objects > 0 for step in session.steps))
                empty = session.project.likely_empty(1000)
                wrongly_empty.append(f"{sum(image.path in holding for image in empty)}/{len(empty)}")
        chance = 150 * len(holding) / len(pool)
        print(f"{name}: {found} of {len(holding)} (random: {chance:.0f}); listed as empty but not: {wrongly_empty}")


def rivals(options):
    tokens = cached_tokens(options)
    print("| Pool | Class | Final AP50 | Interactions, random |", " | ".join(WAYS[1:]), "|")
    for name, holding, empty in tasks(options):
        for kind in options.kinds:
            finals, spent = [], []
            for seed in range(options.seeds):
                pool, test = study.make_task(tokens, holding, empty, kind, seed)
                finals.append(study.final_ap50(pool, test, name))
                spent.append([study.interactions_to(0.95 * finals[-1], way, pool, test, name, seed) for way in WAYS])
            means = np.mean(spent, 0)
            shares = " | ".join(f"{mean / means[0]:.2f}" for mean in means[1:])
            print(f"| {kind} | {name} | {np.mean(finals):.2f} | {means[0]:.0f} | {shares} |", flush=True)


def informative(options):
    runs = {name: order_runs.runs_of(name, *images, options.cache) for name, *images in tasks(options)}
    sketch = functools.cache(Sketcher(LearnerSettings(), Workplace(options.cache)).sketch)
    with patch.object(Sketcher, "sketch", lambda _, path: sketch(path)):  # the clock is still charged for each
        order_runs.compare(runs, options.kinds, options.seeds)


def scale(options):
    """The sketches are random vectors: this times the ranking, not the encoder."""
    chance = np.random.default_rng(0)

    def sketch(*_):
        vector = chance.standard_normal(384, np.float32)
        return vector / np.linalg.norm(vector)

    folder = options.cache / f"pool-{options.images}"
    if not folder.exists():
        folder.mkdir(parents=True)
        for index in range(options.images):
            if index % 1000 == 0:
                Image.new("RGB", (64, 48)).save(original := folder / f"{index}.png")
            else:
                os.link(original, folder / f"{index}.png")
        with Project(folder) as project:
            project.folder.scan()
    with (
        tempfile.TemporaryDirectory() as scratch,
        Project(folder, shutil.copytree(folder / ".iadet", Path(scratch, "project"))) as project,
        patch.multiple(
            Sketcher, __init__=lambda *_: None, name="", sketch=sketch, namesakes=lambda *_: [], create=True
        ),
    ):
        project.set_order("likely")
        worker = Worker(project.layout, Busy())
        time_turns(project, worker)
        with patch.multiple("iadet.worker.pool", SKETCHES_PER_STEP=20_000, BYTES_PER_STEP=10**9, ENOUGH_SKETCHES=10**9):
            while project.order().scored < options.images - 200:
                worker.step()
        time_turns(project, worker)
        worker.close()


def time_turns(project, worker):
    waits, turns = [], []
    for index in range(40):
        started = time.perf_counter()
        view = project.next_image()
        waits.append(1000 * (time.perf_counter() - started))
        steps = [(time.perf_counter(), worker.step().kind, time.perf_counter()) for _ in range(4)]
        turns += [1000 * (end - start) for start, kind, end in steps if kind == "sketch"]
        project.save(view.id, [Box("thing", (1, 1, 9, 9))] * (index % 3 == 0))
    print(
        f"{project.order().scored:,} scored: next image, median {np.median(waits):.1f} ms and "
        f"p95 {np.percentile(waits, 95):.1f} ms; a turn of ranking {np.median(turns):.0f} ms",
        flush=True,
    )


if __name__ == "__main__":
    studies = {run.__name__: run for run in (likely, informative, rivals, scale)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=studies)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--tasks", nargs="+", metavar="SET/CLASS")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--cache", type=Path, default=user_cache_path("iadet") / "orders")
    arguments = parser.parse_args()
    studies[arguments.study](arguments)
