"""The chore behind the ranked orders: sketch the pool, look closely at its best, and tell the queue."""

from contextlib import suppress
from itertools import chain, islice, zip_longest
from typing import TYPE_CHECKING

from iadet.boxes import Floats
from iadet.errors import ModelError, NotFoundError, UnreadableImageError
from iadet.learners.protocol import Workplace
from iadet.selection import RANKED
from iadet.selection.messages import Like, Ranking, Wish
from iadet.selection.ranking import NOVEL, Evidence, Ranker
from iadet.store.files import Files
from iadet.worker.chores import Bench, Work
from iadet.worker.examples import picture_of
from iadet.worker.looks import Looks
from iadet.worker.sketches import Sketches

if TYPE_CHECKING:
    from iadet.learners.sketching import Sketcher

SKETCHES_PER_STEP, BYTES_PER_STEP = 24, 20_000_000
ENOUGH_SKETCHES, MOST_SKETCHES = 2000, 200_000
"""Of open images. Up to the first, sketching may take from training's time."""
MOST_LABELS = 1000
"""The latest so many images with objects count, and as many without."""
LOOKED_AT = 6
"""How far down the ranking close looks go."""
RECENT, ENOUGH_NOVEL = 10, 20
STEPS_BETWEEN_LISTINGS = 200


