"""The job of checking labels: each half of the done images is judged by a fresh model of the other half."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress

from iadet.errors import UnreadableImageError
from iadet.layout import Layout
from iadet.learners import make_learner
from iadet.learners.protocol import Example, Learner, LearnerSettings, Prediction, Studious, Workplace
from iadet.store import Store
from iadet.worker.examples import example_of
from iadet.worker.job_files import Answer, Report
from iadet.worker.suspects import worst_box

LEAST_WITH_BOXES = 10
MOST_TAUGHT, MOST_TAUGHT_PER_CLASS = 200, 30
PASSES, LEAST_TRAINING = 50, 1000
"""Training ends after this many images for each example, or that many in all if it is more, once none is left out."""

Examples = Mapping[int, Example]


def check_labels(layout: Layout, store: Store, settings: LearnerSettings) -> Iterator[Report]:
    mark, class_ids = store.revisions.last_change(), store.classes.ids()
    examples, numbers = {}, {}
    for revision in store.revisions.newest(until=mark):
        if revision.state == "done" and (
            example := example_of(store.images.get(revision.image_id), revision, layout.images, class_ids)
        ):
            examples[revision.image_id], numbers[revision.image_id] = example, revision.number
    classes = {class_id: name for name, class_id in class_ids.items()}
    for report, image_id, found in held_out(examples, classes, settings, Workplace(layout.cache)):
        if found:
            report.answer = Answer(image_id, revision=numbers[image_id], suspect=worst_box(examples[image_id], found))
        yield report


def held_out(
    examples: Examples, classes: Mapping[int, str], settings: LearnerSettings, workplace: Workplace
) -> Iterator[tuple[Report, int, Prediction | None]]:
    """The steps of the work, some with an image's id and the prediction of a model that did not train on it."""
    first, second = _halves(examples, settings.seed)
    for step, taught, judged in ((1, second, first), (3, first, second)):
        learner = make_learner(settings, workplace)
        learner.set_classes(classes)
        for done, total in _train(learner, _lessons(taught, len(classes))):
            yield Report(f"Step {step} of 4, learning from one half", done, total), 0, None
        for done, (image_id, example) in enumerate(judged.items(), start=1):
            found = None
            with suppress(UnreadableImageError):
                found = learner.predict(example.picture)
            yield Report(f"Step {step + 1} of 4, checking the other", done, len(judged)), image_id, found
        del learner


def _halves(examples: Examples, seed: int) -> tuple[Examples, Examples]:
    """Two random halves that share each class evenly, a rare one too."""
    shuffled = sorted(examples.items(), key=lambda entry: entry[1].picture.path)
    random.Random(seed).shuffle(shuffled)
    holding = Counter(class_id for _, example in shuffled for class_id in set(example.class_ids.tolist()))
    shuffled.sort(key=lambda entry: min(((holding[c], c) for c in entry[1].class_ids.tolist()), default=(0, 0)))
    return dict(shuffled[::2]), dict(shuffled[1::2])


def _lessons(examples: Examples, classes: int) -> Examples:
    """As many as are worth the time. The classes, and the empty images, take turns to give one."""
    given: Counter[int] = Counter()
    turns = {}
    for image_id, example in examples.items():
        held = set(example.class_ids.tolist()) or {0}
        turns[image_id] = min(given[class_id] for class_id in held)
        given.update(held)
    chosen = sorted(examples, key=turns.__getitem__)[: max(MOST_TAUGHT, MOST_TAUGHT_PER_CLASS * classes)]
    return {image_id: examples[image_id] for image_id in chosen}


def _train(learner: Learner, examples: Examples) -> Iterator[tuple[int, int]]:
    for image_id, example in examples.items():
        learner.teach(image_id, example)
    done, total = 0, max(PASSES * len(examples), LEAST_TRAINING)
    while (done < total or (isinstance(learner, Studious) and learner.backlog())) and (images := learner.learn()):
        done += images
        yield min(done, total), total
