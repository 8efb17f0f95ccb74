"""Do the intervals of `iadet estimate` hold the truth, and does `iadet find-mistakes` find planted mistakes?

    python benchmarks/finishing.py stops DATASET:CLASS [DATASET:CLASS ...]
    python benchmarks/finishing.py mistakes DATASET:CLASS --images 100 --work DIR

A DATASET is whatever `iadet simulate` takes.
"""

import argparse
import functools
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from iadet.boxes import iou, stack
from iadet.evaluation.dataset import draw, read_dataset
from iadet.learners.protocol import Example, LearnerSettings, Prediction, Workplace
from iadet.project.finishing.estimates import Sample, estimate, recent
from iadet.project.queue import SAMPLE_EVERY
from iadet.worker.checking import held_out
from iadet.worker.suspects import worst_box

UNSEEN_SHARE = 0.1
PLANTED_SHARE, KINDS = 0.05, ("missing", "stray", "shifted")

dataset = functools.cache(read_dataset)


def images_of(task, *, with_empty):
    source, _, name = task.rpartition(":")
    found = dataset(Path(source))
    return draw(found.images, [found.class_named(name)], 0, with_empty=with_empty)


def simulated_stop(counts, ranked, random):
    """The estimate and the truth at one stop, with real numbers of objects and a made-up model that improves."""
    size = len(counts)
    stop = random.integers(20 * SAMPLE_EVERY if ranked else 20, 0.6 * size)
    shuffled, likeliest = iter(random.permutation(size)), iter(np.argsort(random.normal(size=size) - 2 * (counts > 0)))
    is_sample = (np.arange(size) % SAMPLE_EVERY == 0) | (not ranked)
    order = {}
    for sampled in is_sample:
        order[next(image for image in (shuffled if sampled else likeliest) if image not in order)] = None
    counts = counts[list(order)]

    # The objects of one image are hard together, and so are its false boxes.
    hardness, owners = random.normal(size=size), np.repeat(np.arange(size), counts)
    needs = hardness[owners] + random.logistic(size=len(owners))
    lures = np.repeat(np.arange(size), random.poisson((0.1 + 0.4 * counts) * np.exp(0.7 * hardness)))
    lure_strengths, best, pace = random.random(len(lures)), random.uniform(0.5, 3), random.uniform(3, 15)

    def outcome(labelled):
        """Right proposals, proposals and objects of each image, from a model that knows `labelled` images."""
        raw = 1 / (1 + labelled / pace)
        right = np.bincount(owners, needs < (best - 3 * raw)[owners], size)
        wrong = np.bincount(lures, lure_strengths < (0.4 + 0.6 * raw)[lures], size)
        return np.stack([right, right + wrong, counts], 1)

    seen = random.random(size) > UNSEEN_SHARE
    trials = outcome(np.arange(size))
    right, shown = trials[:, 0] * seen, trials[:, 1] * seen
    seconds = (1 + shown - right + 2 * (counts - right)) * random.lognormal(0, 0.5, size)
    places = np.flatnonzero(is_sample[:stop])
    looked, done = places[seen[places]], counts[:stop].astype(float)
    sample = Sample(
        done[places],
        seconds[places],
        stop - places,
        done[::-1].cumsum()[::-1][places],
        max(done @ done / max(done.sum(), 1), 1),
        trials[looked[len(looked) - recent(len(looked)) :]],
    )
    right, shown, objects = outcome(np.full(size, stop))[stop:].sum(0)
    truth = {"objects_left": objects, "objects_missed": objects - right, "seconds_left": seconds[stop:].sum()}
    truth |= {"precision": right / shown} if shown else {}
    truth |= {"recall": right / objects} if objects else {}
    return estimate(sample, size - stop), truth


def stops(arguments):
    random = np.random.default_rng(arguments.seed)
    pools = [np.array([len(image.boxes) for image in images_of(task, with_empty=True)]) for task in arguments.tasks]
    for order, usable in (("random", pools), ("ranked", [pool for pool in pools if len(pool) > 50 * SAMPLE_EVERY])):
        sides = defaultdict(Counter)
        for stop in range(arguments.stops if usable else 0):
            found, truth = simulated_stop(usable[stop % len(usable)], order == "ranked", random)
            for name, value in truth.items():
                if figure := getattr(found, name):
                    sides[name]["below" if value < figure.low else "above" if value > figure.high else "held"] += 1
        for name, side in sorted(sides.items()):
            print(f"{order:8}{name:16}held in {side['held'] / side.total():.1%} of {side.total()} stops  {dict(side)}")


