"""Help inside one image: a box from a click, and the rest from examples."""

from fastapi import APIRouter
from pydantic import BaseModel

from iadet.records import Corners, Proposal
from iadet.server.routes import Many, Open

router = APIRouter()


class Click(BaseModel):
    label: str
    point: tuple[float, float]


class Examples(BaseModel):
    label: str
    examples: Many[Corners]
    rejected: Many[Corners] = []


class Found(BaseModel):
    boxes: list[Proposal]


@router.post("/images/{image_id}/suggest")
def suggest(project: Open, image_id: int, body: Click) -> Found:
    return Found(boxes=project.suggest(image_id, body.label, body.point))


@router.post("/images/{image_id}/similar")
def similar(project: Open, image_id: int, body: Examples) -> Found:
    return Found(boxes=project.similar(image_id, body.label, body.examples, body.rejected))
