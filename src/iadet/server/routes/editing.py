"""Marks on an image, changes to classes, and edits of many boxes at once."""

from typing import Annotated

from fastapi import APIRouter, Body

from iadet.errors import NotFoundError
from iadet.project import Project
from iadet.project.browsing import FoundBox
from iadet.project.editing import BulkEdit
from iadet.records import ImageView
from iadet.server.routes import Many, Open, SentName
from iadet.store.class_changes import ClassEntry
from iadet.store.undoing import Undone

router = APIRouter()

Boxes = Annotated[Many[FoundBox], Body(embed=True)]
Text = Annotated[str | None, Body(embed=True)]


def _name_of(project: Project, class_id: int) -> str:
    """Routes name a class by id, which a rename in another tab leaves right."""
    for entry in project.classes:
        if entry.id == class_id:
            return entry.name
    raise NotFoundError(f"there is no class {class_id}")


@router.put("/images/{image_id}/flag")
def flag(project: Open, image_id: int, flagged: Annotated[bool, Body(embed=True)]) -> ImageView:
    return project.flag(image_id, flagged)


@router.post("/images/{image_id}/reopen")
def reopen(project: Open, image_id: int, revision: Annotated[int, Body(embed=True)], annotator: SentName) -> ImageView:
    return project.reopen(image_id, revision=revision, annotator=annotator)


@router.post("/classes")
def add_class(project: Open, name: Annotated[str, Body(embed=True)]) -> list[ClassEntry]:
    project.add_classes(name)
    return project.class_entries()


@router.patch("/classes/{class_id}")
def change_class(project: Open, class_id: int, name: Text = None, colour: Text = None) -> list[ClassEntry]:
    project.change_class(_name_of(project, class_id), name=name, colour=colour)
    return project.class_entries()


@router.post("/classes/{class_id}/merge")
def merge_class(
    project: Open, class_id: int, into: Annotated[int, Body()], synonyms: Annotated[bool, Body()] = False
) -> BulkEdit:
    return project.merge_class(_name_of(project, class_id), _name_of(project, into), synonyms=synonyms)


@router.delete("/classes/{class_id}")
def delete_class(project: Open, class_id: int) -> BulkEdit:
    return project.delete_class(_name_of(project, class_id))


@router.post("/boxes/relabel")
def relabel_boxes(project: Open, boxes: Boxes, label: Annotated[str, Body()]) -> BulkEdit:
    return project.relabel_boxes(boxes, label)


@router.post("/boxes/remove")
def remove_boxes(project: Open, boxes: Boxes) -> BulkEdit:
    return project.remove_boxes(boxes)


@router.post("/batches/{batch}/undo")
def undo_edit(project: Open, batch: int) -> Undone:
    return project.undo_edit(batch)
