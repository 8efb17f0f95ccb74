"""Several people on one project."""

from dataclasses import dataclass

from fastapi import APIRouter, Request

from iadet.project.checking import annotator_name
from iadet.project.team import Member
from iadet.server.routes import Open, SentName

router = APIRouter()


@dataclass
class Team:
    ask_name: bool
    """The server is for a team, so the page should get a name before it asks for an image."""
    you: str | None
    """The caller's name as it is stored."""
    members: list[Member]


@router.get("/team")
def team(request: Request, project: Open, annotator: SentName) -> Team:
    return Team(request.app.state.ask_name, annotator_name(annotator), project.team())
