"""The review queue of likely label mistakes. Findings can be computed again, so they live in the cache."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

from iadet.files import read_json, write_json
from iadet.layout import Layout
from iadet.records import Corners, Proposal
from iadet.store import Store
from iadet.store.saves import done_revisions
from iadet.worker.job_files import Answer
from iadet.worker.suspects import Reason, Suspect

DISMISSED = "dismissed_mistakes"
"""A setting: by image id, the revision that a person found right."""


@dataclass(frozen=True)
class Mistake:
    image_id: int
    path: str
    revision: int
    reason: Reason
    score: float
    """From 0 to 1. It ranks, and is no probability."""
    label: str
    box: Corners
    """The saved box that is in doubt, or for "missing", where the model sees an object."""
    proposal: Proposal | None
    """What the model would draw there."""


@dataclass(frozen=True)
class MistakePage:
    checked: int
    """Done images that were checked as they now are."""
    total: int
    mistakes: list[Mistake]
    dismissed: int
    """Further images that would be in the queue, had nobody found them right."""


Findings = dict[int, tuple[int, Suspect | None]]
"""By image id: the revision that was checked, and its worst box."""


class Mistakes:
    def __init__(self, layout: Layout, store: Store) -> None:
        self._file, self._store = layout.cache / "mistakes.json", store

    def keep(self, answers: Sequence[Answer]) -> None:
        findings = self._findings() | {answer.image_id: (answer.revision, answer.suspect) for answer in answers}
        self._file.parent.mkdir(exist_ok=True)
        write_json(self._file, findings, durable=False)

    def dismiss(self, image_id: int, revision: int) -> None:
        self._store.settings.set(DISMISSED, self._store.settings.get(DISMISSED, {}) | {str(image_id): revision})

    def undo_dismissals(self, image_id: int | None) -> int:
        """Of one image, or with None of all. Returns how many of them were in force."""
        before, now = self._store.settings.get(DISMISSED, {}), dict(done_revisions(self._store.db))
        kept = {key: revision for key, revision in before.items() if image_id not in (None, int(key))}
        self._store.settings.set(DISMISSED, kept)
        return sum(now.get(int(key)) == before[key] for key in before.keys() - kept.keys())

    def page(self, offset: int, limit: int) -> MistakePage:
        store, now = self._store, dict(done_revisions(self._store.db))
        dismissed, names = store.settings.get(DISMISSED, {}), store.classes.live()
        checked = {key: found for key, (revision, found) in self._findings().items() if now.get(key) == revision}
        suspects = [(key, found) for key, found in checked.items() if found and found.class_id in names]
        ranked = [(key, found) for key, found in suspects if dismissed.get(str(key)) != now[key]]
        first = heapq.nsmallest(offset + limit, ranked, key=lambda entry: (-entry[1].score, entry[0]))
        mistakes = []
        for key, found in first[offset:]:
            better, path = found.better, store.images.get(key).path
            label = names.get(better.class_id) if better else None
            proposal = Proposal(label, better.box, better.score) if better and label else None
            mistakes.append(
                Mistake(key, path, now[key], found.reason, found.score, names[found.class_id], found.box, proposal)
            )
        return MistakePage(len(checked), len(ranked), mistakes, len(suspects) - len(ranked))

    def _findings(self) -> Findings:
        return read_json(self._file, Findings) or {}
