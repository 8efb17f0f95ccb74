"""The model's boxes on the images that are left. They are stored as proposals, apart from what people said."""

from collections.abc import Sequence
from dataclasses import dataclass

from iadet.errors import InputError
from iadet.project.folder import ImageFolder
from iadet.project.proposals import from_prediction, undecided
from iadet.records import Corners, Origin
from iadet.store import Store
from iadet.store.listing import Listing
from iadet.store.model_boxes import ModelBoxes
from iadet.worker.job_files import Answer


@dataclass(frozen=True)
class ModelBox:
    label: str
    box: Corners
    score: float
    origin: Origin = "model"


@dataclass(frozen=True)
class ModelImage:
    id: int
    path: str
    boxes: list[ModelBox]
    """Those that nobody has accepted or rejected, least sure first."""


@dataclass(frozen=True)
class ModelPage:
    labelled: int
    """Open images that the model has labelled, with boxes or as empty."""
    unlabelled: int
    """Those that it has not come to, or could not read."""
    total: int
    """The labelled ones that have boxes."""
    images: list[ModelImage]
    remark: str | None = None
    """From `label_rest`, if the model was behind the labels."""


def keep_boxes(store: Store, folder: ImageFolder, batch: int, answers: Sequence[Answer]) -> None:
    folder.measure_all(answer.image_id for answer in answers)
    with store.db.transaction():
        if batch not in (model_boxes := ModelBoxes(store.db)).runs():
            raise InputError("the model's boxes were taken back meanwhile")
        ids, still_open = store.classes.ids(), store.images.still_open([answer.image_id for answer in answers])
        names = {class_id: name for name, class_id in ids.items()}
        found = {
            answer.image_id: from_prediction(answer.boxes, names, store.images.get(answer.image_id))[0]
            for answer in answers
            if answer.image_id in still_open
        }
        model_boxes.put(batch, found, ids)


def least_sure_first(store: Store, offset: int, limit: int) -> ModelPage:
    lowest = dict(ModelBoxes(store.db).lowest_scores())
    ranked = sorted((score, image_id) for image_id, score in lowest.items() if score is not None)
    images = [_model_image(store, image_id) for _, image_id in ranked[offset : offset + limit]]
    return ModelPage(len(lowest), Listing(store.db).counts()["open"] - len(lowest), len(ranked), images)


def _model_image(store: Store, image_id: int) -> ModelImage:
    record, live = store.images.get(image_id), store.classes.ids()
    saved = store.revisions.get(image_id, record.revision)
    found = undecided(store.revisions.imported_proposals(image_id) or [], [*saved.boxes, *saved.rejected])
    boxes = [ModelBox(p.label, p.box, p.score) for p in reversed(found) if p.label in live]
    return ModelImage(image_id, record.path, boxes)
