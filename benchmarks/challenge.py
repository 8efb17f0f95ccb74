"""One challenge of the default learner, with all the spare time that it wants, and what its winner is worth."""

import argparse
import logging
from itertools import islice
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from iadet.boxes import stack
from iadet.evaluation.dataset import draw, read_dataset
from iadet.learners import make_learner
from iadet.learners.fused.challenge import JUDGED_ON
from iadet.learners.protocol import Example, LearnerSettings, Workplace
from iadet.models.precision import ap50_by_class

BEFORE, TESTED, TURNS_PER_IMAGE, TURNS_AFTER = 50, 40, 5, 50


def example(image):
    boxes = stack(box.box for box in image.objects)
    return Example(image.picture, boxes, np.ones(len(boxes), np.int64), stack([]), frozenset({1}))


def train(turns):
    list(islice(iter(learner.learn, 0), turns))


def score(when):
    print(f"AP50 {when}: {ap50_by_class(test, [learner.predict(each.picture) for each in test])[1]:.3f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--class", dest="name", required=True)
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("iadet").setLevel(logging.INFO)
    examples = list(map(example, draw(read_dataset(options.dataset).images, [options.name], 0, with_empty=False)))
    test = examples[-TESTED:]
    (cache := user_cache_path("iadet") / "iadet-simulation").mkdir(parents=True, exist_ok=True)
    learner = make_learner(LearnerSettings(), Workplace(cache))
    learner.set_classes({1: options.name})
    for number, each in enumerate(examples[: BEFORE + JUDGED_ON]):
        learner.teach(number, each)
        train(TURNS_PER_IMAGE)
        if number < BEFORE:
            list(iter(learner.adapt, 0))
    score("of the model in use")
    if list(iter(learner.adapt, 0)):
        score("of the winner, as it takes over")
        train(TURNS_AFTER)
        score(f"after {TURNS_AFTER} more turns")
