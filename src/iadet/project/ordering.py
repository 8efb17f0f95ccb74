"""Verbs."""

from iadet.project.annotating import Annotating


class Ordering(Annotating):
    pass
