"""The job of labelling the images that are left."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from iadet.errors import NotFoundError, UnreadableImageError
from iadet.images.decode import read_header
from iadet.layout import Layout
from iadet.learners.protocol import Learner, Prediction
from iadet.store import Store
from iadet.store.model_boxes import ModelBoxes
from iadet.worker.examples import picture_of
from iadet.worker.job_files import Answer, Report
from iadet.worker.mailbox import Predicted
from iadet.worker.suspects import boxed


def label_rest(layout: Layout, store: Store, learner: Learner, batch: int) -> Iterator[Report]:
    owed = ModelBoxes(store.db).owed(batch)
    for done, image_id in enumerate(owed, start=1):
        answer = None
        with suppress(NotFoundError, UnreadableImageError):
            record = store.images.get(image_id)
            if not record.width:  # the server reads headers in the background, and may not have come this far
                header = read_header(layout.images / record.path)
                record = replace(record, width=header.width, height=header.height)
            if record.state != "done":
                answer = Answer(image_id, _proposed(learner.predict(picture_of(record, layout.images))))
        yield Report("Labelling", done, len(owed), answer)


def _proposed(found: Prediction) -> list[Predicted]:
    return [boxed(found, index) for index in found.proposed.nonzero()[0].tolist()]
