"""Does a fine-tuning learner's AP rise on real images, and what does it cost?

    python benchmarks/finetune.py DATASET [--learner NAME [--set OPTION=VALUE]...]

DATASET is anything that `iadet import` reads. Without --learner, each learner runs in turn at a scale that suits
one core. Times are the process's CPU seconds on one thread.
"""

import argparse
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from iadet.evaluation.dataset import draw, read_dataset
from iadet.evaluation.records import Labelled
from iadet.evaluation.scoring import average_precision
from iadet.learners import make_learner
from iadet.learners.protocol import Learner, LearnerSettings, Workplace
from iadet.project import Project
from iadet.worker.loop import Worker

BRIEF_RUNS = {
    "ssd300": {"start": "imagenet", "frozen": "true", "epochs": "2"},
    "fasterrcnn": {"start": "imagenet", "size": "224", "epochs": "3"},
    "facebook/detr-resnet-50": {"size": "320", "epochs": "3"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--learner")
    parser.add_argument("--set", action="append", default=[], metavar="OPTION=VALUE")
    parser.add_argument("--class", dest="name", help="one class, in place of all")
    parser.add_argument("--train", type=int, default=32, help="images to train on")
    parser.add_argument("--test", type=int, default=20, help="other images to score on")
    parser.add_argument("--batch-size", type=int, default=2)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()

    dataset = read_dataset(given.dataset)
    classes = [dataset.class_named(given.name)] if given.name else dataset.classes
    images = draw(dataset.images, classes, given.seed, with_empty=False)
    if len(images) < given.train + given.test:
        parser.error(f"{given.dataset} has only {len(images)} such images")
    test, pool = images[: given.test], images[given.test :][: given.train]
    for name in [given.learner] if given.learner else BRIEF_RUNS:
        options = BRIEF_RUNS.get(name, {}) | dict(pair.split("=", 1) for pair in given.set)
        print(name, *(f"{option}={value}" for option, value in options.items()))
        settings = LearnerSettings(name, options, given.device, 1, given.seed, given.batch_size)
        with tempfile.TemporaryDirectory() as scratch, Project(dataset.folder, scratch) as project:
            project.folder.scan()
            project.add_classes(*classes)
            for image in pool:
                project.save(image.path, image.boxes)
            run(project, settings, test)


def run(project: Project, settings: LearnerSettings, test: Sequence[Labelled]) -> None:
    learner, class_ids = make_learner(settings, Workplace(project.layout.cache)), project.store.classes.ids()
    with closing(Worker(project.layout, learner)) as worker:
        worker.follow_labels()
        score("before", learner, test, class_ids)
        first_version, images, seconds = learner.version, 0, 0.0
        while True:
            version, start = learner.version, time.process_time()
            if not (work := worker.step()):
                break
            images, seconds = images + work.images, seconds + time.process_time() - start
            if version == first_version != learner.version:
                score("after one epoch", learner, test, class_ids)
        score("at the end", learner, test, class_ids)
        print(f"  trained on {images} images, {seconds / images:.2f} core-seconds each")


def score(moment: str, learner: Learner, test: Sequence[Labelled], class_ids: Mapping[str, int]) -> None:
    start = time.process_time()
    found = [learner.predict(image.picture) for image in test]
    each = (time.process_time() - start) / len(test)
    ap50, _ = average_precision(test, found, class_ids)
    proposed = sum(int(one.proposed.sum()) for one in found)
    print(f"  {moment:16} AP50 {ap50:.3f}, {proposed} boxes proposed, {each:.2f} core-seconds an image", flush=True)


if __name__ == "__main__":
    main()
