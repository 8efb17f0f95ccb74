"""YOLO: a text file for each image, a row for each box: class id, centre and size, in shares of the image."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

import msgspec
import numpy as np
import yaml

from iadet.errors import InputError
from iadet.formats import classlist
from iadet.formats.geometry import around
from iadet.formats.labels import (
    HIGHEST_SHARE,
    LOWEST_SHARE,
    Dataset,
    Entry,
    Files,
    LabelledImage,
    Labels,
    Shape,
    corners_of,
)
from iadet.formats.naming import SPLITS, distinct_stems, folder_key, split_of_folders, stem, without_layout
from iadet.formats.parsing import fault, number
from iadet.formats.source import Hints, Source, folder_of, name_of, walk
from iadet.formats.yolo_settings import NAME_LISTS, ORIGINALS, ROW, SPLIT_LISTS, Layout, Settings
from iadet.images.copies import copy_suffix
from iadet.limits import MAX_CLASSES
from iadet.records import Split

DECIMALS = 8
_PROSE = re.compile(r"(readme([._].*)?|licen[sc]e|requirements|notes)\.txt", re.IGNORECASE)


def recognises(file: str, text: str) -> bool:
    return bool(ROW.search(text[:2000]))


def read(source: Source) -> Labels:
    labels, layout = Labels(fractions=True), Layout(source)
    files = _label_files(source)

    @cache
    def explain(folder: str) -> tuple["_Rows", Split | None, dict[str, str]]:
        settings = layout.settings(folder)
        rows = _Rows(_class_list(settings, source, labels), labels)
        return rows, layout.split_of_folder(folder, settings), layout.originals(settings)

    for file, text in source.each(files):
        if is_other_text(file) and not recognises(file, text) and text.strip():
            continue
        rows, split, originals = explain(folder_of(file))
        entry = Entry(file, (originals.get(file) or stem(file),), [], split=layout.split_of_file(file) or split)
        try:
            entry.shapes = rows.parse(file, text)
        except InputError as error:
            entry.fault = str(error)
        labels.entries.append(entry)
    return labels


def write(dataset: Dataset) -> Files:
    """Every image must have its split."""
    images = dataset.images
    ids = {item.name: f"{item.yolo_id} " for item in dataset.classes}
    stems = distinct_stems(dataset, [_place(image) for image in images])
    rows = iter(_rows(images))
    for image, key in zip(dataset.each(), stems, strict=True):
        lines = [
            f"{ids[shape.label]}{row}\n" if shape.score is None else f"{ids[shape.label]}{row} {shape.score}\n"
            for shape, row in zip(image.shapes, rows, strict=False)
        ]
        yield f"labels/{key}.txt", "".join(lines).encode()
        if dataset.copies:
            yield f"images/{key}{copy_suffix(dataset.folder / image.path)}", image
    present = [split for split in SPLITS if any(image.split == split for image in images)] or ["train"]
    # A trainer needs both `train` and `val`, so one that has no images borrows another's.
    folders = {"train": present[0], "val": present[0]} | {split: split for split in present}
    names = dict(enumerate(classlist.by_place(dataset.classes)))
    head = "".join(f"{split}: images/{folder}\n" for split, folder in folders.items())
    # Every name is quoted, so that no version of YAML reads one as a number.
    quoted = [f"  {place}: {_quoted(name)}" for place, name in names.items()]
    text = f"{head}nc: {len(names)}\nnames:{'' if names else ' {}'}\n{''.join(quoted)}"
    if originals := _originals(dataset, stems):
        text += yaml.safe_dump({ORIGINALS: originals}, allow_unicode=True, width=10_000)
    yield "data.yaml", text.encode()


def _originals(dataset: Dataset, stems: list[str]) -> dict[str, str]:
    """The image of each label file that fits another too, as `train/a.txt` fits `a.jpg` and `images/a.jpg`."""
    keys = {folder: folder_key(folder) for folder in set(map(folder_of, dataset.all_paths))}
    bare = {folder: tuple(part for part in key if part not in SPLITS) for folder, key in keys.items()}
    if len(set(bare.values())) == len(bare):
        return {}

    def likeness(path: str, folders: dict[str, tuple[str, ...]]) -> object:
        return folders[folder_of(path)], stem(name_of(path)).casefold()

    uses, bare_uses = (Counter([likeness(path, folders) for path in dataset.all_paths]) for folders in (keys, bare))
    originals = {}
    for image, key in zip(dataset.images, stems, strict=True):
        in_its_split = folder_key(folder_of(key)) == keys[folder_of(image.path)]
        if (uses[likeness(image.path, keys)] if in_its_split else bare_uses[likeness(image.path, bare)]) > 1:
            originals[f"labels/{key}.txt"] = image.path
    return originals


def _quoted(name: str) -> str:
    return yaml.dump(name, default_style='"', allow_unicode=True, width=10_000)


def _place(image: LabelledImage) -> str:
    path = without_layout(image.path)
    first, inside, rest = path.partition("/")
    in_its_split = inside and first in (*SPLITS, "valid") and split_of_folders([first]) == image.split
    return f"{image.split}/{rest if in_its_split else path}"


def _rows(images: Sequence[LabelledImage]) -> list[str]:
    """The four numbers of every box, spelled in one call of the JSON encoder, which is far quicker than `format`."""
    corners = corners_of(image.shapes for image in images)
    sizes = np.array([(image.width, image.height) * 2 for image in images]).reshape(-1, 4)
    corners /= sizes.repeat([len(image.shapes) for image in images], axis=0)
    values = np.hstack([(corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]]).round(DECIMALS)
    text = msgspec.json.encode(list(zip(*values.T.tolist(), strict=True))).decode()
    return text[2:-2].replace(",", " ").split("] [")


def _label_files(source: Source) -> list[str]:
    files = source.ending(".txt")
    if all(map(is_other_text, files)) and source.path != source.root and not source.path.lower().endswith(".txt"):
        source.files += [file for file in walk(source.hints.images.as_posix()) if file.lower().endswith(".txt")]
        return list(dict.fromkeys(source.ending(".txt")))
    return files


def is_other_text(file: str) -> bool:
    """Whether the name is one that data sets give to other text files."""
    name = name_of(file).lower()
    return name in SPLIT_LISTS or f"/{name}".endswith(NAME_LISTS) or bool(_PROSE.fullmatch(name))


def _class_list(settings: Settings | None, source: Source, labels: Labels) -> Settings | None:
    hints = source.hints
    if hints.class_names:
        settings = Settings(
            "--classes", dict(enumerate(hints.class_names)), settings.keypoint_values if settings else 0
        )
    elif not settings and hints.project_classes and not _named_by_number(hints):
        if not hints.proposals:
            cause = "no data.yaml or classes.txt names the class ids; give the names in order with --classes"
            raise InputError(f"{source.path}: {cause} (with --as-proposals, the ids are the project's)")
        settings = Settings("the project", {item.yolo_id: item.name for item in hints.project_classes})
        labels.notes.append("No file names the class ids, so they were read as the project's.")
    elif not settings:
        labels.notes.append("No file names the class ids, so each class is named by its number; --classes names them.")
    if settings:
        labels.yolo_ids = classlist.ids_of(settings.names) | labels.yolo_ids
    return settings


def _named_by_number(hints: Hints) -> bool:
    """Whether an earlier import named the classes so, of this source or of all that the project has."""
    return all(map(str.isdecimal, hints.earlier_names or [item.name for item in hints.project_classes]))


class _Rows:
    def __init__(self, settings: Settings | None, labels: Labels) -> None:
        self._settings, self._labels = settings, labels
        self._names = {str(place): name for place, name in settings.names.items()} if settings else {}

    def parse(self, file: str, text: str) -> list[Shape]:
        shapes, names = [], self._names
        for line, row in enumerate(text.splitlines(), start=1):
            try:
                key, a, b, c, d = row.split()
                x, y, across, down = float(a), float(b), float(c) / 2, float(d) / 2
                if 0 <= x <= 1 and 0 <= y <= 1 and 0 <= across <= 0.5 and 0 <= down <= 0.5:
                    shapes.append(Shape(names[key], (x - across, y - down, x + across, y + down)))
                    continue
            except (ValueError, KeyError):
                pass  # not the usual row
            try:
                if words := _words(row):
                    shapes.append(self._any_row(words))
            except ValueError as error:
                raise fault(file, line, error) from None
        return shapes

    def _any_row(self, words: list[str]) -> Shape:
        if len(words) < 5:
            raise ValueError(f"a row needs a class id and four numbers, and this has {len(words)} values")
        name, values = self._name(words[0]), [number(word, "a value") for word in words[1:]]
        if self._settings and (keypoints := self._settings.keypoint_values) and len(values) >= 4 + keypoints:
            self._labels.left_out["sets of keypoints (their boxes were taken)"] += 1
            del values[4 : 4 + keypoints]
        score = values.pop() if len(values) % 2 else None
        if score is not None and not 0 <= score <= 1:
            raise ValueError(f"the last value, {score:g}, is not a score from 0 to 1")
        if wrong := [value for value in values if not LOWEST_SHARE <= value <= HIGHEST_SHARE]:
            raise ValueError(f"{wrong[0]:g} is not a share of the image from 0 to 1, as YOLO's values are")
        if len(values) > 4:
            self._labels.converted["polygons to their enclosing box"] += 1
            return Shape(name, around(values[::2], values[1::2]), score=score)
        x, y, width, height = values
        return Shape(name, (x - width / 2, y - height / 2, x + width / 2, y + height / 2), score=score)

    def _name(self, word: str) -> str:
        place = number(word, "the class id")
        if not place.is_integer() or place < 0:
            raise ValueError(f"the class id {word} is not a whole number from 0")
        key = str(int(place))
        if not self._settings and place < MAX_CLASSES:
            self._names[key], self._labels.yolo_ids[key] = key, int(place)
        if key not in self._names:
            lister = name_of(self._settings.file) if self._settings else "any file"
            raise ValueError(f"the class id {word} is not listed by {lister}")
        return self._names[key]


def _words(row: str) -> list[str]:
    """Commas part the values only where nothing else does; otherwise they are decimal commas."""
    row = row.partition("#")[0].replace(";", " ").replace("\x1a", "")
    words = [word.strip(",") for word in row.split()]
    return words if len(words) >= 5 else row.replace(",", " ").split()
