"""One file for each label format, and a line for it in the tables here."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from iadet.errors import InputError
from iadet.formats import coco, coco_results, counts, cvat, labelme, labelstudio, megadetector, table, voc, yolo
from iadet.formats.labels import Dataset, Files, Labels
from iadet.formats.source import YOLO_SETTINGS, Source, folder_of

Format = TypeVar("Format")
SAMPLES_A_FOLDER = 8


@dataclass(frozen=True)
class Reader:
    title: str
    suffixes: tuple[str, ...]
    recognises: Callable[[str, str], bool]
    """Given a file's path and text."""
    read: Callable[[Source], Labels]


@dataclass(frozen=True)
class FileWriter:
    suffix: str
    write: Callable[[Dataset], Iterator[bytes]]
    every_image: bool = False
    """It tells the images' states, and so lists unfinished ones too."""


@dataclass(frozen=True)
class FolderWriter:
    write: Callable[[Dataset], Files]
    for_training: bool = False
    """It needs a split and has copies of the images, and cannot mark a box as difficult or a crowd."""


READERS = {
    "coco": Reader("COCO", (".json",), coco.recognises, coco.read),
    "voc": Reader("Pascal VOC", (".xml",), voc.recognises, voc.read),
    "yolo": Reader("YOLO", (".txt",), yolo.recognises, yolo.read),
    "labelme": Reader("LabelMe", (".json",), labelme.recognises, labelme.read),
    "cvat": Reader("CVAT", (".xml",), cvat.recognises, cvat.read),
    "csv": Reader("CSV", (".csv", ".tsv"), table.recognises, table.read),
    "labelstudio": Reader("Label Studio", (".json",), labelstudio.recognises, labelstudio.read),
    "coco-results": Reader("COCO results", (".json",), coco_results.recognises, coco_results.read),
    "megadetector": Reader("MegaDetector", (".json",), megadetector.recognises, megadetector.read),
}
WRITERS: dict[str, FileWriter | FolderWriter] = {
    "coco": FileWriter(".json", coco.write),
    "voc": FolderWriter(voc.write),
    "yolo": FolderWriter(yolo.write, for_training=True),
    "labelme": FolderWriter(labelme.write),
    "cvat": FileWriter(".xml", cvat.write),
    "csv": FileWriter(".csv", table.write),
    "counts": FileWriter(".csv", counts.write, every_image=True),
}


def find(formats: dict[str, Format], name: str) -> Format:
    if name.lower() not in formats:
        raise InputError(f"there is no format {name!r}; choose from {', '.join(formats)}")
    return formats[name.lower()]


def detect(source: Source) -> Reader:
    """The one format that the source holds, judged by a few files of each kind in each folder."""
    if source.path.lower().endswith(YOLO_SETTINGS):
        return READERS["yolo"]
    found: dict[str, str] = {}
    faults = []
    for file in _samples(source):
        readers = {name: reader for name, reader in READERS.items() if file.lower().endswith(reader.suffixes)}
        if file == source.path and (not readers or "yolo" in readers):
            readers["csv"] = READERS["csv"]  # a table may have any name
        try:
            text = source.text(file) if readers else ""
            if name := next((name for name, reader in readers.items() if reader.recognises(file, text)), None):
                found.setdefault(name, file)
        except InputError as error:
            faults.append(error)
    if len(found) > 1:
        held = " and ".join(f"{name} ({file.removeprefix(f'{source.root}/')})" for name, file in found.items())
        raise InputError(f"{source.path}: holds {held}; choose one with --format")
    if found:
        return READERS[next(iter(found))]
    if faults:
        raise faults[0]
    # The likeliest reader can name the fault in a broken file; and YOLO's files may all be empty.
    for name in ("voc", "csv", "yolo"):
        if not all(map(yolo.is_other_text, source.ending(*READERS[name].suffixes))):
            return READERS[name]
    titles = ", ".join(reader.title for reader in READERS.values())
    raise InputError(f"{source.path}: holds no labels in a known format ({titles})")


def _samples(source: Source) -> Iterator[str]:
    groups = defaultdict(list)
    for file in source.files:
        groups[folder_of(file), file.rpartition(".")[2].lower()].append(file)
    for files in groups.values():
        yield from files[:: max(1, len(files) // SAMPLES_A_FOLDER)]
