"""A labelled dataset, and the pools and test sets that are drawn from it."""

import filecmp
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from iadet.errors import InputError
from iadet.evaluation.records import Labelled
from iadet.project import Project
from iadet.store.scratch import skip_syncing
from iadet.worker.examples import picture_of


@dataclass(frozen=True)
class Dataset:
    source: Path
    folder: Path
    classes: list[str]
    images: list[Labelled]
    """Sorted by path."""

    def for_annotation(self) -> list[Labelled]:
        """The train and val splits; without those, all but the test split; without that, everything."""
        return self._split("train", "val") or self._split(None) or self.images

    def test_split(self) -> list[Labelled]:
        return self._split("test")

    def classes_in_use(self) -> list[str]:
        return sorted({box.label for image in self.for_annotation() for box in image.objects})

    def class_named(self, name: str) -> str:
        """The dataset's spelling of a class, in whatever letter case it was typed."""
        alike = [known for known in self.classes if known.casefold() == name.strip().casefold()]
        if name not in alike and len(alike) != 1:
            raise InputError(f"{self.source} has no class {name!r}; its classes are {', '.join(sorted(self.classes))}")
        return name if name in alike else alike[0]

    def _split(self, *names: str | None) -> list[Labelled]:
        return [image for image in self.images if image.split in names]


def read_dataset(source: Path, folder: Path | None = None) -> Dataset:
    """Whatever `iadet import` reads. The images are under `folder`: by default `source`, or the folder that holds it.

    The labels pass through a project that is gone before any learner starts.
    """
    source = source.expanduser()
    if not source.exists():
        raise InputError(f"{source}: no such file or folder")
    folder = folder or (source if source.is_dir() else source.parent)
    with tempfile.TemporaryDirectory(prefix="iadet-truth-") as scratch, Project(folder, scratch) as project:
        skip_syncing(project.store.db)
        project.import_labels(source)
        images = sorted(_labelled(project), key=lambda image: image.path)
        if not any(image.objects for image in images):
            raise InputError(f"{source}: holds no image with a box")
        return Dataset(source, project.layout.images, [known.name for known in project.classes], images)


def _labelled(project: Project) -> Iterator[Labelled]:
    for revision in project.store.revisions.newest():
        record = project.folder.measured(revision.image_id)
        if revision.state == "done" and record.width and not record.problem:
            yield Labelled(record.path, picture_of(record, project.layout.images), revision.boxes, record.split)


def draw(images: Sequence[Labelled], classes: Sequence[str], seed: int, *, with_empty: bool) -> list[Labelled]:
    """`images` in a seeded order, with the boxes of `classes` alone."""
    drawn = [replace(image, boxes=[box for box in image.boxes if box.label in classes]) for image in images]
    random.Random(seed).shuffle(drawn)
    return [image for image in drawn if with_empty or image.objects]


def also_in(pool: Sequence[Labelled], images: Sequence[Labelled]) -> list[Labelled]:
    """Those of `images` that `pool` holds too, under any name."""
    by_size = defaultdict(list)
    for image in pool:
        by_size[image.picture.path.stat().st_size].append(image.picture.path)

    def is_copy(path: Path) -> bool:
        return any(filecmp.cmp(path, other, shallow=False) for other in by_size[path.stat().st_size])

    return [image for image in images if is_copy(image.picture.path)]
