"""Which images come next, and the likely-empty ones."""

from typing import Annotated

from fastapi import APIRouter, Body, Query

from iadet.project.ordering import ConfirmedEmpty, EmptyImage, OrderStatus
from iadet.records import Corners
from iadet.server.routes import Open, SentName
from iadet.store.undoing import Undone

MOST_EMPTY = 1000

router = APIRouter()


@router.get("/order")
def order(project: Open) -> OrderStatus:
    return project.order()


@router.put("/order")
def set_order(project: Open, name: Annotated[str, Body(embed=True)]) -> OrderStatus:
    return project.set_order(name)


@router.post("/images/{image_id}/more-like-this")
def more_like(project: Open, image_id: int, box: Annotated[Corners | None, Body(embed=True)] = None) -> OrderStatus:
    return project.more_like(image_id, box)


@router.get("/likely-empty")
def likely_empty(project: Open, limit: Annotated[int, Query(ge=1, le=MOST_EMPTY)] = 48) -> list[EmptyImage]:
    return project.likely_empty(limit)


@router.post("/likely-empty/confirm")
def confirm_empty(
    project: Open, images: Annotated[list[int], Body(embed=True, max_length=MOST_EMPTY)], annotator: SentName
) -> ConfirmedEmpty:
    return project.confirm_empty(images, annotator)


@router.post("/likely-empty/{batch}/undo")
def undo_empty(project: Open, batch: int) -> Undone:
    return project.undo_empty(batch)
