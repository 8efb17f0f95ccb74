"""Writing labels for other tools."""

from iadet.project.base import ProjectBase


class Exporting(ProjectBase):
    pass
