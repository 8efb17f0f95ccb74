"""`benchmarks/orders.py informative`: the order against random, in the simulator, with the default learner.

A task has one set of files for all seeds, so the frozen networks see each once. Each run's curve is kept as it ends,
and an interrupted study goes on from there.
"""

import json
import random
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
from order_study import moved, varied

from iadet.evaluation.records import Labelled, Run
from iadet.evaluation.scoring import average_precision
from iadet.evaluation.session import open_session
from iadet.evaluation.settings import Settings
from iadet.images.decode import load
from iadet.learners import make_learner
from iadet.learners.protocol import LearnerSettings, Picture

DISTINCT, REPEATED, TESTED, TESTED_EMPTY = 16, 3, 25, 5
GAIN, SCORE_EVERY, FINAL_SEED = 0.95, 1.25, 100
SETTINGS = Settings(hide_names=True, longest_pause=3, first_look=10)


class Reached(Exception):
    pass


def written(folder, image, variant=0):
    path, pixels = folder / f"{image.picture.path.stem}-{variant}.jpg", varied(load(image.picture.path), variant)
    if not path.exists():
        pixels.save(path, quality=95)
    boxes = [replace(box, box=tuple(box.box * np.array(pixels.size * 2))) for box in moved(image, variant)]
    return Labelled(path.name, Picture(path, *pixels.size), boxes)


def runs_of(name, holding, empty, cache):
    """By kind of pool. All three have the same DISTINCT images with the class, and the same test set."""
    (folder := cache / "pools").mkdir(parents=True, exist_ok=True)
    full, others = [written(folder, image) for image in holding[:DISTINCT]], range(9 * DISTINCT)
    pools = {
        "empty": full + [written(folder, empty[index]) for index in others],
        "copies": full + [written(folder, holding[index % REPEATED], 1 + index // REPEATED) for index in others],
        "full": full,
    }
    test, features = holding[-TESTED:] + empty[-TESTED_EMPTY:], cache / "features"
    return {
        kind: Run(folder, [name], pool, test, SETTINGS, LearnerSettings(), features) for kind, pool in pools.items()
    }


def annotate(run, order, seed, goal):
    """[interactions, images, test AP50] until that reaches `goal`. With no goal, at the end alone."""
    learners, curve = [], [[0, 0, 0.0]]  # a class with a hidden name gets no box before its first label

    def build(*given):
        learners.append(make_learner(*given))
        return learners[0]

    def spent():
        return sum(step.interactions for step in session.steps)

    def score():
        found = [learners[0].predict(image.picture) for image in run.test]
        ap50 = average_precision(run.test, found, session.class_ids())[0] if any(len(f.boxes) for f in found) else 0.0
        curve.append([spent(), len(session.steps), ap50])
        return ap50

    def watch(*_):
        taught = any(step.objects for step in session.steps[:-1])
        if goal and taught and spent() >= SCORE_EVERY * curve[-1][0] and score() >= goal:
            raise Reached

    pool, settings = random.Random(seed).sample(run.pool, len(run.pool)), replace(run.settings, order=order)
    seeded = replace(run, pool=pool, test=[], settings=settings, learner=LearnerSettings(seed=seed), factory=build)
    with open_session(seeded, watch) as session, suppress(Reached):
        session.annotate()
        score()
    return curve


def outcome(runs, kind, order, seed, goal=None):
    """The last point of a run's curve."""
    file = runs[kind].cache.parent / f"{runs[kind].classes[0]}-{kind}-{order}-{seed}.json"
    if not file.exists():
        started = time.process_time()
        file.write_text(json.dumps(annotate(runs[kind], order, seed, goal)))
        print(file.stem, file.read_text(), f"{time.process_time() - started:.0f} core-seconds", flush=True)
    return json.loads(file.read_text())[-1]


def compare(tasks, kinds, seeds):
    """`tasks` has the `runs_of` each class. It goes seed by seed, so that what is done at any time is balanced."""
    finals = {name: outcome(runs, "full", "random", FINAL_SEED)[2] for name, runs in tasks.items()}
    ends = {(kind, name): [] for kind in kinds for name in tasks}
    for seed in range(seeds):
        for (kind, name), found in ends.items():
            found.append([outcome(tasks[name], kind, o, seed, GAIN * finals[name]) for o in ("random", "informative")])
    print("| Pool | Class | Final AP50 | Random | `informative` | Share | Seeds won, lost | Never reached |")
    for (kind, name), found in ends.items():
        (theirs, ours), _, reached = np.array(found).T
        spent = " | ".join(f"{one.mean():.0f} ({one.min():.0f} to {one.max():.0f})" for one in (theirs, ours))
        short = ", ".join(map(str, (reached < GAIN * finals[name]).sum(1)))
        share, won, lost = ours.sum() / theirs.sum(), (ours < theirs).sum(), (ours > theirs).sum()
        print(f"| {kind} | {name} | {finals[name]:.2f} | {spent} | {share:.2f} | {won}, {lost} | {short} |")
