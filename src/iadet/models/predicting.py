"""A model over many image files."""

import os
import platform
import sys
import threading
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from iadet.errors import InputError, UnreadableImageError
from iadet.formats.labels import Dataset, Progress, Shape
from iadet.images.decode import read_header
from iadet.images.scan import Found, Walk, look
from iadet.learners.protocol import LearnerSettings, Picture
from iadet.models.cluster import usable_cores
from iadet.models.destination import Destination
from iadet.models.detector import Detector, Recipe
from iadet.models.journal import Entry, journal_for
from iadet.models.spreading import in_threads, on_ray

MOST_LANES = 4
"""A few detectors side by side use the cores better than one that splits each layer; more would wait for the GIL."""
RAY_BATCH = 8
"""Images in one task."""

_here = threading.local()


@dataclass(frozen=True)
class Inputs:
    folder: Path
    """Where the files' paths start."""
    files: list[Found]
    unusable: dict[str, str]


@dataclass(frozen=True)
class PredictionReport:
    path: Path
    images: int
    boxes: int
    resumed: int
    """How many of the images an interrupted run had done."""
    unreadable: dict[str, str]
    """The cause for each file that was left out."""

    def __str__(self) -> str:
        counts = {"Images": self.images, "Boxes": self.boxes}
        more = {"Done by an earlier run": self.resumed, "Unreadable": len(self.unreadable)}
        counts |= {name: count for name, count in more.items() if count}
        return " ".join([f"Wrote {self.path}.", *(f"{name}: {count:,}." for name, count in counts.items())])


@dataclass(frozen=True)
class _Order:
    recipe: Recipe
    settings: LearnerSettings
    folder: Path
    min_score: float | None


def find_inputs(paths: Sequence[Path]) -> Inputs:
    """Files, and the images under folders, named from the deepest folder that holds them all."""
    if not paths:
        raise InputError("give at least one image or folder")
    if absent := [path for path in paths if not path.exists()]:
        raise InputError(f"{absent[0]}: no such file or folder")
    # A link to a file keeps its own name.
    paths = [path.resolve() if path.is_dir() else path.parent.resolve() / path.name for path in paths]
    if len({path.drive for path in paths}) > 1:
        raise InputError("the images are on several drives; give those of one drive at a time")
    folder = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    files: dict[Found, None] = {}
    unusable: dict[str, str] = {}
    for path in paths:
        name = path.relative_to(folder).as_posix()
        if path.is_dir():
            walk, prefix = Walk(path), "" if path == folder else f"{name}/"
            files |= dict.fromkeys(file._replace(path=prefix + file.path) for file in walk)
            unusable |= {prefix + left_out: cause for left_out, cause in walk.unusable.items()}
        elif file := look(folder, name):
            files[file] = None
    if not files:
        raise InputError(f"{paths[0]}: holds no images")
    return Inputs(folder, list(files), unusable)


def predict_files(
    recipe: Recipe,
    inputs: Inputs,
    destination: Destination,
    min_score: float | None,
    ray: str | None,
    progress: Progress,
) -> PredictionReport:
    unreadable, total = dict(inputs.unusable), len(inputs.files)
    with journal_for(destination.out, repr((recipe.digest, str(inputs.folder), min_score))) as journal:
        left = [file for file in inputs.files if file not in journal]
        done = resumed = total - len(left)
        progress("Predicting", done, total)
        with closing(_spread(_Order(recipe, recipe.settings, inputs.folder, min_score), left, ray)) as batches:
            for entries, faults in batches if left else ():
                for entry in entries:
                    journal.add(entry)
                unreadable |= faults
                done += len(entries) + len(faults)
                progress("Predicting", done, total)
        images = journal.images(inputs.files)
        if not images:
            name = inputs.files[0].path
            raise InputError(f"no image could be read, such as {inputs.folder / name}: {unreadable[name]}")
        destination.write(Dataset(inputs.folder, recipe.classes, images, progress=progress))
        boxes = sum(len(image.shapes) for image in images)
    return PredictionReport(destination.out, len(images), boxes, resumed, unreadable)


def _spread(order: _Order, files: list[Found], ray: str | None) -> Generator[tuple[list[Entry], dict[str, str]]]:
    settings = order.settings
    if ray:
        batches = (files[start : start + RAY_BATCH] for start in range(0, len(files), RAY_BATCH))
        # A GPU is taken only when it is asked for, since Ray must reserve it.
        each = replace(settings, threads=settings.threads or 1, device=settings.device.replace("auto", "cpu"))
        return on_ray(_predict_batch, replace(order, settings=each), batches, ray, settings.threads or 1, each.device)
    cores = settings.threads or usable_cores()
    lanes = max(count for count in range(1, MOST_LANES + 1) if cores % count == 0 and count <= max(len(files), 1))
    if not order.recipe.metadata and not _takes_threads(settings):
        lanes = 1
    each = replace(settings, threads=cores // lanes)
    return in_threads(_predict_batch, replace(order, settings=each), ([file] for file in files), lanes)


def _takes_threads(settings: LearnerSettings) -> bool:
    """Apple's GPU may be used by one thread only."""
    return not (settings.device.startswith("mps") or (settings.device == "auto" and sys.platform == "darwin"))


def _predict_batch(order: _Order, files: list[Found]) -> tuple[list[Entry], dict[str, str]]:
    """Runs in a thread here or in a worker of Ray, either of which keeps its detector for the next batch."""
    if getattr(_here, "built_for", None) != (wanted := (order.recipe.digest, order.settings)):
        _here.detector, _here.built_for = Detector(order.recipe, order.settings), wanted
    if not order.folder.is_dir():
        raise InputError(
            f"{order.folder}: no such folder on {platform.node()}; every machine must see the images there"
        )
    names, entries, faults = {item.id: item.name for item in order.recipe.classes}, [], {}
    for file in files:
        try:
            header = read_header(path := order.folder / file.path)
            picture = Picture(path, header.width, header.height, f"{file.bytes}-{file.modified_ns}")
            found = _here.detector.detect(picture, order.min_score)
        except UnreadableImageError as error:
            faults[file.path] = error.cause
            continue
        corners, scores = found.corners.astype(float).round(2).tolist(), found.scores.astype(float).round(5).tolist()
        rows = zip(found.class_ids.tolist(), corners, scores, strict=True)
        shapes = [Shape(names[class_id], tuple(box), score=score) for class_id, box, score in rows]
        entries.append(Entry(file, header.width, header.height, header.captured_at, shapes))
    return entries, faults
