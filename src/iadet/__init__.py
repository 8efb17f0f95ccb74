"""Label images for object detection while a detector learns behind you."""

TYPE_CHECKING = False  # not typing's: nothing may be imported before the command can catch Ctrl-C
if TYPE_CHECKING:
    from iadet.errors import IadetError, InputError, ModelError, NotFoundError, StaleRevisionError, StorageError
    from iadet.evaluation import simulate
    from iadet.learners.protocol import LearnerSettings
    from iadet.models.model import Detections, Model
    from iadet.project import Project
    from iadet.project.restoring import backups, restore
    from iadet.records import Box, ImageView, Proposal
    from iadet.server import serve

__all__ = [
    "Box",
    "Detections",
    "IadetError",
    "ImageView",
    "InputError",
    "LearnerSettings",
    "Model",
    "ModelError",
    "NotFoundError",
    "Project",
    "Proposal",
    "StaleRevisionError",
    "StorageError",
    "backups",
    "restore",
    "serve",
    "simulate",
]

# Imported on first use, so that `iadet --help` loads none of them.
_HOMES = {
    "errors": ("IadetError", "InputError", "ModelError", "NotFoundError", "StaleRevisionError", "StorageError"),
    "evaluation": ("simulate",),
    "learners.protocol": ("LearnerSettings",),
    "models.model": ("Detections", "Model"),
    "project": ("Project",),
    "project.restoring": ("backups", "restore"),
    "records": ("Box", "ImageView", "Proposal"),
    "server": ("serve",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"iadet.{home}"), name)
        raise AttributeError(f"module 'iadet' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
