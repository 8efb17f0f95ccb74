"""What explains a folder of YOLO labels: its class list and its splits, in Ultralytics' or Darknet's files."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from iadet.errors import InputError
from iadet.formats import classlist
from iadet.formats.naming import LAYOUT_FOLDERS, folder_key, split_named, stem
from iadet.formats.parsing import fault
from iadet.formats.source import YOLO_SETTINGS, Source, folder_of, name_of
from iadet.limits import MAX_CLASSES, MAX_YAML_DEPTH
from iadet.records import Split

YAML = (".yaml", ".yml")
NAME_LISTS = (*YAML, ".names", ".labels", "classes.txt", "/labels.txt", "/labelmap.txt", "/names.txt")
SPLIT_LISTS = ("train.txt", "val.txt", "valid.txt", "validation.txt", "test.txt")
ORIGINALS = "iadet_originals"
"""In an export's data.yaml: the image of each label file that could be taken for another's."""
ROW = re.compile(r"^[ \t]*\d+(\.0*)?([ \t,;]+[-+.\d][-+.\deE]*){4}", re.MULTILINE)
PLAIN_TAGS = (None, "!", *(f"tag:yaml.org,2002:{kind}" for kind in ("str", "int", "seq", "map")))


@dataclass
class Settings:
    file: str
    names: dict[int, str]
    keypoint_values: int = 0
    places: list[tuple[Split, str]] = field(default_factory=list)
    """Each split's folders and lists of images, as data.yaml spells them."""
    originals: dict[str, str] = field(default_factory=dict)
    """By the label file's whole path."""


class Layout:
    """Finds the settings and the split of each label file. No path that a file names is opened."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._lists = source.ending(*NAME_LISTS)
        self._in_folder: dict[str, Settings | None] = {}
        self._parsed: dict[str, Settings | None] = {}
        self._listed: dict[str, list[tuple[tuple[str, ...], Split]]] | None = None

    def settings(self, folder: str) -> Settings | None:
        """The list that the user named, or else the nearest above `folder`."""
        source = self._source
        if source.path.lower().endswith(YOLO_SETTINGS) and (named := self._parse(source.path)):
            return named
        while not (found := self._in(folder)):
            # Above the source, only while its folders are those of a layout, such as `labels/train`.
            name = name_of(folder)
            inside = folder.startswith(f"{source.root}/")
            if not folder or not (inside or name.lower() in LAYOUT_FOLDERS or split_named(name)):
                return self._agreed(self._lists) or self._in(source.hints.images.as_posix())
            folder = folder_of(folder)
        return found

    def split_of_folder(self, folder: str, settings: Settings | None) -> Split | None:
        if settings and (places := [(split, place) for split, place in settings.places if stem(place) == place]):
            own = folder_key(folder.removeprefix(folder_of(settings.file)))
            keys = [(split, folder_key(place)) for split, place in places]
            splits = {split for split, key in keys if own[: len(key)] == key or own[:1] == key[-1:]}
            if splits:
                return _one_of(splits)
        return self._source.split_of(folder)

    def split_of_file(self, file: str) -> Split | None:
        """The split whose list of images holds the label file's."""
        if self._listed is None:
            self._listed = self._read_split_lists()
        found = self._listed.get(stem(name_of(file)), []) if self._listed else []
        if len(found) > 1:
            own = folder_key(folder_of(file))
            found = [(key, split) for key, split in found if key[-1:] == own[-1:]]
        return _one_of({split for _, split in found})

    def originals(self, settings: Settings | None) -> dict[str, str]:
        """They do not hold for an export's own copies of the images."""
        if not settings:
            return {}
        export, images = folder_of(settings.file), self._source.hints.images.as_posix()
        return {} if images == export or f"{images}/".startswith(f"{export}/images/") else settings.originals

    def _read_split_lists(self) -> dict[str, list[tuple[tuple[str, ...], Split]]]:
        source = self._source
        named = {name: split_named(name) for name in SPLIT_LISTS}
        for settings in filter(None, self._parsed.values()):
            named |= {name_of(place).lower(): split for split, place in settings.places if place.endswith(".txt")}
        files = source.ending(*(f"/{name}" for name in named))
        lists = {file: split for file in files if (split := named[name_of(file).lower()])}
        # Darknet validates on whichever list its .data file calls `valid`, most often test.txt.
        for file in source.ending(".data"):
            if valid := re.search(r"^\s*valid\s*=.*?([^/\\\s]+)\s*$", source.text(file), re.MULTILINE):
                lists |= dict.fromkeys(source.ending(f"/{valid[1].lower()}"), "val")
        listed: dict[str, list[tuple[tuple[str, ...], Split]]] = {}
        # CVAT lists every image in train.txt, which divides nothing.
        for file, split in lists.items() if len(lists) > 1 else ():
            for line in filter(None, map(str.strip, source.text(file).replace("\\", "/").splitlines())):
                listed.setdefault(stem(name_of(line)), []).append((folder_key(folder_of(line)), split))
        return listed

    def _in(self, folder: str) -> Settings | None:
        if folder not in self._in_folder:
            files = [file for file in self._lists if folder_of(file) == folder]
            walked = f"{folder}/".startswith(f"{self._source.root}/") and self._source.files != [self._source.path]
            if not walked and Path(folder).is_dir():
                beside = sorted(path.as_posix() for path in Path(folder).iterdir())
                files = [file for file in beside if file.lower().endswith(NAME_LISTS)]
            self._in_folder[folder] = self._agreed([file for file in files if not name_of(file).startswith(".")])
        return self._in_folder[folder]

    def _agreed(self, files: list[str]) -> Settings | None:
        found = sorted(filter(None, map(self._parse, files)), key=lambda settings: not settings.places)
        for other in found[1:]:
            if any(found[0].names.get(place, name) != name for place, name in other.names.items()):
                raise InputError(f"{found[0].file} and {other.file} list different classes; give one as SOURCE")
        return found[0] if found else None

    def _parse(self, file: str) -> Settings | None:
        if file not in self._parsed:
            text = self._source.text(file)
            if file.lower().endswith(YAML):
                self._parsed[file] = _parse_yaml(file, text) if "names" in text or file == self._source.path else None
            else:
                # An image may be called `classes.jpg`.
                names = {} if file.lower().endswith(".data") or ROW.match(text) else classlist.parse(text)
                self._parsed[file] = Settings(file, names) if names else None
        return self._parsed[file]


