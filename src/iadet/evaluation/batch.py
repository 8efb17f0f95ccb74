"""Many runs in turn, with progress, and each finished one kept if asked."""

import hashlib
from collections.abc import Sequence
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
from iadet.files import replacing


def measure(rows: Sequence[Row], *, kept_in: Path | None = None, fresh: bool = False, progress: bool = False) -> None:
    """Fill in the rows' results. One whose learner cannot be loaded gets a problem instead, unless all do.

    A run found in the folder `kept_in` is not done again, unless `fresh`.
    """
    console = Console(stderr=True, quiet=not progress, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    total, number = sum(len(row.runs) for row in rows), 0
    with Progress(*columns, console=console, transient=True, refresh_per_second=2, disable=not progress) as bar:
        task = bar.add_task("", total=1)
        for row in rows:
            for run in row.runs:
                number += 1
                title = f"[{number}/{total}] {row.name}, seed {run.learner.seed}"

                def show(doing: str, share: float, title: str = title) -> None:
                    bar.update(task, description=f"{title}: {doing}", completed=share)

                if not row.problem:
                    console.print(f"{title}: {_add_result(row, run, kept_in, fresh, show)}")
    if all(row.problem for row in rows):
        raise ModelError(rows[0].problem)


def _add_result(row: Row, run: Run, kept_in: Path | None, fresh: bool, on_progress: OnProgress) -> str:
    """Returns a few words on how it went."""
    path = kept_in and kept_in / f"{fingerprint(run)}.json"
    earlier = _read(path) if path and not fresh else None
    try:
        on_progress("starting", 0.0)
        result = earlier or perform(run, on_progress)
    except ModelError as error:
        row.results, row.problem = [], str(error)
        return f"not measured: {error}"
    if path and not earlier:
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as partial:
            partial.write_bytes(msgspec.json.encode(result))
    row.results.append(result)
    how = "kept from before" if earlier else f"in {result.timing['seconds']:.1f} s"
    return f"ratio {ratio(result.steps, run.settings.rate):.3f}, {how}"


def fingerprint(run: Run) -> str:
    """Changes with the images, their labels, any setting and IAdet's version."""

    def spell(value: object) -> str:
        return str(value) if isinstance(value, Path) else getattr(value, "__qualname__", repr(value))

    facts = msgspec.json.encode([version("iadet"), replace(run, cache=Path())], enc_hook=spell, order="deterministic")
    return hashlib.sha256(facts).hexdigest()[:20]


def _read(path: Path) -> Result | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Result)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
