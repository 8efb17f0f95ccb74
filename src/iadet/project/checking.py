"""What a save must satisfy."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import TypeVar, get_args

from iadet.boxes import clamp
from iadet.errors import InputError, StaleRevisionError
from iadet.limits import MAX_BOXES_PER_IMAGE, MAX_NAME_LENGTH
from iadet.records import Box, ImageRecord, Origin, Proposal
from iadet.store.classes import clean_name

Boxed = TypeVar("Boxed", Box, Proposal)
ORIGINS = {None, *get_args(Origin)}


def checked(boxes: Sequence[Boxed], image: ImageRecord) -> list[Boxed]:
    """`boxes` with clean names, cut to the image. One that is malformed or wholly outside refuses them all.

    A proposal that is outside is dropped: the file may have shrunk since, and nobody can take back a rejected one.
    """
    if len(boxes) > MAX_BOXES_PER_IMAGE:
        raise InputError(f"{image.path}: an image holds at most {MAX_BOXES_PER_IMAGE:,} boxes")
    names = {label: clean_name(label) for label in {box.label for box in boxes}}
    result: list[Boxed] = []
    for box in boxes:
        if len(box.box) != 4 or not all(map(math.isfinite, box.box)):
            raise InputError(f"{image.path}: the box {list(box.box)} is not four finite numbers")
        if isinstance(box, Box) and not _is_storable(box):
            raise InputError(f"{image.path}: the box {list(box.box)} has an origin, an id or a flag of the wrong kind")
        if isinstance(box, Proposal):
            if not (isinstance(box.score, Real) and math.isfinite(box.score)):
                raise InputError(f"{image.path}: the proposal {list(box.box)} has no finite score")
            box = replace(box, score=float(box.score))
        x1, y1, x2, y2 = map(float, box.box)
        if x1 >= x2 or y1 >= y2:
            raise InputError(f"{image.path}: the box {list(box.box)} has no area; give x1, y1, x2, y2")
        if inside := clamp((x1, y1, x2, y2), image.width, image.height):
            result.append(replace(box, label=names[box.label], box=inside))
        elif isinstance(box, Box):
            raise InputError(f"{image.path}: the box {list(box.box)} is outside its {image.width} x {image.height}")
    return result


def require_revision(image: ImageRecord, revision: int | None) -> None:
    """Refuse a change made from another revision than the newest. None asks for no check."""
    if revision not in (None, image.revision):
        raise StaleRevisionError(f"{image.path} is at revision {image.revision}, not {revision}")


def annotator_name(name: str | None) -> str | None:
    """`name` as it is stored, so that one person is one name on every keyboard. None if it is blank."""
    name = " ".join(unicodedata.normalize("NFC", name or "").split())
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f"an annotator's name holds at most {MAX_NAME_LENGTH} characters")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise InputError(f"the annotator's name {name!r} holds a control character")
    return name or None


def _is_storable(box: Box) -> bool:
    plain_id = box.id is None or type(box.id) is int or (isinstance(box.id, str) and box.id.isprintable())
    return plain_id and box.origin in ORIGINS and type(box.difficult) is type(box.iscrowd) is bool
