"""From what the store holds to what a learner is taught."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from iadet.boxes import best_overlap, stack
from iadet.learners.protocol import Example, Picture
from iadet.records import Box, ImageRecord, Revision


def picture_of(record: ImageRecord, images: Path) -> Picture:
    return Picture(images / record.path, record.width, record.height, f"{record.bytes}-{record.modified_ns}")


def example_of(record: ImageRecord, revision: Revision, images: Path, class_ids: Mapping[str, int]) -> Example | None:
    """None if the image has nothing to teach."""
    if record.problem or record.missing or record.changed or not record.width:
        return None
    boxes = [box for box in revision.boxes if box.label in class_ids]
    objects = [box for box in boxes if not _is_doubtful(box)]
    covers = revision.covers if revision.state == "done" else frozenset()
    if not objects and not covers:
        return None
    drawn = stack(box.box for box in objects if box.origin == "drawn" and revision.shown)
    return Example(
        picture_of(record, images),
        stack(box.box for box in objects),
        np.array([class_ids[box.label] for box in objects], np.int64),
        stack(box.box for box in boxes if _is_doubtful(box)),
        covers,
        sum(box.origin == "accepted" for box in objects),
        tuple(best_overlap(drawn, stack(proposal.box for proposal in revision.shown)).tolist()),
    )


def _is_doubtful(box: Box) -> bool:
    return box.difficult or box.iscrowd
