"""A dataset to where the user wants it: a file, a zip or a folder."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from iadet.errors import InputError
from iadet.formats import FileWriter, FolderWriter, output
from iadet.formats.labels import Dataset

Writer = FileWriter | FolderWriter


def is_one_file(writer: Writer, out: Path) -> bool:
    return isinstance(writer, FileWriter) or out.suffix.lower() == ".zip"


def write(writer: Writer, dataset: Dataset, out: Path, overwrite: bool, holds_images: Callable[[Path], bool]) -> None:
    """`holds_images` is asked of a folder: whether the user's images may be under it."""
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(writer, FileWriter):
            output.write_file(out, writer.write(dataset))
        elif is_one_file(writer, out):
            output.write_zip(out, writer.write(dataset), dataset)
        else:
            dataset = replace(dataset, way_to_folder=output.way_from(out, dataset.folder))
            shared = dataset.folder.is_relative_to(out) or holds_images(out)
            output.write_folder(out, writer.write(dataset), dataset, overwrite=overwrite, shared=shared)
    except OSError as error:
        raise InputError(f"{out}: cannot be written ({error.strerror})") from error
