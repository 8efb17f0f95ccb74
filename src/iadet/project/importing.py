"""Taking labels in from other tools' files."""

from iadet.project.base import ProjectBase


class Importing(ProjectBase):
    pass
