"""The chore that works on the long job that the server asked for."""

from collections.abc import Iterator
from itertools import repeat

from iadet.errors import IadetError
from iadet.learners.protocol import Studious
from iadet.worker.checking import check_labels
from iadet.worker.chores import Bench, Work
from iadet.worker.job_files import JobFiles, Report, Request
from iadet.worker.labelling import label_rest

CATCHING_UP = "Learning from your images"
TURNS_TO_SETTLE, TURNS_PER_EXAMPLE = 200, 2
"""The turns of training in which the default learner goes idle, if no label comes meanwhile."""


class Jobs:
    """A job takes turns with training. Labelling the rest first lets the model learn the labels that there are."""

    def __init__(self, bench: Bench) -> None:
        self._bench, self._files = bench, JobFiles(bench.layout.cache)
        self._request: Request | None = None
        self._reports: Iterator[tuple[int, Report]] = iter(())
        self._idle = False

    def step(self, idle: bool) -> Work | None:
        if (request := self._files.request()) != self._request:
            self._request, self._reports = request, enumerate(self._run(request) if request else ())
        self._idle = idle
        if request and (numbered := next(self._reports, None)):
            self._files.report(request, *numbered)
            if numbered[1].stage != CATCHING_UP:
                return Work("look" if numbered[1].answer else "learn")
        return None

    def _run(self, request: Request) -> Iterator[Report]:
        bench = self._bench
        try:
            if request.kind == "rest":
                yield from self._catch_up()
                yield from label_rest(bench.layout, bench.store, bench.learner, request.batch)
            else:
                yield from check_labels(bench.layout, bench.store, bench.settings)
            yield Report(is_last=True)
        except IadetError as error:
            yield Report(failure=str(error))

    def _catch_up(self) -> Iterator[Report]:
        """Until training is idle, or has had the turns for that: it never is while someone goes on labelling."""
        learner = self._bench.learner
        total = TURNS_TO_SETTLE + TURNS_PER_EXAMPLE * learner.backlog() if isinstance(learner, Studious) else 0
        for done in range(total) if total else repeat(0):
            if self._idle:
                return
            yield Report(CATCHING_UP, done, total)
