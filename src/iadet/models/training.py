"""Training on all the labels with nobody waiting: the paper's mode B."""

import math
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from iadet import cache
from iadet.errors import InputError, ModelError, UnreadableImageError
from iadet.files import replacing
from iadet.formats.labels import Progress, silent
from iadet.layout import Layout, only_server
from iadet.learners.protocol import Example, Learner, Prediction, Studious
from iadet.models.precision import ap50_by_class
from iadet.models.stored import STARTED_FROM, StoredModel, build
from iadet.store import Store
from iadet.worker.examples import example_of
from iadet.worker.loop import MOST_BEHIND

MOST_COMPARED = 200
CATCH_UP_MINUTES = 5


@dataclass(frozen=True)
class TrainingReport:
    images: int
    held_out: int
    ap50_by_class: dict[str, float]
    """On the held-out images, of a model that was trained in the same way without them."""
    before: float | None
    """The AP50 of the project's earlier model on labelled images, which it may have trained on."""
    after: float
    """The same for the newly trained model."""
    replaced: bool

    @property
    def ap50(self) -> float | None:
        return fmean(self.ap50_by_class.values()) if self.ap50_by_class else None

    def __str__(self) -> str:
        lines = [f"Labelled images: {self.images:,}, of which {self.held_out:,} held out."]
        if self.ap50 is None:
            lines.append("No held-out image has an object, so there is no held-out AP50; label more images.")
        else:
            lines.append(f"Held-out AP50: {self.ap50:.3f}, for a model that never saw those images.")
        if len(self.ap50_by_class) > 1:
            lines += [f"  {name}: {value:.3f}" for name, value in self.ap50_by_class.items()]
        if self.before is not None:
            lines.append(f"AP50 on images that it trained on: {self.before:.3f} before, {self.after:.3f} after.")
        lines.append("The new model is in use." if self.replaced else "Nothing better came of it; the old model stays.")
        return "\n".join(lines)


