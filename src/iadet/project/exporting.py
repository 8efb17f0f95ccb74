"""Writing labels for other tools."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from iadet import formats
from iadet.errors import InputError, StorageError
from iadet.formats import FileWriter, FolderWriter, output
from iadet.formats.labels import Dataset, Progress, silent
from iadet.formats.writing import Writer, is_one_file, write
from iadet.project import splits
from iadet.project.base import AnyPath, ProjectBase
from iadet.project.collector import collector_paused
from iadet.project.gathering import Choice, gather
from iadet.project.intake import measure
from iadet.project.reports import ExportReport, counted
from iadet.store.exchange import Exchange
from iadet.store.files import Files

EXPORTED_FILES = "exported_files"
"""A setting: how each single-file export was left, by path."""
EXPORTED_COCO = "exported_coco"
"""A setting: whether a model may have seen the images under their ids."""


class Exporting(ProjectBase):
    def export(
        self,
        format: str,
        out: AnyPath,
        *,
        unfinished: bool = False,
        model_boxes: bool = False,
        overwrite: bool = False,
        copy_images: bool | None = None,
        split: Sequence[float] | None = None,
        group_by_folder: bool = False,
        resplit: bool = False,
        progress: Progress = silent,
    ) -> ExportReport:
        """Write the done images' labels to `out`: a file, a folder, or for a folder format a `.zip`.

            print(project.export("yolo", "dataset", split=(70, 15, 15)))

        `unfinished` adds images that have boxes but are not confirmed, and `model_boxes` boxes that nobody accepted.
        `overwrite` also replaces files that no export wrote, though never an image.
        `copy_images` is the default for YOLO only. So is dividing the images that have no split yet, in the
        shares `split`; the project remembers the result, unless `resplit` says to start again.
        """
        writer = formats.find(formats.WRITERS, format)
        for_training = isinstance(writer, FolderWriter) and writer.for_training
        divides = for_training or split is not None or group_by_folder or resplit
        shares = splits.checked_shares(splits.USUAL_SHARES if split is None else split)
        if copy_images and isinstance(writer, FileWriter):
            raise InputError(f"{format} is a single file, with no place for copies of the images")
        copies = for_training if copy_images is None else copy_images
        every_image = isinstance(writer, FileWriter) and writer.every_image
        report = ExportReport(self._checked_out(Path(out), writer, overwrite))
        with collector_paused():
            with _noting_a_refused_write(report, "bring its list of images up to date"):
                self.folder.scan()
                if every_image:
                    measure(self.folder, [each.id for each in self.store.images.all() if not each.width], progress)
            progress("Reading labels", 0, 0)
            classes, images = gather(self.store, Choice(unfinished, model_boxes, every_image, copies), report)
            progress("Reading labels", len(images), len(images))
            dataset = Dataset(self.layout.images, classes, images, copies, progress=progress)
            if isinstance(writer, FolderWriter):
                dataset.project_id = self.store.settings.get("id")
                dataset.all_paths = [path for page in Files(self.store.db).stamps() for path in page]
            for image in images if resplit else ():
                image.split = None
            seed = self.store.settings.get("seed")
            assigned = splits.assign(images, shares, seed, group_by_folder, self.layout, progress) if divides else {}
            for image in images if assigned else ():
                image.split = assigned.get(image.id, image.split)
            write(writer, dataset, report.path, overwrite, self._holds_images)
            if os.access(self.layout.store, os.W_OK):
                with _noting_a_refused_write(report, "note this export or its split"), self.store.db.transaction():
                    Exchange(self.store.db).set_splits(assigned)
                    self._remember(report.path, writer)
            report.splits.update(image.split for image in images if image.split)
            if for_training:
                report.notes += _training_notes(dataset, report)
            if (split is not None or group_by_folder) and len(assigned) < len(images):
                report.notes.append("Images that had a split kept it; --resplit divides them all again.")
            del dataset, images
        return report

    def _checked_out(self, out: Path, writer: Writer, overwrite: bool) -> Path:
        out, layout = out.expanduser().resolve(), self.layout
        own = (layout.cache, layout.token, layout.server_lock, layout.backups, layout.weights("any").parent)
        if str(out).startswith(str(layout.store)) or any(map(out.is_relative_to, own)):
            raise InputError(f"{out}: belongs to the project itself; choose another place")
        if is_one_file(writer, out):
            left = self.store.settings.get(EXPORTED_FILES, {}).get(str(out))
            output.require_replaceable(out, left and tuple(left), overwrite)
        return out

    def _holds_images(self, out: Path) -> bool:
        root = self.layout.images
        if not (out.is_relative_to(root) and out.exists()):
            return False
        prefix = f"{out.relative_to(root).as_posix()}/"
        return any(record.path.startswith(prefix) and not record.missing for record in self.store.images.all())

    def _remember(self, out: Path, writer: Writer) -> None:
        settings = self.store.settings
        if is_one_file(writer, out):
            still_there = {path: left for path, left in settings.get(EXPORTED_FILES, {}).items() if Path(path).exists()}
            settings.set(EXPORTED_FILES, still_there | {str(out): list(output.stamp(out))})
        if writer is formats.WRITERS["coco"]:
            settings.set(EXPORTED_COCO, True)


def download_suffix(format: str) -> str:
    """The suffix of an export that has to be one file."""
    writer = formats.find(formats.WRITERS, format)
    return writer.suffix if isinstance(writer, FileWriter) else ".zip"


@contextmanager
def _noting_a_refused_write(report: ExportReport, purpose: str) -> Iterator[None]:
    """A full disk is when people most need their labels elsewhere."""
    try:
        yield
    except StorageError as error:
        report.notes.append(f"The project could not {purpose}: {error}")


def _training_notes(dataset: Dataset, report: ExportReport) -> list[str]:
    notes = []
    if marked := len([True for image in dataset.images for s in image.shapes if s.difficult or s.iscrowd]):
        notes.append(f"The format cannot mark difficult or crowd boxes, so {counted(marked, 'is', 'are')} ordinary.")
    if report.images and not (report.splits["train"] and report.splits["val"]):
        notes.append("Training and validation have the same images, for want of a split; --resplit makes one.")
    return notes
