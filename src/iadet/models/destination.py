"""Where predictions go. They replace earlier predictions, and nothing else unless asked."""

from dataclasses import replace
from pathlib import Path

from iadet import formats
from iadet.errors import InputError
from iadet.formats import FileWriter, coco, output
from iadet.formats.labels import Dataset
from iadet.images.scan import EXPORT_MARK
from iadet.layout import STORE_FILE
from iadet.models.drawing import pictures_of

DESCRIPTION = "Predicted with IAdet"
"""Also stands for the project in the mark of a folder, so that predictions and exports never replace each other."""
FORMATS_BY_SUFFIX = {".csv": "csv", ".xml": "cvat"}


class Destination:
    def __init__(self, out: Path, format: str | None, pictures: Path | None, images: Path, overwrite: bool) -> None:
        """Refuses now what it can, since the predictions may take hours."""
        self.out, self._pictures, self._images, self._overwrite = out, pictures, images, overwrite
        self._writer = formats.find(formats.WRITERS, format or FORMATS_BY_SUFFIX.get(out.suffix.lower(), "coco"))
        self._is_file = isinstance(self._writer, FileWriter) or out.suffix.lower() == ".zip"
        if self._is_file:
            require_replaceable(out, overwrite or _holds_predictions(out))
        for folder in filter(None, (pictures, None if self._is_file else out)):
            if folder.exists() and not folder.is_dir():
                raise InputError(f"{folder}: is a file, and a folder must go there")
        if pictures and (pictures == out or images.is_relative_to(pictures) or _is_taken(pictures)):
            raise InputError(f"{pictures}: is used for other files; give the pictures a folder of their own")
        out.parent.mkdir(parents=True, exist_ok=True)

    def write(self, dataset: Dataset) -> None:
        writer, out = self._writer, self.out
        dataset = replace(dataset, description=DESCRIPTION, project_id=DESCRIPTION)
        if isinstance(writer, FileWriter):
            output.write_file(out, writer.write(dataset))
        else:
            if writer.for_training:
                dataset.images = [replace(image, split="test") for image in dataset.images]
            if self._is_file:
                output.write_zip(out, writer.write(dataset), dataset)
            else:
                dataset.way_to_folder = output.way_from(out, self._images)
                shared = self._images.is_relative_to(out) or _is_taken(out)
                output.write_folder(out, writer.write(dataset), dataset, overwrite=self._overwrite, shared=shared)
        if self._pictures:
            self._pictures.parent.mkdir(parents=True, exist_ok=True)
            output.write_folder(self._pictures, pictures_of(dataset), dataset, overwrite=self._overwrite, shared=False)


def require_replaceable(path: Path, may_replace: bool) -> None:
    if path.name.startswith(STORE_FILE) or path.suffix == ".safetensors":
        raise InputError(f"{path}: is the name of a project's own file; choose another")
    output.require_replaceable(path, None, overwrite=True)
    if path.exists() and not may_replace:
        raise InputError(f"{path}: exists; give --overwrite to replace it")


def _holds_predictions(path: Path) -> bool:
    if not path.is_file():
        return False
    start = coco.opening(DESCRIPTION)
    with path.open("rb") as file:
        return file.read(len(start)) == start


def _is_taken(folder: Path) -> bool:
    """It holds files, perhaps images, and no export made it."""
    return folder.is_dir() and any(folder.iterdir()) and not (folder / EXPORT_MARK).exists()
