"""The loop: next image, its picture, its save."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict

from iadet.records import Box, ImageView, Proposal
from iadet.server.routes import Many, Open, SentName

router = APIRouter()


class Save(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    revision: int
    done: bool
    boxes: Many[Box]
    shown: Many[Proposal] | None = None
    rejected: Many[Proposal] | None = None


@router.post("/next", response_model=ImageView, responses={204: {"description": "No image is left"}})
def next_image(project: Open, annotator: SentName) -> ImageView | Response:
    return project.next_image(annotator) or Response(status_code=204)


@router.get("/images/{image_id}")
def image(project: Open, image_id: int, annotator: SentName) -> ImageView:
    return project.image(image_id, annotator)


@router.get("/images/{image_id}/picture", response_class=Response)
def picture(project: Open, image_id: int) -> Response:
    content, media_type = project.picture(image_id)
    return Response(content, media_type=media_type)


@router.put("/images/{image_id}/annotation")
def save(project: Open, image_id: int, body: Save, annotator: SentName) -> ImageView:
    return project.save(
        image_id,
        body.boxes,
        done=body.done,
        revision=body.revision,
        shown=body.shown,
        rejected=body.rejected,
        annotator=annotator,
    )


@router.post("/images/{image_id}/skip")
def skip(project: Open, image_id: int) -> ImageView:
    return project.skip(image_id)
