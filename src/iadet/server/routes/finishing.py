"""The end of the work: the estimate, the model's long jobs, and the two review queues."""

from typing import Annotated

from fastapi import APIRouter, Body

from iadet.project.finishing.estimates import Estimate
from iadet.project.finishing.mistakes import MistakePage
from iadet.project.finishing.rest import ModelPage
from iadet.project.finishing.running import Job
from iadet.server.routes import Open
from iadet.server.routes.browsing import Limit, Position
from iadet.worker.job_files import JobKind

router = APIRouter()


@router.get("/estimate")
def estimate(project: Open) -> Estimate:
    return project.estimate()


@router.post("/job")
def start_job(project: Open, kind: Annotated[JobKind, Body(embed=True)]) -> Job:
    return project.start_job(kind)


@router.get("/job")
def job(project: Open) -> Job | None:
    return project.job()


@router.delete("/job")
def cancel_job(project: Open) -> Job | None:
    return project.cancel_job()


@router.get("/model-boxes")
def model_boxes(project: Open, offset: Position = 0, limit: Limit = 100) -> ModelPage:
    return project.model_boxes(offset=offset, limit=limit)


@router.delete("/model-boxes")
def undo_label_rest(project: Open) -> dict[str, int]:
    return {"images": project.undo_label_rest()}


@router.get("/mistakes")
def mistakes(project: Open, offset: Position = 0, limit: Limit = 100) -> MistakePage:
    return project.mistakes(offset=offset, limit=limit)


@router.post("/mistakes/{image_id}/dismiss", status_code=204)
def dismiss_mistake(project: Open, image_id: int, revision: Annotated[int, Body(embed=True)]) -> None:
    project.dismiss_mistake(image_id, revision=revision)


@router.delete("/mistakes/dismissals")
def undo_dismissals(project: Open, image_id: int | None = None) -> dict[str, int]:
    return {"images": project.undo_dismissals(image_id)}
