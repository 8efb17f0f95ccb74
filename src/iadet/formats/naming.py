"""What folder names mean in the usual layouts, and the names of per-image files in an export."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from iadet.formats.labels import Dataset
from iadet.records import Split

SPLITS: tuple[Split, ...] = ("train", "val", "test")
LAYOUT_FOLDERS = frozenset({"images", "labels", "jpegimages", "annotations", "", ".", ".."})
"""They tell images from labels, but not one image from another."""

_SPLIT_NAME = re.compile(r"(?:^|[_. -])(train(?:ing)?|val(?:id(?:ation)?)?|test(?:ing)?)\d*(?=$|[_. -])")


def split_named(name: str) -> Split | None:
    """The split in a name such as `valid`, `train2017` or `instances_val.json`. `train_val` names no one split."""
    named = {split for word in _SPLIT_NAME.findall(name.lower()) for split in SPLITS if word.startswith(split)}
    return named.pop() if len(named) == 1 else None


def split_of_folders(parts: Iterable[str]) -> Split | None:
    """The split that the innermost such folder is named for. A folder `test_site` names none."""
    for part in reversed(list(parts)):
        if _SPLIT_NAME.fullmatch(part.lower()):
            return split_named(part)
    return None


def folder_key(folder: str) -> tuple[str, ...]:
    """What an image's folder and its label file's folder have in common."""
    parts = (part for part in folder.casefold().split("/") if part not in LAYOUT_FOLDERS)
    return tuple("val" if part in ("valid", "validation") else part for part in parts)


def stem(path: str) -> str:
    """`path` without its last extension."""
    head, dot, tail = path.rpartition(".")
    return head if dot and "/" not in tail else path


def without_layout(path: str) -> str:
    """`train/images/a.jpg` as `train/a.jpg`. Trainers find labels by swapping the last `images` in a path."""
    *folders, name = path.split("/")
    return "/".join([*(folder for folder in folders if folder.casefold() not in LAYOUT_FOLDERS), name])


def distinct_stems(dataset: Dataset, wanted: Sequence[str]) -> list[str]:
    """A different stem for each image's path in `wanted`: `a.jpg` and `a.png` keep their extensions in theirs."""
    stems = [stem(path) for path in wanted]
    uses = Counter(map(str.casefold, stems))
    paths = dataset.all_paths or [image.path for image in dataset.images]
    namesakes = Counter([stem(path).casefold() for path in paths])
    taken: set[str] = set()
    for index, (image, path) in enumerate(zip(dataset.images, wanted, strict=True)):
        if uses[stems[index].casefold()] > 1 or namesakes[stem(image.path).casefold()] > 1:
            stems[index] = path
        if stems[index] in taken:
            stems[index] += f".{image.id}"
        taken.add(stems[index])
    return stems
