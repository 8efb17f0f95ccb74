"""`iadet predict`, `iadet train` and `iadet export-model`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from iadet.cli.options import (
    BatchSize,
    Device,
    Images,
    LabelsOut,
    LearnerOptions,
    ProjectFolder,
    Threads,
    parse_options,
)
from iadet.cli.progress import progress_bars
from iadet.worker.environment import ENVIRONMENT

commands = typer.Typer()

Learner = Annotated[
    str | None, typer.Option(metavar="NAME", help="As for `iadet annotate`.  [default: the project's last]")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Also replace other files; never an image.")]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on Ray: local, local:CORES, auto, or a cluster's HOST:PORT.")
]


def use_worker_environment() -> None:
    """A learner that runs in this process gets the worker's environment, before NumPy loads."""
    os.environ.update(ENVIRONMENT | os.environ)


@commands.command()
def predict(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGES...", help="Image files, or folders of them.")],
    model: Annotated[Path, typer.Option(metavar="PATH", help="A project's folder, or an exported model.")],
    out: LabelsOut,
    format: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="As for `iadet export`.  [default: csv for .csv, cvat for .xml, else coco]"),
    ] = None,
    min_score: Annotated[
        float | None, typer.Option(min=0, max=1, help="The lowest score written.  [default: the model's threshold]")
    ] = None,
    pictures: Annotated[Path | None, typer.Option(metavar="DIR", help="Also draw the boxes on copies here.")] = None,
    overwrite: Overwrite = False,
    ray: Ray = None,
    learner: Learner = None,
    options: LearnerOptions = None,
    device: Device = "auto",
    threads: Threads = None,
) -> None:
    """Find the objects in images with a trained model. It resumes if interrupted."""
    use_worker_environment()
    from iadet.models.model import Model

    with progress_bars() as progress:
        loaded = Model(
            model, learner=learner, options=parse_options(options), device=device, threads=threads, progress=progress
        )
        _tell(loaded.remark)
        report = loaded.predict_files(
            images,
            out,
            format=format,
            min_score=min_score,
            pictures=pictures,
            overwrite=overwrite,
            ray=ray,
            progress=progress,
        )
    for path, cause in report.unreadable.items():
        _tell(f"Left out {path}: {cause}")
    print(report)


@commands.command()
def train(
    images: Images,
    project: ProjectFolder = None,
    minutes: Annotated[
        float | None, typer.Option(help="The longest training.  [default: until there is no more to learn]")
    ] = None,
    learner: Learner = None,
    options: LearnerOptions = None,
    batch_size: BatchSize = None,
    device: Device = "auto",
    threads: Threads = None,
) -> None:
    """Train the project's model further on all its labels, and report its AP on held-out images."""
    use_worker_environment()
    from iadet.project import Project

    with Project(images, project, create=False) as opened, progress_bars() as progress:
        report = opened.train(
            learner=learner,
            options=parse_options(options),
            minutes=minutes,
            device=device,
            threads=threads,
            batch_size=batch_size,
            progress=progress,
        )
    print(report)


@commands.command("export-model")
def export_model(
    images: Images,
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="Where the model goes.")],
    project: ProjectFolder = None,
    overwrite: Overwrite = False,
    learner: Learner = None,
    options: LearnerOptions = None,
) -> None:
    """Write the project's model as one ONNX file, which runs without IAdet."""
    use_worker_environment()
    from iadet.models.model import Model
    from iadet.project import Project

    with Project(images, project, create=False) as opened, progress_bars() as progress:
        model = Model(opened.layout.root, learner=learner, options=parse_options(options), progress=progress)
        _tell(model.remark)
        path = model.export(out, overwrite=overwrite)
    print(f"Wrote {path} ({path.stat().st_size / 1e6:,.0f} MB).")


def _tell(remark: str | None) -> None:
    if remark:
        print(remark, file=sys.stderr)
