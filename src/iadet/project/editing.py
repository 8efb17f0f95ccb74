"""Changes to classes, and to many images at once."""

from iadet.project.base import ProjectBase


class Editing(ProjectBase):
    pass
