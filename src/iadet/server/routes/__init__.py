"""The HTTP API. Each route is a thin call of `Project`."""

from typing import Annotated

from fastapi import Depends, Header, Request

from iadet.limits import MAX_NAME_LENGTH
from iadet.project import Project


async def _project(request: Request) -> Project:
    project: Project = request.app.state.project
    return project


Open = Annotated[Project, Depends(_project)]
Annotator = Annotated[str | None, Header(alias="X-Annotator", max_length=MAX_NAME_LENGTH)]
