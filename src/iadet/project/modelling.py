"""Verbs."""

from iadet.project.annotating import Annotating


class Modelling(Annotating):
    pass
