"""Many runs in turn, with progress, and each finished one kept if asked."""

import hashlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import msgspec
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from iadet.errors import ModelError
from iadet.evaluation.records import Result, Row, Run
from iadet.evaluation.running import perform
from iadet.evaluation.session import OnProgress
from iadet.evaluation.summary import ratio
from iadet.files import read_json, write_json
from iadet.models.spreading import on_ray

_cluster: ContextVar[str | None] = ContextVar("cluster", default=None)


@contextmanager
def using_ray(address: str | None) -> Iterator[None]:
    """Within the block, simulations and experiments do their runs on Ray: `local`, or a cluster's address."""
    token = _cluster.set(address)
    try:
        yield
    finally:
        _cluster.reset(token)


def measure(rows: Sequence[Row], *, kept_in: Path | None = None, fresh: bool = False, progress: bool = False) -> None:
    """Fill in the rows' results. One whose learner cannot be loaded gets a problem instead, unless all do.

    A run found in the folder `kept_in` is not done again, unless `fresh`.
    """
    console = Console(stderr=True, quiet=not progress, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    planned = [(row, run, kept_in and kept_in / f"{fingerprint(run)}.json") for row in rows for run in row.runs]
    earlier = [read_json(path, Result) if path and not fresh else None for _, _, path in planned]
    ray = _cluster.get()
    left = [run for (_, run, _), result in zip(planned, earlier, strict=True) if not result]
    with (
        Progress(*columns, console=console, transient=True, refresh_per_second=2, disable=not progress) as bar,
        closing(_on_cluster(left, ray or "")) as remote,
    ):
        task = bar.add_task("", total=1)
        for number, ((row, run, path), kept) in enumerate(zip(planned, earlier, strict=True), 1):
            title = f"[{number}/{len(planned)}] {row.name}, seed {run.learner.seed}"

            def show(doing: str, share: float, title: str = title) -> None:
                bar.update(task, description=f"{title}: {doing}", completed=share)

            show("starting", 0.0)
            outcome = kept or (next(remote) if ray else row.problem or _attempt(show, run))
            if not row.problem:
                console.print(f"{title}: {_add_outcome(row, run, outcome, path, is_new=not kept)}")
    if all(row.problem for row in rows):
        raise ModelError(rows[0].problem)


def _attempt(on_progress: OnProgress, run: Run) -> Result | str:
    """The result, or why the learner could not give one."""
    try:
        return perform(run, on_progress)
    except ModelError as error:
        return str(error)


def _on_cluster(runs: Sequence[Run], address: str) -> Generator[Result | str]:
    threads, device = runs[0].learner.threads or 1, runs[0].learner.device.replace("auto", "cpu")
    placed = (replace(run, learner=replace(run.learner, threads=threads, device=device)) for run in runs)
    yield from on_ray(_attempt, lambda doing, share: None, placed, address, threads, device)


def _add_outcome(row: Row, run: Run, outcome: Result | str, path: Path | None, is_new: bool) -> str:
    """Returns a few words on how it went."""
    if isinstance(outcome, str):
        row.results, row.problem = [], outcome
        return f"not measured: {outcome}"
    if path and is_new:
        path.parent.mkdir(exist_ok=True)
        write_json(path, outcome)
    row.results.append(outcome)
    how = f"in {outcome.timing['seconds']:.1f} s" if is_new else "kept from before"
    return f"ratio {ratio(outcome.steps, run.settings.rate):.3f}, {how}"


def fingerprint(run: Run) -> str:
    """Changes with the images, their labels, any setting and IAdet's version."""

    def spell(value: object) -> str:
        return str(value) if isinstance(value, Path) else getattr(value, "__qualname__", repr(value))

    facts = msgspec.json.encode([version("iadet"), replace(run, cache=Path())], enc_hook=spell, order="deterministic")
    return hashlib.sha256(facts).hexdigest()[:20]
