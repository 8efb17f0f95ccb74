"""Finding images and boxes, and seeing how far the work is."""

from iadet.project.base import ProjectBase


class Browsing(ProjectBase):
    pass