def train(
    model: StoredModel,
    store: Store,
    held_out: Collection[int],
    minutes: float | None,
    progress: Progress = silent,
    in_use: StoredModel | None = None,
    thorough: bool = True,
) -> TrainingReport:
    """The background model has seen every label, so the held-out AP is that of a twin which starts again without them.

    The result is saved if it is no worse than its learner's last, and replaces another learner's model `in_use` if it
    is no worse than that too.
    """
    if minutes is not None and not minutes > 0:
        raise InputError(f"--minutes must be a number above 0, not {minutes}")
    with only_server(model.layout):
        course = _Course(model, store, progress, thorough)
        tested = {image_id: example for image_id, example in course.done.items() if image_id in held_out}
        taught = {i: example for i, example in course.lessons.items() if i not in tested}
        if not (_has_objects(tested) and _has_objects(taught)):
            tested = {}
        compared = tested or dict(list(course.done.items())[:: len(course.done) // MOST_COMPARED + 1])
        seconds = 60 * (minutes or math.inf) / (2 if tested else 1)
        start = model.inherited if model.inherited.exists() else None
        has_weights = model.weights.exists()
        learner = course.learner(model, model.weights if has_weights else start)
        by_class: dict[int, float] = {}
        if tested:
            twin = course.learner(model, start) if has_weights else learner
            course.learn(twin, taught, seconds, "Training without the held-out images")
            by_class = course.score(twin, tested, "Scoring on the held-out images")
            del twin

        def judge(each: Learner, which: str) -> float:
            return fmean(course.score(each, compared, f"Scoring {which}").values() or [0.0])

        before = judge(learner, "the model as it is") if has_weights else None
        trained = course.learn(learner, course.lessons, seconds, "Training on all the images")
        after = judge(learner, "the new model") if trained or before is None else before
        if replaced := before is None or (trained > 0 and after >= before):
            model.weights.parent.mkdir(exist_ok=True)
            with replacing(model.weights) as partial:
                learner.save(partial)
        else:
            model.weights.touch()  # these labels have been weighed, so `catch_up` need not try them again
        if in_use and in_use.name != model.name and in_use.weights.exists():
            after, before = max(after, before or 0), judge(course.learner(in_use, in_use.weights), "the model in use")
            replaced = after >= before
    named = {course.classes[class_id]: value for class_id, value in by_class.items()}
    return TrainingReport(sum(map(bool, course.lessons.values())), len(tested), named, before, after, replaced)


def catch_up(model: StoredModel, store: Store, progress: Progress = silent) -> str | None:
    """Make the weights fit to use, if they are missing or far behind the labels. Returns a remark for the user."""
    changes = [(revision.saved_at, bool(revision.boxes or revision.covers)) for revision in store.revisions.newest()]
    saved = [moment for moment, teaches in changes if teaches]
    if not saved and not (store.settings.get(STARTED_FROM) and model.weights.exists()):
        raise _no_labels(model.layout)
    published = model.weights.stat().st_mtime if model.weights.exists() else -math.inf
    newer = sum(moment > published for moment, _ in changes)  # an undone label counts too
    if newer <= MOST_BEHIND * len(saved):
        return None
    try:
        train(model, store, (), CATCH_UP_MINUTES, progress, thorough=False)
    except (InputError, OSError) as error:
        if not model.weights.exists():
            raise ModelError(f"there is no trained model yet, and none can be trained now: {error}") from error
        return (
            f"The model has not learned the last {min(newer, len(saved)):,} of {len(saved):,} labelled images: {error}"
        )
    return f"The model was behind the labels, so it was trained first, for at most {CATCH_UP_MINUTES} minutes."


class _Course:
    """A project's labels at one moment, to teach and to score by."""

    def __init__(self, model: StoredModel, store: Store, progress: Progress, thorough: bool) -> None:
        self._thorough = thorough
        self._model, self._progress, layout = model, progress, model.layout
        mark, self.classes = store.bulk.settled_mark(), store.classes.live()
        class_ids = {name: class_id for class_id, name in self.classes.items()}
        self.lessons = {
            revision.image_id: example_of(store.images.get(revision.image_id), revision, layout.images, class_ids)
            for revision in store.revisions.newest(until=mark)
        }
        self.done = {i: each for i, each in self.lessons.items() if each and each.covers and each.picture.path.exists()}
        if not _has_objects(self.done):
            if _has_objects({i: each for i, each in self.lessons.items() if each and each.covers}):
                raise InputError(f"{layout.images}: the project's labelled images are not there")
            raise _no_labels(layout)

    def learner(self, model: StoredModel, weights: Path | None) -> Learner:
        return build(model.settings, weights, self.classes, self._model.layout.cache)

    def learn(self, learner: Learner, lessons: Mapping[int, Example | None], seconds: float, stage: str) -> int:
        """Until the learner is idle or the time is up. Returns how many images it trained on."""
        for image_id, example in lessons.items():
            learner.teach(image_id, example)
        if self._thorough and isinstance(learner, Studious):
            learner.rehearse()
        started, trimmer = time.monotonic(), cache.Trimmer(self._model.layout.cache)
        trained = 0
        while time.monotonic() - started < seconds and (images := learner.learn()):
            trained += images
            self._progress(stage, trained, 0)
            trimmer.tick()
        self._progress(stage, trained, trained)
        return trained

    def score(self, learner: Learner, examples: Mapping[int, Example], stage: str) -> dict[int, float]:
        found, trimmer = [Prediction()] * len(examples), cache.Trimmer(self._model.layout.cache)
        for index, example in enumerate(examples.values()):
            with suppress(UnreadableImageError):
                found[index] = replace(learner.predict(example.picture), aids=None)
            self._progress(stage, index + 1, len(examples))
            trimmer.tick()
        return ap50_by_class(list(examples.values()), found)


def _has_objects(examples: Mapping[int, Example | None]) -> bool:
    return any(example and len(example.boxes) for example in examples.values())


def _no_labels(layout: Layout) -> InputError:
    return InputError(
        f"{layout.root}: has no labels to learn from; confirm a few images with boxes in `iadet annotate`, "
        "or take some in with `iadet import`"
    )
