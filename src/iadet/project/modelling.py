"""The project's model: training it further, taking it away, and starting from another's."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from iadet.errors import IadetError
from iadet.formats.labels import LabelledImage, Progress, silent
from iadet.learners.protocol import LearnerSettings
from iadet.models import stored
from iadet.project import splits
from iadet.project.annotating import Annotating
from iadet.project.base import AnyPath

# The verbs import these when they run, which keeps them out of the editor's start.
if TYPE_CHECKING:
    from iadet.models.model import Model
    from iadet.models.training import TrainingReport


class Modelling(Annotating):
    def train(
        self,
        *,
        learner: str | None = None,
        options: Mapping[str, str] | None = None,
        minutes: float | None = None,
        device: str = "auto",
        threads: int | None = None,
        batch_size: int | None = None,
        progress: Progress = silent,
    ) -> "TrainingReport":
        """Go on from the background model with all the labels, and keep the result unless it is worse.

            print(project.train(minutes=10).ap50)

        `learner` and `options` default to those last used. Without `minutes`, it ends when the learner is idle.
        """
        from iadet.models.training import train

        asked = LearnerSettings(
            learner or "", options or {}, device, threads, self.store.settings.get("seed"), batch_size
        )
        model = stored.stored_model(self.layout, self.store, asked)
        in_use = model
        with suppress(IadetError):  # an old project may not say what its model is
            in_use = stored.stored_model(self.layout, self.store, LearnerSettings("", {}, device, threads))
        self.folder.scan()
        report = train(model, self.store, self._held_out(progress), minutes, progress, in_use)
        with self.store.db.transaction():
            if report.replaced or in_use.name != model.name:
                stored.remember(self.store, model.name, model.settings)
            if not report.replaced and in_use.name != model.name:
                stored.remember(self.store, in_use.name, in_use.settings)
        return report

    def model(self, *, device: str = "auto", threads: int | None = None) -> "Model":
        """The model as it is now, to predict with."""
        from iadet.models.model import Model

        return Model(self.layout.root, device=device, threads=threads)

    def export_model(self, out: AnyPath, *, overwrite: bool = False) -> Path:
        """Write the model as one ONNX file."""
        return self.model().export(out, overwrite=overwrite)

    def start_from(self, model: AnyPath, learner: LearnerSettings | None = None) -> LearnerSettings:
        """Take the classes and the model of the project at `model`. Returns the settings to `serve` it with.

        `learner` may name another of that project's learners than its last; an empty name does not.
        """
        from iadet.models.inheriting import inherit

        return inherit(Path(model).expanduser(), self.layout, self.store, learner)

    def remember_learner(self, learner: LearnerSettings) -> None:
        """Make `learner` the one whose model is trained, exported and predicted with."""
        stored.remember(self.store, learner.name, learner)

    def _held_out(self, progress: Progress) -> set[int]:
        """The done images outside the training split. Those with no split yet are divided as an export would."""
        done = [record for record in self.store.images.all() if record.state == "done"]
        images = [LabelledImage(r.id, r.path, r.width, r.height, [], r.split) for r in done]
        if all(image.split == "train" for image in images) or all(image.split in ("val", "test") for image in images):
            images = [replace(image, split=None) for image in images]
        shares = splits.checked_shares(splits.USUAL_SHARES)
        assigned = splits.assign(images, shares, self.store.settings.get("seed"), False, self.layout, progress)
        return {image.id for image in images if assigned.get(image.id, image.split) != "train"}