class PoolScoring:
    """Loads nothing until an order needs it."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._scorer: _Scorer | None = None
        self._failed: Wish | None = None

    def step(self, idle: bool) -> Work | None:
        wish = self._bench.mailbox.wish()
        self._failed = wish if wish == self._failed else None
        if self._failed or not (wish.order in RANKED or (wish.empties and idle)):
            return None
        try:
            if self._scorer is None:
                from iadet.learners.sketching import Sketcher

                self._scorer = _Scorer(self._bench, Sketcher(self._bench.settings, Workplace(self._bench.layout.cache)))
            return self._scorer.step(wish, idle)
        except ModelError as error:  # the learner may be another model, which still works
            self._failed = wish
            self._bench.mailbox.set_ranking(Ranking(wish, problem=str(error)))
            return None


class _Scorer:
    def __init__(self, bench: Bench, sketcher: "Sketcher") -> None:
        self._bench, self._store, self._sketcher = bench, bench.store, sketcher
        self._sketches = Sketches(bench.store, bench.layout.cache, sketcher.name)
        self._looks = Looks(bench, sketcher)
        self._labels: dict[int, bool] = {}
        self._example: tuple[Like, Floats, str] | None = None
        self._ranking = Ranking(Wish())
        self._situation: object = None
        self._steps = 0
        self._looked_last = self._finished = False

    def step(self, wish: Wish, idle: bool) -> Work | None:
        waiting, mark = self._bench.mailbox.wanted(), self._store.revisions.last_change()
        names = list(self._store.classes.ids())
        situation = wish, waiting, mark, len(self._bench.examples), names, Files(self._store.db).last_id()
        changed, self._situation = situation != self._situation, situation
        if self._finished and not changed:
            return None
        if changed:
            self._sketches.follow(afresh=self._steps % STEPS_BETWEEN_LISTINGS == 0)
            self._steps += 1
            self._labels = self._latest_labels()
            self._looks.follow(self._labels, names)
        self._looks.note_proposals(waiting)
        # Someone is waiting for the answer to a new wish, so it goes out before any slow work.
        work = None if wish != self._ranking.wish and self._sketches.ids else self._gather(wish, waiting, idle)
        self._finished = idle and not (work or changed)
        if work or changed:
            self._ranking = self._rank(wish, waiting)
            self._bench.mailbox.set_ranking(self._ranking)
        return work or (Work("sketch") if changed else None)

    def _gather(self, wish: Wish, waiting: list[int], idle: bool) -> Work | None:
        """Sketch some images or look at one, if the order needs that more than training needs the time."""
        recent, scored = list(self._labels.values())[-RECENT:], self._sketches.open.sum()
        starved = 2 * sum(recent) <= len(recent)
        if wish.order == "informative":
            short = sum(reason == NOVEL for _, reason in self._ranking.picks) < ENOUGH_NOVEL
        else:
            short = scored < ENOUGH_SKETCHES
        may_sketch = scored < MOST_SKETCHES and (idle or starved or short)
        pool = self._sketches.next_lacking(SKETCHES_PER_STEP) if may_sketch else []
        # Images with objects go first, or the order would search for what has been found already.
        labelled = sorted(self._labels, key=self._labels.__getitem__)[::-1]
        known = islice(filter(self._sketches.lacks, chain(labelled, waiting)), SKETCHES_PER_STEP)
        to_sketch = list(dict.fromkeys(i for i in chain(*zip_longest(known, pool)) if i is not None))
        may_look = idle or not any(self._labels.values()) or (starved and (scored >= ENOUGH_SKETCHES or not pool))
        seeking = wish.order == "likely" and not wish.like
        best = [image_id for image_id, _ in self._ranking.picks if image_id not in waiting][:LOOKED_AT]
        takes_turn = not (self._looked_last and to_sketch)
        self._looked_last = seeking and may_look and takes_turn and self._looks.look_at_one(best)
        return Work("look") if self._looked_last else self._sketch(to_sketch)

    def _sketch(self, ids: list[int]) -> Work | None:
        made: dict[int, Floats | None] = {}
        size = 0
        for image_id in ids[:SKETCHES_PER_STEP]:
            made[image_id] = None
            with suppress(NotFoundError, UnreadableImageError):
                record = self._store.images.get(image_id)
                size += record.bytes
                made[image_id] = self._sketcher.sketch(self._bench.layout.images / record.path)
            if size > BYTES_PER_STEP:
                break
        self._sketches.add(made)
        return Work("sketch", len(made)) if made else None

    def _latest_labels(self) -> dict[int, bool]:
        labels, counts = {}, {True: 0, False: 0}
        for image_id, example in reversed(list(self._bench.examples.items())):
            holds = bool(len(example.boxes))
            if counts[holds] < MOST_LABELS and (holds or not len(example.ignored)):
                labels[image_id] = holds
                counts[holds] += 1
        return dict(reversed(labels.items()))

    def _rank(self, wish: Wish, waiting: list[int]) -> Ranking:
        sketches, rows = self._sketches, self._sketches.rows
        if not sketches.ids:
            return Ranking(wish)
        free, queued = sketches.open.copy(), [rows[i] for i in waiting if i in rows]
        free[queued] = False
        labels = {rows[i]: holds for i, holds in self._labels.items() if i in rows}
        looks = {rows[i]: score for i, score in self._looks.scores.items() if i in rows}
        ranker = Ranker(Evidence(sketches.vectors, free, labels, queued, looks))
        try:
            if wish.like:
                picks = ranker.like(*self._sketch_of(wish.like))
            else:
                picks = ranker.informative() if wish.order == "informative" else ranker.likely()
        except (NotFoundError, UnreadableImageError) as error:
            return Ranking(wish, problem=str(error))
        ranked = [(sketches.ids[row], reason) for row, reason in picks.items()]
        if not sketches.check([image_id for image_id, _ in ranked]):  # a skip leaves no revision to follow
            self._situation = None
        return Ranking(wish, ranked, [sketches.ids[row] for row in ranker.empty()], int(sketches.open.sum()))

    def _sketch_of(self, like: Like) -> tuple[Floats, str]:
        if self._example is None or self._example[0] != like:
            record = self._store.images.get(like.image_id)
            picture = picture_of(record, self._bench.layout.images)
            if like.box:
                self._example = like, self._sketcher.sketch_box(picture, like.box), f"the box in {record.path}"
            else:
                self._example = like, self._sketcher.sketch(picture.path), record.path
        return self._example[1:]