def _one_of(splits: set[Split]) -> Split | None:
    """Of images that a file gives to all of `splits`. Training and validation on the same ones is no split."""
    return "val" if splits == {"val", "test"} else next(iter(splits)) if len(splits) == 1 else None


def _parse_yaml(file: str, text: str) -> Settings | None:
    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_YAML_DEPTH:
                raise InputError(f"{file}: its YAML is nested too deeply")
            if (tag := getattr(event, "tag", None)) not in PLAIN_TAGS:
                raise fault(
                    file, event.start_mark.line + 1 if event.start_mark else 1, f"the YAML tag {tag} is not allowed"
                )
        # This loader makes only strings, so `no` and `010` stay names.
        data: Any = yaml.load(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise fault(file, line, f"not valid YAML ({error.problem})") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{file}: not valid YAML") from None
    if not isinstance(data, dict):
        return None
    if not isinstance(names := data.get("names"), list | dict):
        if names and "train" in data and not names.lower().endswith(NAME_LISTS):
            line = text.count("\n", 0, text.index("names")) + 1
            raise fault(file, line, "`names` is no list; write it as [cat, dog], or as lines such as `0: cat`")
        return None
    pairs = list(names.items()) if isinstance(names, dict) else [(str(key), name) for key, name in enumerate(names)]
    if not all(re.fullmatch(r"[0-9]{1,5}", key) and isinstance(name, str) for key, name in pairs):
        raise InputError(f"{file}: `names` must list at most {MAX_CLASSES:,} names, or give each after its number")
    settings = Settings(file, {int(key): name.strip() for key, name in pairs})
    if isinstance(originals := data.get(ORIGINALS), dict):
        paths = {key: path for key, path in originals.items() if isinstance(path, str)}
        settings.originals = {f"{folder_of(file)}/{key}": path for key, path in paths.items()}
    shape = data.get("kpt_shape")
    if isinstance(shape, list) and len(shape) == 2 and all(isinstance(n, str) and n.isdecimal() for n in shape):
        settings.keypoint_values = int(shape[0]) * int(shape[1])
    for key, value in data.items():
        if key in ("train", "val", "valid", "test") and (split := split_named(key)):
            places = value if isinstance(value, list) else [value]
            settings.places += [(split, p.replace("\\", "/")) for p in places if p and isinstance(p, str)]
    return settings
