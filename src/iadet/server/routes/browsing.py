"""Looking around: the status, lists of images and boxes, history and progress."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Response

from iadet.project.browsing import Counts, FoundBox, ImagePage
from iadet.project.progress import Totals
from iadet.records import ModelStatus, Revision
from iadet.server.routes import Open
from iadet.store.class_changes import ClassEntry
from iadet.store.listing import Place, Subset

router = APIRouter()

Position = Annotated[int, Query(ge=0, lt=2**63)]
Limit = Annotated[int, Query(ge=0, le=1000)]
Edge = Annotated[float, Query(allow_inf_nan=False)]
Search = Annotated[str, Query(max_length=200)]


@dataclass
class Status:
    project: str
    folder: str
    scanning: bool
    model: ModelStatus
    classes: list[ClassEntry]
    counts: Counts


def _small_picture(content: bytes, media_type: str) -> Response:
    """The browser keeps it a while, since each one costs the decoding of a whole image."""
    return Response(content, media_type=media_type, headers={"Cache-Control": "private, max-age=600"})


@router.get("/status")
def status(project: Open) -> Status:
    return Status(
        project=project.store.settings.get("id"),
        folder=project.layout.images.name,
        scanning=project.folder.scanning,
        model=project.model_status(),
        classes=project.class_entries(),
        counts=project.counts(),
    )


@router.get("/classes")
def classes(project: Open) -> list[ClassEntry]:
    return project.class_entries()


@router.get("/images")
def images(
    project: Open,
    subset: Subset | None = None,
    label: str | None = None,
    search: Search = "",
    offset: Position = 0,
    limit: Limit = 100,
) -> ImagePage:
    return project.find_images(subset, label, search, offset=offset, limit=limit)


@router.get("/images/{image_id}/place")
def place(
    project: Open, image_id: int, subset: Subset | None = None, label: str | None = None, search: Search = ""
) -> Place:
    return project.place(image_id, subset, label, search)


@router.get("/images/{image_id}/history")
def history(project: Open, image_id: int) -> list[Revision]:
    return project.history(image_id)


@router.get("/images/{image_id}/tiles/{level}/{column}/{row}", response_class=Response)
def tile(project: Open, image_id: int, level: int, column: int, row: int) -> Response:
    content, media_type = project.tile(image_id, level, column, row)
    return Response(content, media_type=media_type)


@router.get("/images/{image_id}/thumbnail", response_class=Response)
def thumbnail(project: Open, image_id: int, size: int = 128) -> Response:
    return _small_picture(*project.crop(image_id, None, size))


@router.get("/images/{image_id}/crop", response_class=Response)
def crop(project: Open, image_id: int, x1: Edge, y1: Edge, x2: Edge, y2: Edge, size: int = 128) -> Response:
    return _small_picture(*project.crop(image_id, (x1, y1, x2, y2), size))


@router.get("/boxes")
def boxes(
    project: Open, label: str, after_image: Position = 0, after_index: Position = 0, limit: Limit = 100
) -> list[FoundBox]:
    return project.find_boxes(label, after=(after_image, after_index), limit=limit)


@router.get("/progress")
def progress(project: Open) -> list[Totals]:
    return project.progress()
