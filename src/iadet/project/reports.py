"""What an import or an export did. `str()` of each is what the command prints."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from iadet.formats.naming import SPLITS
from iadet.records import ImageRecord, Split


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def some(names: list[str], limit: int = 3) -> str:
    return ", ".join(names[:limit]) + (", ..." if len(names) > limit else "")


def picture_notes(records: Iterable[ImageRecord]) -> list[str]:
    """A line on the images whose pictures leave out pages or blend channels, if there are any."""
    noted = [record for record in records if record.note]
    others = f" The like holds for {counted(len(noted) - 1, 'more image')}." if len(noted) > 1 else ""
    return [f"{record.path}: {record.note}.{others}" for record in noted[:1]]


def _tallies(verb: str, counts: Counter[str]) -> list[str]:
    return [f"{verb} {what}: {count:,}" for what, count in counts.items() if count]


def _split_line(splits: Counter[Split]) -> list[str]:
    sizes = [f"{splits[split]:,} {split}" for split in SPLITS if splits[split]]
    return [f"Split: {', '.join(sizes)}."] if sizes else []


@dataclass
class ImportReport:
    format: str
    as_proposals: bool = False
    batch: int | None = None
    """What `undo_import` takes. None if the import changed nothing."""
    classes: list[str] = field(default_factory=list)
    images: int = 0
    """Images that took the source's boxes."""
    boxes: int = 0
    empty: int = 0
    """Those of `images` that are now confirmed to hold no object."""
    unfinished: int = 0
    """Those of `images` that are still to be confirmed."""
    replaced: int = 0
    """Those of `images` that had boxes before."""
    unchanged: int = 0
    kept: list[str] = field(default_factory=list)
    """Images that a person had labelled differently."""
    unmatched: list[str] = field(default_factory=list)
    """Names in the source that are of no usable image."""
    splits: Counter[Split] = field(default_factory=Counter)
    converted: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        boxes = counted(self.boxes, "proposal") if self.as_proposals else counted(self.boxes, "box", "boxes")
        lines = [f"Imported {boxes} on {counted(self.images, 'image')} from {self.format}."]
        if self.classes:
            lines.append(f"{counted(len(self.classes), 'class', 'classes')}: {some(self.classes, 20)}")
        if not self.as_proposals:
            lines.append(f"{counted(self.empty, 'image')} taken as empty.")
        for count, what in (
            (self.unfinished, "taken as unfinished"),
            (self.replaced, "had earlier boxes, which stay in the history"),
            (self.unchanged, "already had these boxes"),
            (len(self.kept), f"kept as a person labelled them ({some(self.kept)}); --replace takes the source's boxes"),
            (len(self.unmatched), f"named in the source but not found, so left out ({some(self.unmatched)})"),
        ):
            lines += [f"{counted(count, 'image')} {what}."] if count else []
        lines += _split_line(self.splits) + _tallies("Converted", self.converted) + _tallies("Left out", self.left_out)
        return "\n".join(lines + self.notes)


@dataclass
class ExportReport:
    path: Path
    images: int = 0
    boxes: int = 0
    empty: int = 0
    """Those of `images` that are confirmed to hold no object."""
    unfinished: int = 0
    """Images that were left out because nobody has confirmed them."""
    splits: Counter[Split] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        taken = f"{counted(self.boxes, 'box', 'boxes')} on {counted(self.images, 'image')} ({self.empty:,} empty)"
        lines = [f"Exported {taken} to {self.path}.", f"Left out {counted(self.unfinished, 'unfinished image')}."]
        return "\n".join(lines + _split_line(self.splits) + _tallies("Left out", self.left_out) + self.notes)
