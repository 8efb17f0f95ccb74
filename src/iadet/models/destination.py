"""Where predictions go. They replace earlier predictions, and nothing else unless asked."""

from dataclasses import replace
from pathlib import Path

from iadet import formats
from iadet.errors import InputError
from iadet.formats import FolderWriter, coco, output
from iadet.formats.labels import Dataset
from iadet.formats.writing import is_one_file, write
from iadet.images.scan import EXPORT_MARK
from iadet.layout import STORE_FILE
from iadet.models.drawing import pictures_of

DESCRIPTION = "Predicted with IAdet"
"""Also stands for the project in the mark of a folder, so that predictions and exports never replace each other."""
FORMATS_BY_SUFFIX = {".csv": "csv", ".xml": "cvat"}


class Destination:
    def __init__(self, out: Path, format: str | None, pictures: Path | None, images: Path, overwrite: bool) -> None:
        """Refuses now what it can, since the predictions may take hours."""
        self.out, self._pictures, self._overwrite = out, pictures, overwrite
        self._writer = formats.find(formats.WRITERS, format or FORMATS_BY_SUFFIX.get(out.suffix.lower(), "coco"))
        if is_file := is_one_file(self._writer, out):
            require_replaceable(out, overwrite or _holds_predictions(out))
        for folder in filter(None, (pictures, None if is_file else out)):
            if folder.exists() and not folder.is_dir():
                raise InputError(f"{folder}: is a file, and a folder must go there")
        if pictures and (pictures == out or images.is_relative_to(pictures) or _is_taken(pictures)):
            raise InputError(f"{pictures}: is used for other files; give the pictures a folder of their own")
        out.parent.mkdir(parents=True, exist_ok=True)

    def write(self, dataset: Dataset) -> None:
        dataset = replace(dataset, description=DESCRIPTION, project_id=DESCRIPTION)
        if isinstance(self._writer, FolderWriter) and self._writer.for_training:
            dataset.images = [replace(image, split="test") for image in dataset.images]
        write(self._writer, dataset, self.out, self._overwrite, _is_taken)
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
