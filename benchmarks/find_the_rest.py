"""What does the first image of a new project cost, if two boxes are drawn and the rest are found by one key?

    python benchmarks/find_the_rest.py DATASET --class NAME

DATASET is anything that `iadet import` reads. Images with fewer than three objects leave nothing to find, and are
passed over. The cost is two clicks for each drawn box, the key, and the paper's formula for the proposals at the
slider's default. It is given as a share of 1 + 2 x objects. Times are CPU milliseconds on one thread.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from iadet import Box, Project
from iadet.evaluation.dataset import draw, read_dataset
from iadet.evaluation.records import Labelled
from iadet.evaluation.robot import judge
from iadet.learners import make_learner
from iadet.learners.protocol import LearnerSettings, Workplace
from iadet.worker.loop import Worker

DRAWN = 2
DEFAULT_SLIDER = 1 / 3
RIGHT_IOU = 0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--class", dest="name", required=True)
    parser.add_argument("--images", type=int, default=20)
    parser.add_argument("--pairs", type=int, default=10, help="random choices of the two boxes, for each image")
    parser.add_argument("--cache", type=Path, help="keep the networks' outputs here between runs")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()

    dataset, chance = read_dataset(given.dataset), random.Random(given.seed)
    name = dataset.class_named(given.name)
    images = draw(dataset.images, [name], given.seed, with_empty=False)
    images = [image for image in images if len(image.objects) > DRAWN][: given.images]
    if not images:
        parser.error(f"no image of {given.dataset} has more than {DRAWN} such objects")
    spent, plain, waits, lost = [], [], [], Counter[str]()
    with new_project(dataset.folder, name, given.cache) as (project, worker):
        for image in images:
            project.queue.note_browsed(project.image(image.path).id)
            while worker.step() and project.mailbox.appearance(image.picture) is None:
                pass
            for _ in range(given.pairs):
                clicks, causes, wait = attempt(project, image, chance.sample(image.objects, len(image.objects)))
                spent.append(clicks)
                plain.append(1 + 2 * len(image.objects))
                waits.append(wait)
                lost.update(causes)
    print(f"{given.dataset.name} {name}, {len(images)} images: {sum(spent) / sum(plain):.3f} of all interactions")
    print(f"  mean of the images' own shares {np.mean(np.divide(spent, plain)):.3f}")
    print(f"  floor {(2 * DRAWN + 2) * len(plain) / sum(plain):.3f}", end="")
    print(*(f", {cause} {clicks / sum(plain):.3f}" for cause, clicks in lost.most_common()), sep="")
    print(f"  answer in {np.median(waits) * 1000:.0f} ms, at most {max(waits) * 1000:.0f}")


@contextmanager
def new_project(folder: Path, name: str, cache: Path | None) -> Iterator[tuple[Project, Worker]]:
    """Nothing is ever saved in it, so every image is its first."""
    with tempfile.TemporaryDirectory() as scratch, Project(folder, scratch) as project:
        project.folder.scan()
        project.add_classes(name)
        learner = make_learner(LearnerSettings(device="cpu", threads=1), Workplace(cache or project.layout.cache))
        with closing(Worker(project.layout, learner)) as worker:
            yield project, worker


def attempt(project: Project, image: Labelled, objects: Sequence[Box]) -> tuple[int, dict[str, float], float]:
    """Draw the first of `objects` and find the rest: the interactions, those lost by cause, and the wait."""
    start = time.process_time()
    found = project.similar(image.path, objects[0].label, [box.box for box in objects[:DRAWN]])
    wait = time.process_time() - start
    verdict = judge([one for one in found if one.score >= DEFAULT_SLIDER], objects[DRAWN:], RIGHT_IOU)
    return 2 * DRAWN + 1 + verdict.interactions, verdict.lost, wait


if __name__ == "__main__":
    main()
