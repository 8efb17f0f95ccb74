"""The end of the work: when to stop, having the model label the rest, and finding label mistakes."""

from dataclasses import replace
from functools import cached_property, partial

from iadet.errors import InputError, NotFoundError
from iadet.formats.labels import Progress, silent
from iadet.learners.protocol import LearnerSettings
from iadet.models import stored
from iadet.project.annotating import Annotating
from iadet.project.checking import require_revision
from iadet.project.finishing.estimates import Estimate, estimate
from iadet.project.finishing.mistakes import MistakePage, Mistakes
from iadet.project.finishing.rest import ModelPage, keep_boxes, least_sure_first
from iadet.project.finishing.running import Job, Keep, Runner, collect, trimming
from iadet.project.finishing.sampling import Sampling
from iadet.store.listing import Listing
from iadet.store.model_boxes import ModelBoxes
from iadet.store.saves import done_with_boxes
from iadet.worker.checking import LEAST_WITH_BOXES, check_labels
from iadet.worker.job_files import JobKind, Request
from iadet.worker.labelling import label_rest


class Finishing(Annotating):
    def estimate(self) -> Estimate:
        """How good the model is and how much is left, from the images that were served at random."""
        self.folder.scan_once()
        return estimate(self._sampling.sample(), Listing(self.store.db).counts()["open"])

    def label_rest(self, learner: LearnerSettings | None = None, progress: Progress = silent) -> ModelPage:
        """Have the model label the open images. Returns `model_boxes()`.

        `learner` defaults to the project's last, and is trained first if it is behind the labels.
        After an interruption the boxes so far stay, and the next call goes on from there.
        """
        from iadet.models.training import catch_up  # kept out of the editor's start

        model = stored.stored_model(self.layout, self.store, learner)
        self.folder.scan()
        self._require_a_rest()
        remark = catch_up(model, self.store, progress)
        request, keep = self._begin("rest", f"{model.name} {model.weights.stat().st_mtime_ns}")
        built = stored.build(model.settings, model.weights, self.store.classes.live(), self.layout.cache)
        collect(trimming(self.layout, label_rest(self.layout, self.store, built, request.batch)), keep, progress)
        return replace(self.model_boxes(), remark=remark)

    def model_boxes(self, *, offset: int = 0, limit: int = 100) -> ModelPage:
        """The images to which `label_rest` gave boxes, by their least sure box. Confirming one takes it off."""
        return least_sure_first(self.store, offset, limit)

    def undo_label_rest(self) -> int:
        """Take back all of the model's boxes, and say from how many images. Those that a person accepted stay."""
        if (job := self.job()) and job.kind == "rest":
            self.cancel_job()
        model_boxes = ModelBoxes(self.store.db)
        if not model_boxes.runs():
            raise NotFoundError("the model has labelled no image, so there is nothing to undo")
        return model_boxes.remove()

    def find_mistakes(self, learner: LearnerSettings | None = None, progress: Progress = silent) -> MistakePage:
        """Check each done image against a model that did not train on it. Returns `mistakes()`."""
        settings = stored.stored_model(self.layout, self.store, learner).settings
        self.folder.scan()
        _, keep = self._begin("mistakes")
        collect(trimming(self.layout, check_labels(self.layout, self.store, settings)), keep, progress)
        return self.mistakes()

    def mistakes(self, *, offset: int = 0, limit: int = 100) -> MistakePage:
        """What `find_mistakes` found, likeliest first. Changing an image's boxes takes it off."""
        return Mistakes(self.layout, self.store).page(offset, limit)

    def dismiss_mistake(self, image: int | str, *, revision: int | None = None) -> None:
        """A person found the image's boxes right. Later checks leave it out too, until they change."""
        image_id = self._record(image).id
        with self.store.db.transaction():
            require_revision(record := self.store.images.get(image_id), revision)
            Mistakes(self.layout, self.store).dismiss(image_id, record.revision)

    def undo_dismissals(self, image: int | str | None = None) -> int:
        """Take back `dismiss_mistake` for one image, or for all, and say for how many."""
        image_id = None if image is None else self._record(image).id
        with self.store.db.transaction():
            return Mistakes(self.layout, self.store).undo_dismissals(image_id)

    def start_job(self, kind: JobKind) -> Job:
        """Have the worker of `serve` do `label_rest` or `find_mistakes` in its spare time."""
        return self._runner.start(kind, partial(self._begin, kind))

    def job(self) -> Job | None:
        """The latest that `start_job` started."""
        return self._runner.job

    def cancel_job(self) -> Job | None:
        """What it has found so far stays."""
        self._runner.cancel()
        return self.job()

    def close(self) -> None:
        self.cancel_job()
        super().close()

    def _begin(self, kind: JobKind, model: str = "") -> tuple[Request, Keep]:
        """A run goes on from the last only with the same labels and the same `model`."""
        if kind == "mistakes":
            if (labelled := done_with_boxes(self.store.db)) < LEAST_WITH_BOXES:
                raise InputError(f"finding mistakes needs {LEAST_WITH_BOXES} done images with boxes, not {labelled}")
            return Request(kind), Mistakes(self.layout, self.store).keep
        self._require_a_rest()
        batch = ModelBoxes(self.store.db).begin_run(f"{self.store.revisions.last_change()} {model}")
        return Request(kind, batch), partial(keep_boxes, self.store, self.folder, batch)

    def _require_a_rest(self) -> None:
        if not done_with_boxes(self.store.db):
            raise InputError("the model has nothing to learn from: finish a few images that have boxes first")
        if not Listing(self.store.db).counts()["open"]:
            raise InputError("no image is left to label")

    @cached_property
    def _sampling(self) -> Sampling:
        return Sampling(self.layout, self.store, self.mailbox)

    @cached_property
    def _runner(self) -> Runner:
        return Runner(self.layout, self.mailbox)
