"""The worker as a `step` function. A process runs it for the editor; the simulator runs it on its own clock."""

from contextlib import suppress
from itertools import chain

from iadet.errors import NotFoundError, UnreadableImageError
from iadet.files import mark_outdated, replacing
from iadet.layout import Layout
from iadet.learners.protocol import Adaptive, Example, Glancing, Learner, LearnerSettings, Picture, Prediction, Studious
from iadet.store import Store
from iadet.worker.chores import Bench, Chore, Work
from iadet.worker.examples import example_of, picture_of
from iadet.worker.jobs import Jobs
from iadet.worker.mailbox import AHEAD, Mailbox
from iadet.worker.pool import PoolScoring

MOST_LAG = (8, 0, 8)
"""How many versions of the model the proposals may lag: for the image on screen, the next, and the one after."""
MOST_LOOKS = 4
"""In a row, a glance counting half. Then training gets a turn, however fast the images come."""
TURNS_PER_DISTANT_LOOK = 5
"""A look at an image that is further off than those waits for training."""
MOST_BEHIND = 0.1
"""The share of the labelled images that weights may lack and still be used away from the editor."""


class Worker:
    def __init__(
        self, layout: Layout, learner: Learner, mailbox: Mailbox | None = None, settings: LearnerSettings | None = None
    ) -> None:
        self.learner = learner
        self._layout, self._mailbox = layout, mailbox or Mailbox(layout.cache)
        self._store = Store(layout.store, read_only=True)
        self._classes: dict[int, str] = {}
        self._taught: dict[int, Example] = {}
        self._mark = self._files_mark = self._turns = 0
        self._looks = 0.0
        self._predicted: dict[Picture, int] = {}
        self._glanced: set[Picture] = set()
        self._trained = False
        bench = Bench(layout, self._store, self._mailbox, learner, settings or LearnerSettings(), self._taught)
        self._chores: list[Chore] = [Jobs(bench), PoolScoring(bench)]

    @property
    def examples(self) -> int:
        return len(self._taught)

    def close(self) -> None:
        self._store.db.close()

    def step(self) -> Work | None:
        """Do the most useful small piece of work. None means that there is none."""
        self.follow_labels()
        wanted = self._wanted()
        unseen = [picture for picture in wanted if picture not in self._predicted]
        lags = {picture: self.learner.version - self._predicted[picture] for picture in wanted if picture not in unseen}
        # The annotators' lines are interleaved. The more there are, the less often each is refreshed.
        people = max(round(len(wanted) / (1 + AHEAD)), 1)
        near = dict(zip(wanted, (most + people - 1 for most in MOST_LAG for _ in range(people)), strict=False))
        overdue = [picture for picture, most in near.items() if lags.get(picture, 0) > most]
        soon = bool(unseen) and unseen[0] in near
        may_look = self._looks < MOST_LOOKS if soon else self._turns >= TURNS_PER_DISTANT_LOOK
        return (
            self._glance([picture for picture in unseen if picture not in self._glanced])
            or self._predict(overdue)
            or self._predict(unseen if may_look else [])
            or (self._chore(idle=False) if self._trained else None)
            or self._learn()
            or self._predict(unseen)
            or self._predict([picture for picture, lag in lags.items() if lag])
            or self._chore(idle=True)
            or self._adapt()
        )

    def follow_labels(self) -> None:
        """Tell the learner of the classes and annotations that changed."""
        # In this order, every class that a revision up to the mark names is known.
        mark, class_ids = self._store.revisions.last_change(), self._store.classes.ids()
        classes = {class_id: name for name, class_id in class_ids.items()}
        if classes != self._classes:
            self._classes = classes
            self.learner.set_classes(classes)
        files = self._store.images.file_changes(self._files_mark)
        records = map(self._store.images.get, files.values())
        refiled = (self._store.revisions.get(record.id, record.revision) for record in records)
        for revision in chain(self._store.revisions.newest(self._mark, mark), refiled):
            record = self._store.images.get(revision.image_id)
            example = example_of(record, revision, self._layout.images, class_ids)
            self.learner.teach(record.id, example)
            self._taught.pop(record.id, None)
            if example:
                self._taught[record.id] = example
        self._mark, self._files_mark = mark, max(files, default=self._files_mark)

    def publish(self, learner_name: str) -> None:
        """Write the weights so that a crash leaves the old ones or the new."""
        target = self._layout.weights(learner_name)
        target.parent.mkdir(exist_ok=True)
        with replacing(target) as partial:
            self.learner.save(partial)
            if isinstance(self.learner, Studious) and self.learner.backlog() > MOST_BEHIND * len(self._taught):
                mark_outdated(partial)

    def _wanted(self) -> list[Picture]:
        records = []
        for image_id in self._mailbox.wanted():
            with suppress(NotFoundError):  # the scan drops an unlabelled image whose file has gone
                records.append(self._store.images.get(image_id))
        wanted = [picture_of(record, self._layout.images) for record in records if record.width]
        self._predicted = {picture: version for picture, version in self._predicted.items() if picture in wanted}
        self._glanced.intersection_update(wanted)
        return wanted

    def _glance(self, pictures: list[Picture]) -> Work | None:
        """Rough proposals for all that is coming go first, so that the quickest annotator still gets some."""
        if not pictures or self._looks >= MOST_LOOKS or not isinstance(self.learner, Glancing):
            return None
        try:
            prediction = self.learner.glance(pictures[0])
        except UnreadableImageError:
            prediction = Prediction()
        if prediction is None:
            return None
        self._mailbox.set_prediction(pictures[0], prediction, glanced=True)
        self._glanced.add(pictures[0])
        self._looks += 0.5
        return Work("glance")

    def _predict(self, pictures: list[Picture]) -> Work | None:
        if not pictures:
            return None
        picture = pictures[0]
        work = Work("refresh" if picture in self._predicted else "second look" if picture in self._glanced else "look")
        if work.kind != "refresh":
            self._looks, self._turns = self._looks + 1, 0
        try:
            prediction = self.learner.predict(picture)
        except UnreadableImageError:
            prediction = Prediction()
        self._mailbox.set_prediction(picture, prediction)
        self._predicted[picture] = self.learner.version
        return work

    def _chore(self, idle: bool) -> Work | None:
        self._trained = False
        self._chores.reverse()  # they take turns, so that a long job does not stop the ranking
        return next((work for chore in self._chores if (work := chore.step(idle))), None)

    def _adapt(self) -> Work | None:
        images = self.learner.adapt() if isinstance(self.learner, Adaptive) else 0
        return Work("learn", images) if images else None

    def _learn(self) -> Work | None:
        self._looks, self._turns = 0, self._turns + 1
        images = self.learner.learn()
        self._trained = images > 0
        return Work("learn", images) if images else None
