"""What may follow `--set` for a fine-tuning learner."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from iadet.errors import InputError
from iadet.learners.options import parse_options
from iadet.learners.protocol import LearnerSettings

STARTS = ("coco", "imagenet", "random")
SSD_SIDE, COARSEST_STRIDE = 300, 32


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    start: str = "coco"
    """One of STARTS, or the path of a weights file."""
    head: Literal["fresh", "named"] = "fresh"
    """With "named", a class starts from the pretrained output of the same name."""
    lr_scale: Annotated[float, Meta(gt=0, le=100)] = 1.0
    frozen: bool = False
    repeats: Annotated[int, Meta(ge=1, le=1000)] = 1
    """Uses of each image in an epoch. More than one turns augmentation on."""
    size: Annotated[int, Meta(ge=64, le=2048)] | None = None
    epochs: Annotated[int, Meta(ge=1)] = 24
    """How many epochs follow the last change to the labels."""

    @property
    def file(self) -> Path | None:
        return None if self.start in STARTS else Path(self.start).expanduser()


def checked_options(settings: LearnerSettings) -> Options:
    options = parse_options(settings, Options)
    if settings.name == "ssd300":
        if options.size not in (None, SSD_SIDE):
            raise InputError(f"size={options.size}: ssd300 takes only {SSD_SIDE}")
    elif options.size and options.size % COARSEST_STRIDE:
        raise InputError(f"size={options.size}: must be a multiple of {COARSEST_STRIDE}")
    if options.file and not options.file.is_file():
        raise InputError(f"start={options.start}: no such file; give {', '.join(STARTS)} or the path of a weights file")
    if options.head == "named" and options.start in ("imagenet", "random"):
        raise InputError(f"head=named needs a trained detector to start from, which start={options.start} is not")
    return options
