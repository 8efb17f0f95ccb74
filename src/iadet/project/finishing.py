"""Verbs."""

from iadet.project.annotating import Annotating


class Finishing(Annotating):
    pass
