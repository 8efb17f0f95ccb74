"""The HTTP API. Each route is a thin call of `Project`."""

from contextlib import suppress
from typing import Annotated, TypeVar
from urllib.parse import unquote_to_bytes

from fastapi import Depends, Header, Request
from pydantic import Field

from iadet.project import Project

Item = TypeVar("Item")
Many = Annotated[list[Item], Field(fail_fast=True)]
"""A list in a body. Its check ends at the first fault: describing a million would take gigabytes."""


async def _project(request: Request) -> Project:
    project: Project = request.app.state.project
    project.store.db.follow_file()
    return project


async def _sent_name(
    name: Annotated[str, Header(alias="X-Annotator", description="A name, percent-encoded or as UTF-8")] = "",
) -> str:
    # Headers arrive as Latin-1. A browser must percent-encode a name, curl sends UTF-8, and Python sends Latin-1.
    with suppress(UnicodeDecodeError):
        name = unquote_to_bytes(name.encode("latin-1")).decode()
    return name


Open = Annotated[Project, Depends(_project)]
SentName = Annotated[str, Depends(_sent_name)]
