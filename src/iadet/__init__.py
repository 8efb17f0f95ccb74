"""Label images for object detection while a detector learns behind you."""

from importlib import import_module
from typing import TYPE_CHECKING

from iadet.errors import IadetError
from iadet.records import Box, ImageView, Proposal

if TYPE_CHECKING:
    from iadet.evaluation import simulate
    from iadet.learners.protocol import LearnerSettings
    from iadet.project import Project
    from iadet.server import serve

__all__ = ["Box", "IadetError", "ImageView", "LearnerSettings", "Project", "Proposal", "serve", "simulate"]

# Imported on first use, so that `iadet --help` loads none of them.
_HOMES = {
    "LearnerSettings": "iadet.learners.protocol",
    "Project": "iadet.project",
    "serve": "iadet.server",
    "simulate": "iadet.evaluation",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'iadet' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)
