"""The job of labelling the images that are left."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from iadet.errors import NotFoundError, UnreadableImageError
from iadet.images.decode import read_header
from iadet.layout import Layout
from iadet.learners.protocol import Learner, Picture, sure_of
from iadet.records import ImageRecord
from iadet.store import Store
from iadet.store.model_boxes import ModelBoxes
from iadet.worker.examples import picture_of
from iadet.worker.job_files import Answer, Report
from iadet.worker.suspects import boxed


def label_rest(layout: Layout, store: Store, learner: Learner, batch: int) -> Iterator[Report]:
    owed = ModelBoxes(store.db).owed(batch)
    for done, image_id in enumerate(owed, start=1):
        answer = None
        with suppress(NotFoundError, UnreadableImageError):
            record = store.images.get(image_id)
            if record.state != "done":
                found = learner.predict(measured_picture(record, layout.images))
                sure = sure_of(learner, found).nonzero()[0].tolist()
                answer = Answer(image_id, [boxed(found, index) for index in sure])
        yield Report("Labelling", done, len(owed), answer)


def measured_picture(record: ImageRecord, images: Path) -> Picture:
    """The server reads headers in the background, and may not have come this far."""
    if not record.width:
        header = read_header(images / record.path)
        record = replace(record, width=header.width, height=header.height)
    return picture_of(record, images)
