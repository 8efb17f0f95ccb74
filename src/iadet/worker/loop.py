"""The worker as a `step` function. A process runs it for the editor; the simulator runs it on its own clock."""

from dataclasses import dataclass
from typing import Literal

from iadet.errors import UnreadableImageError
from iadet.files import replacing
from iadet.layout import Layout
from iadet.learners.protocol import Learner, Picture, Prediction
from iadet.store import Store
from iadet.worker.examples import example_of, picture_of
from iadet.worker.mailbox import Mailbox

URGENT = 2
"""How many wanted images are kept up to date with the model: the one on screen and the next."""


@dataclass(frozen=True)
class Work:
    """One step: a first look at an image, a fresh prediction for one seen before, or training."""

    kind: Literal["look", "refresh", "learn"]
    images: int = 1


class Worker:
    def __init__(self, layout: Layout, learner: Learner) -> None:
        self.learner = learner
        self._layout, self._mailbox = layout, Mailbox(layout.cache)
        self._store = Store(layout.store, read_only=True)
        self._classes: dict[int, str] = {}
        self._taught: dict[int, Picture] = {}
        self._mark = 0
        self._predicted: dict[Picture, int] = {}
        self._last: Work | None = None
        self._new_labels = False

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
        stale = [picture for picture in wanted if self._predicted.get(picture) != self.learner.version]
        # The next image before the one on screen, whose proposals the annotator already has.
        urgent = [picture for picture in stale if picture in wanted[1:URGENT]]
        just_learned = self._last is not None and self._last.kind == "learn"
        if unseen and unseen[0] in wanted[:URGENT] and (just_learned or not self._new_labels):
            work = self._predict(unseen[:1])
        elif just_learned:
            work = self._predict(urgent) or self._predict(unseen) or self._learn() or self._predict(stale)
        else:
            # Training gets every other turn, or a quick annotator would leave it none.
            work = self._predict([p for p in urgent if p not in unseen]) or self._learn() or self._predict(stale)
        self._last = work
        return work

    def follow_labels(self) -> None:
        """Tell the learner of the classes and annotations that changed."""
        # In this order, every class that a revision up to the mark names is known.
        mark, class_ids = self._store.revisions.last_change(), self._store.classes.ids()
        classes = {class_id: name for name, class_id in class_ids.items()}
        if classes != self._classes:
            self._classes = classes
            self.learner.set_classes(classes)
        if mark != self._mark:
            for revision in self._store.revisions.newest(self._mark, mark):
                record = self._store.images.get(revision.image_id)
                example = example_of(record, revision, self._layout.images, class_ids)
                self.learner.teach(record.id, example)
                self._taught.pop(record.id, None)
                if example:
                    self._taught[record.id] = example.picture
            self._mark, self._new_labels = mark, True

    def publish(self, learner_name: str) -> None:
        """Write the weights so that a crash leaves the old ones or the new."""
        target = self._layout.weights(learner_name)
        target.parent.mkdir(exist_ok=True)
        with replacing(target) as partial:
            self.learner.save(partial)

    def _wanted(self) -> list[Picture]:
        records = map(self._store.images.get, self._mailbox.wanted())
        wanted = [picture_of(record, self._layout.images) for record in records if record.width]
        self._predicted = {picture: version for picture, version in self._predicted.items() if picture in wanted}
        return wanted

    def _predict(self, pictures: list[Picture]) -> Work | None:
        if not pictures:
            return None
        picture = pictures[0]
        work = Work("refresh" if picture in self._predicted else "look")
        try:
            prediction = self.learner.predict(picture)
        except UnreadableImageError:
            prediction = Prediction()
        self._mailbox.set_prediction(picture, prediction)
        self._predicted[picture] = self.learner.version
        return work

    def _learn(self) -> Work | None:
        self._new_labels = False
        images = self.learner.learn()
        return Work("learn", images) if images else None
