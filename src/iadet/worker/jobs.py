"""The chore that works on the long job that the server asked for."""

from collections.abc import Iterator

from iadet.errors import IadetError
from iadet.worker.checking import check_labels
from iadet.worker.chores import Bench, Work
from iadet.worker.job_files import JobFiles, Report, Request
from iadet.worker.labelling import label_rest


class Jobs:
    """Labelling the rest waits until the model knows every label. A check has models of its own, and takes turns."""

    def __init__(self, bench: Bench) -> None:
        self._bench, self._files = bench, JobFiles(bench.layout.cache)
        self._request: Request | None = None
        self._reports: Iterator[tuple[int, Report]] = iter(())

    def step(self, idle: bool) -> Work | None:
        if (request := self._files.request()) != self._request:
            self._request, self._reports = request, enumerate(self._run(request) if request else ())
        if request and (idle or request.kind == "mistakes") and (numbered := next(self._reports, None)):
            self._files.report(request, *numbered)
            return Work("look" if numbered[1].answer else "learn")
        return None

    def _run(self, request: Request) -> Iterator[Report]:
        bench = self._bench
        try:
            if request.kind == "rest":
                yield from label_rest(bench.layout, bench.store, bench.learner, request.batch)
            else:
                yield from check_labels(bench.layout, bench.store, bench.settings)
            yield Report(is_last=True)
        except IadetError as error:
            yield Report(failure=str(error))
