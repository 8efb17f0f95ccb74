"""The loop's verbs: take the next image, see it with its proposals, save it."""

import time
from collections.abc import Sequence
from dataclasses import replace

from iadet.errors import InputError, NotFoundError
from iadet.images.preview import preview
from iadet.project.base import ProjectBase
from iadet.project.checking import annotator_name, checked, require_revision
from iadet.project.proposals import from_prediction, undecided
from iadet.records import Box, Corners, ImageRecord, ImageView, ModelStatus, Origin, Proposal, Revision, State
from iadet.worker.examples import picture_of

SCAN_POLL_SECONDS = 0.02
REMEMBERED_VIEWS = 200


class Annotating(ProjectBase):
    def next_image(self, annotator: str | None = None) -> ImageView | None:
        """The image that `annotator` should label, the same until it is done or skipped. None if none is left."""
        self.folder.scan_once()
        annotator = annotator_name(annotator)
        while True:
            scanning = self.folder.scanning
            if line := self.queue.lease(annotator):
                return self._serve(self._view(self.store.images.get(line[0])), annotator)
            if not scanning:
                return None
            time.sleep(SCAN_POLL_SECONDS)

    def image(self, image: int | str, annotator: str | None = None) -> ImageView:
        """An image by id or by path. Looking at it changes nothing."""
        view, annotator = self._view(self._record(image)), annotator_name(annotator)
        if view.state != "done" and view.width:
            self.queue.note_browsed(view.id, annotator)
        return self._serve(view, annotator)

    def picture(self, image_id: int) -> tuple[bytes, str]:
        """The image in a form that a browser can show, and its media type."""
        with self.folder.reading(image_id) as path:
            return preview(path)

    def save(
        self,
        image: int | str,
        boxes: Sequence[Box],
        *,
        done: bool = True,
        revision: int | None = None,
        shown: Sequence[Proposal] | None = None,
        rejected: Sequence[Proposal] | None = None,
        annotator: str | None = None,
    ) -> ImageView:
        """Replace an image's boxes. They are on the disk when this returns; a new label becomes a class.

        `done` says that the image holds no other object; without it a done image stays done.
        `revision`, if given, must be the one that the caller read.
        `shown` are the proposals that the person saw (default: the last served), `rejected` those they removed.
        """
        record, annotator = self._record(image), annotator_name(annotator)
        if not record.width:
            raise InputError(f"{record.path}: cannot be labelled: {record.problem or 'the file is missing'}")
        boxes = checked(boxes, record)
        seen = self._served.get(record.id, []) if shown is None else checked(shown, record)
        chosen_by = self.queue.chosen_by(annotator, record.id)
        self.queue.renew(annotator)
        with self.store.db.transaction():
            record = self.store.images.get(record.id)
            require_revision(record, revision)
            before = self.store.revisions.get(record.id, record.revision)
            class_ids = self.store.classes.ensure(box.label for box in boxes)
            state: State = "done" if done or record.state == "done" else "in_progress"
            removed = before.rejected if rejected is None else checked(rejected, record)
            unseen = self.store.bulk.half_deleted(record.id).difference(class_ids[box.label] for box in boxes)
            after = replace(
                before,
                state=state,
                boxes=_with_origins(boxes, before.boxes, seen),
                covers=frozenset(class_ids.values()) - unseen if done else before.covers,
                rejected=[proposal for proposal in removed if proposal.label in class_ids],
            )
            may_be_undone = before.batch is not None and before.batch == self.store.bulk.unfinished()
            if after != before or state != record.state or (done and record.changed) or may_be_undone:
                after.number, after.batch = record.revision + 1, None
                after.author, after.chosen_by = annotator, chosen_by
                after.shown = [proposal for proposal in seen if proposal.label in class_ids]
                self.store.revisions.append([after])
                self._has_saved = True
            if done:
                self.store.images.set_reviewed(record.id)
        return self._view(self.store.images.get(record.id))

    def skip(self, image: int | str) -> ImageView:
        """Pass over an image without confirming it. Its boxes stay; a done image stays done."""
        image_id = self._record(image).id
        with self.store.db.transaction():
            if self.store.images.get(image_id).state != "done":
                self.store.images.set_state(image_id, "skipped")
        return self._view(self.store.images.get(image_id))

    def history(self, image: int | str) -> list[Revision]:
        """Every saved version of an image's boxes, newest first."""
        return self.store.revisions.history(self._record(image).id)

    def model_status(self) -> ModelStatus:
        return self.mailbox.status()

    def _record(self, image: int | str) -> ImageRecord:
        """A script need not scan: the first image that is not found sets that off."""
        try:
            return self._listed(image)
        except NotFoundError:
            self.folder.scan_once()
            return self._listed(image)

    def _listed(self, image: int | str) -> ImageRecord:
        if isinstance(image, int):
            return self.folder.measured(image)
        if found := self.store.images.at(image):
            return self.folder.measured(found.id)
        raise NotFoundError(f"there is no image {image!r} in {self.layout.images}")

    def _serve(self, view: ImageView, annotator: str | None) -> ImageView:
        self._served.pop(view.id, None)
        self._served[view.id] = view.proposals
        if len(self._served) > REMEMBERED_VIEWS:
            self._served.pop(next(iter(self._served.copy())), None)
        view.upcoming = [image_id for image_id in self.queue.line(annotator) if image_id != view.id]
        return view

    def _view(self, record: ImageRecord) -> ImageView:
        saved = self.store.revisions.get(record.id, record.revision)
        proposals: list[Proposal] = []
        candidates: list[Proposal] = []
        found, is_full_look = self.mailbox.best_look(picture_of(record, self.layout.images))
        if record.state != "done":
            names = self.store.classes.live()
            proposals, candidates = from_prediction(found or [], names, record)
            if (imported := self.store.revisions.imported_proposals(record.id)) is not None:
                imported = [proposal for proposal in imported if proposal.label in names.values()]
                proposals, candidates = imported, undecided(proposals + candidates, imported)
        decided: list[Box | Proposal] = [*saved.boxes, *saved.rejected]
        return ImageView(
            id=record.id,
            path=record.path,
            width=record.width,
            height=record.height,
            revision=record.revision,
            state=record.state,
            boxes=saved.boxes,
            proposals=undecided(proposals, decided),
            candidates=undecided(candidates, decided),
            rejected=saved.rejected,
            predicted=is_full_look,
            problem=record.problem,
            note=record.note,
            missing=record.missing,
            changed=record.changed,
            flagged=record.flagged,
            reason=self.queue.reason(record.id),
        )


def _with_origins(boxes: Sequence[Box], before: Sequence[Box], shown: Sequence[Proposal]) -> list[Box]:
    """A box saved with no origin keeps the one it had, was accepted if it was proposed, and else was drawn."""
    known: dict[tuple[str, Corners], Origin | None] = {(p.label, p.box): "accepted" for p in shown}
    known |= {(box.label, box.box): box.origin for box in before}
    origins = (box.origin or known.get((box.label, box.box)) or "drawn" for box in boxes)
    # A person who saves a model's box has accepted it.
    return [replace(box, origin="accepted" if o == "model" else o) for box, o in zip(boxes, origins, strict=True)]
