"""A trained detector, for use in Python."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from iadet.boxes import Floats, Ints
from iadet.errors import InputError, ModelError
from iadet.files import replacing
from iadet.formats.labels import Progress, silent
from iadet.images.decode import read_header
from iadet.images.tones import to_rgb
from iadet.learners.protocol import Exportable, LearnerSettings, Picture
from iadet.models import onnx_file
from iadet.models.destination import Destination, require_replaceable
from iadet.models.detector import Detector, Recipe
from iadet.models.opening import project_at
from iadet.models.predicting import PredictionReport, find_inputs, predict_files
from iadet.models.stored import stored_model
from iadet.models.training import catch_up
from iadet.records import Proposal

if TYPE_CHECKING:
    import supervision

AnyPath = str | PathLike[str]


@dataclass(frozen=True)
class Detections:
    """The boxes of one image, best first. Iterating gives a `Proposal` for each."""

    boxes: Floats
    """(N, 4): x1, y1, x2, y2 in the pixels of the image as displayed."""
    scores: Floats
    class_ids: Ints
    """Places in `Model.classes`."""
    labels: list[str]

    def __len__(self) -> int:
        return len(self.labels)

    def __iter__(self) -> Iterator[Proposal]:
        return map(Proposal, self.labels, map(tuple, self.boxes.tolist()), self.scores.tolist())

    def to_supervision(self) -> "supervision.Detections":
        try:
            from supervision import Detections
        except ImportError:
            raise InputError("converting needs the package supervision: pip install supervision") from None
        names = np.array(self.labels, str)
        return Detections(self.boxes, confidence=self.scores, class_id=self.class_ids, data={"class_name": names})


class Model:
    """The detector of a project, or of a file from `export`. One thread may use it at a time.

    for found in Model("sheep.onnx").predict("field.jpg"):
        print(found.label, found.box, found.score)
    """

    def __init__(
        self,
        path: AnyPath,
        *,
        learner: str | None = None,
        options: Mapping[str, str] | None = None,
        device: str = "auto",
        threads: int | None = None,
        progress: Progress = silent,
    ) -> None:
        """`path` is a project's folder, its folder of images, or an ONNX file.

        `learner` and `options` default to those that the project last used. If its weights are missing or far behind
        its labels, they are trained first.
        """
        path, settings = Path(path).expanduser(), LearnerSettings(learner or "", options or {}, device, threads)
        self.remark: str | None = None
        """What a user should know of the weights' age."""
        self._stamps = count()
        if path.is_file():
            if learner or options:
                raise InputError(f"{path}: an exported model takes neither --learner nor --set")
            content, metadata = onnx_file.read(path)
            self._recipe = Recipe(path, np.frombuffer(content, np.uint8), metadata.label_classes(), settings, metadata)
            return
        with project_at(path) as (layout, store):
            model = stored_model(layout, store, settings)
            self.remark = catch_up(model, store, progress)
            self._recipe = Recipe(
                model.weights, np.fromfile(model.weights, np.uint8), store.classes.all(), model.settings
            )

    @property
    def classes(self) -> list[str]:
        return [item.name for item in self._recipe.classes]

    def predict(self, image: AnyPath | Image.Image | NDArray[Any], *, min_score: float | None = None) -> Detections:
        """`image` is a file, a PIL image, or uint8 pixels: (height, width), or with 3 or 4 channels in RGB order.

        Without `min_score`, it gives the boxes that score over the model's own threshold.
        """
        _check(min_score)
        if isinstance(image, str | PathLike):
            path = Path(image).expanduser()
        else:
            # Learners read files, so that every source of pixels goes through one decoder.
            _as_image(image).save(path := self._detector.scratch / "image.tiff", compression=None)
        header = read_header(path)
        found = self._detector.detect(Picture(path, header.width, header.height, str(next(self._stamps))), min_score)
        places, names = {item.id: place for place, item in enumerate(self._recipe.classes)}, self.classes
        class_ids = [places[class_id] for class_id in found.class_ids.tolist()]
        return Detections(found.corners, found.scores, np.array(class_ids, np.int64), [names[i] for i in class_ids])

    def predict_files(
        self,
        images: AnyPath | Iterable[AnyPath],
        out: AnyPath,
        *,
        format: str | None = None,
        min_score: float | None = None,
        pictures: AnyPath | None = None,
        overwrite: bool = False,
        ray: str | None = None,
        progress: Progress = silent,
    ) -> PredictionReport:
        """Predict on files and folders, and write `out` in an export format. The same call resumes if interrupted.

        `pictures` is a folder for copies with the boxes drawn. `ray` is `local` or the address of a cluster.
        """
        _check(min_score)
        inputs = find_inputs(
            [Path(each).expanduser() for each in ([images] if isinstance(images, str | PathLike) else images)]
        )
        if (out := _absolute(out)) == self._recipe.origin.resolve():
            raise InputError(f"{out}: is the model itself; choose another place")
        destination = Destination(out, format, _absolute(pictures) if pictures else None, inputs.folder, overwrite)
        return predict_files(self._recipe, inputs, destination, min_score, ray, progress)

    def export(self, out: AnyPath, *, overwrite: bool = False) -> Path:
        """Write one ONNX file that needs nothing else. It replaces an earlier export, or with `overwrite` any file."""
        recipe, out = self._recipe, _absolute(out)
        if recipe.metadata:
            raise InputError(f"{recipe.origin}: is an exported model already")
        with suppress(ModelError):
            overwrite = overwrite or (out.is_file() and bool(onnx_file.read(out)))
        require_replaceable(out, overwrite)
        detector = Detector(recipe, replace(recipe.settings, device="cpu"))
        if not isinstance(detector.learner, Exportable):
            raise ModelError(f"the learner {recipe.settings.name} has no ONNX form; predict from the project instead")
        out.parent.mkdir(parents=True, exist_ok=True)
        with replacing(out) as partial:
            onnx_file.describe(partial, detector.learner.export_onnx(partial), recipe.classes)
        return out

    @cached_property
    def _detector(self) -> Detector:
        return Detector(self._recipe, self._recipe.settings)


def _absolute(path: AnyPath) -> Path:
    return Path(path).expanduser().resolve()


def _check(min_score: float | None) -> None:
    if min_score is not None and not 0 <= min_score <= 1:
        raise InputError(f"--min-score must be from 0 to 1, not {min_score}")


def _as_image(image: Image.Image | NDArray[Any]) -> Image.Image:
    if isinstance(image, Image.Image) and image.width and image.height:
        upright = ImageOps.exif_transpose(image)
        return upright if upright.mode.startswith(("I", "F")) else to_rgb(upright)
    pixels = np.asarray(image)
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,), (4,)) or not pixels.size:
        given = f"{pixels.dtype} of shape {pixels.shape}"
        raise InputError(f"pixels must be uint8, as (height, width) or (height, width, 3 or 4), not {given}")
    return to_rgb(Image.fromarray(pixels))
