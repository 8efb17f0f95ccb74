"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from iadet.errors import InputError

Images = Annotated[Path, typer.Argument(metavar="IMAGES", help="The folder of images, with its subfolders.")]
ProjectFolder = Annotated[
    Path | None, typer.Option("--project", metavar="DIR", help="Where the project lives.  [default: IMAGES/.iadet]")
]
OrderName = Annotated[
    str, typer.Option("--order", metavar="NAME", help="Which image comes next: random, file, likely or informative.")
]
LEARNER_NAMES = "default, fixed, ssd300, fasterrcnn, none, or the hub name or folder of a transformers detector."
LearnerName = Annotated[str, typer.Option("--learner", metavar="NAME", help=LEARNER_NAMES)]
LearnerOptions = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="An option of the learner; repeatable.")
]
Device = Annotated[str, typer.Option(metavar="NAME", help="auto, cpu, cuda, cuda:1, mps, ...")]
Threads = Annotated[int | None, typer.Option(min=1, help="CPU threads for the model.  [default: every core]")]
BatchSize = Annotated[int | None, typer.Option(min=1, metavar="B", help="[default: the learner's own]")]
LabelsOut = Annotated[Path, typer.Option(metavar="PATH", help="A file; for voc, yolo and labelme, a folder or a .zip.")]


def listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def parse_options(pairs: list[str] | None) -> dict[str, str]:
    options = {}
    for pair in pairs or []:
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--set {pair}: write it as NAME=VALUE")
        options[name.strip()] = value.strip()
    return options