def planted(example, kind, sizes, random):
    """`example` with one box removed, added at random in the size of a real one, or moved to an IoU of 0.2 to 0.5."""
    boxes, frame = example.boxes.copy(), np.array([example.picture.width, example.picture.height])
    index = random.integers(len(boxes))
    if kind == "missing":
        boxes = np.delete(boxes, index, 0)
    for _ in range(0 if kind == "missing" else 1000):
        if kind == "stray":
            size = sizes[random.integers(len(sizes))] * frame
            corner = random.random(2) * (frame - size)
            box = np.array([[*corner, *(corner + size)]], np.float32)
            if iou(box, boxes).max() < 0.3:
                boxes = np.concatenate([boxes, box])
                break
        else:
            shift = random.uniform(-0.6, 0.6, 2) * (boxes[index, 2:] - boxes[index, :2])
            box = (boxes[[index]] + np.tile(shift, 2)).clip(0, np.tile(frame, 2)).astype(np.float32)
            if 0.2 < iou(box, boxes[[index]]).max() < 0.5:
                boxes[index] = box[0]
                break
    return replace(example, boxes=boxes, class_ids=np.ones(len(boxes), np.int64))


def plant(examples, seed):
    """The examples with a mistake in 5% of them, and the kind of each."""
    random = np.random.default_rng(seed)
    sizes = np.concatenate(
        [(e.boxes[:, 2:] - e.boxes[:, :2]) / (e.picture.width, e.picture.height) for e in examples.values()]
    )
    chosen = random.choice(len(examples), round(PLANTED_SHARE * len(examples)), replace=False).tolist()
    kinds = {key: KINDS[(seed + turn) % len(KINDS)] for turn, key in enumerate(chosen)}
    return examples | {key: planted(examples[key], kind, sizes, random) for key, kind in kinds.items()}, kinds


def top_tenth(examples, predictions):
    scores = {key: found.score for key in examples if (found := worst_box(examples[key], predictions[key]))}
    return sorted(scores, key=lambda key: -scores[key])[: round(len(examples) / 10)]


def predictions_for(examples, name, work):
    """Kept in `work`, so that the ranking can be measured again without a model."""
    fields, file = ("boxes", "class_ids", "scores", "proposed"), work / f"{name}-{len(examples)}.npz"
    if not file.exists():
        started, steps = time.process_time(), held_out(examples, {1: name}, LearnerSettings(), Workplace(work))
        arrays = {f"{key} {field}": getattr(found, field) for _, key, found in steps if found for field in fields}
        np.savez(file, **arrays)
        print(f"{time.process_time() - started:.0f} core-seconds")
    with np.load(file) as arrays:
        return {key: Prediction(*(arrays[f"{key} {field}"] for field in fields)) for key in examples}


def examples_of(task, count):
    examples = {}
    for key, image in enumerate(images_of(task, with_empty=False)[:count]):
        boxes, hard = stack(box.box for box in image.objects), (b for b in image.boxes if b not in image.objects)
        ones = np.ones(len(boxes), np.int64)
        examples[key] = Example(image.picture, boxes, ones, stack(box.box for box in hard), frozenset({1}))
    return examples


def mistakes(arguments):
    """The models train on the first planting. An image's prediction owes nothing to its labels, so it serves all."""
    arguments.work.mkdir(parents=True, exist_ok=True)
    for task in arguments.tasks:
        examples = examples_of(task, arguments.images)
        predictions = predictions_for(plant(examples, 0)[0], task.rpartition(":")[2], arguments.work)
        found, total = Counter(), Counter()
        for seed in range(arguments.plantings):
            spoiled, kinds = plant(examples, seed)
            total.update(kinds.values())
            found.update(kinds[key] for key in top_tenth(spoiled, predictions) if key in kinds)
            if seed == 0:
                print(f"{task}, {len(examples)} images: {found.total()} of the {total.total()} that it trained with")
        shares = ", ".join(f"{kind} {found[kind] / total[kind]:.0%}" for kind in KINDS)
        print(f"  {found.total() / total.total():.0%} of {total.total()} in {arguments.plantings} plantings: {shares}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["stops", "mistakes"])
    parser.add_argument("tasks", nargs="+", metavar="DATASET:CLASS")
    parser.add_argument("--stops", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--images", type=int, default=100)
    parser.add_argument("--plantings", type=int, default=100)
    parser.add_argument("--work", type=Path, default=Path("finishing-work"))
    given = parser.parse_args()
    {"stops": stops, "mistakes": mistakes}[given.measure](given)
