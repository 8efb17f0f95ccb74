"""`iadet estimate`, `iadet label-rest`, `iadet undo-label-rest` and `iadet find-mistakes`."""

import json
import sys
from collections.abc import Callable
from datetime import timedelta
from typing import Annotated

import typer

from iadet.cli.models import Learner, use_worker_environment
from iadet.cli.options import Device, Images, LearnerOptions, ProjectFolder, Threads, parse_options
from iadet.cli.progress import progress_bars

commands = typer.Typer()

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, as the HTTP API gives it.")]
Top = Annotated[int, typer.Option(min=0, metavar="N", help="How many images to list.")]
ListOnly = Annotated[bool, typer.Option("--list", help="Only list what the last run found; load no model.")]

FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "precision": ("Precision", "{:.0%}".format),
    "recall": ("Recall", "{:.0%}".format),
    "objects_left": ("Objects still unfound", "{:,.0f}".format),
    "objects_missed": ("Of those, the model would miss", "{:,.0f}".format),
    "seconds_left": ("Time to finish by hand", lambda seconds: str(timedelta(seconds=seconds))),
}


@commands.command()
def estimate(images: Images, project: ProjectFolder = None, as_json: AsJson = False) -> None:
    """Say how good the model is and how much work is left."""
    from iadet.project import Project
    from iadet.project.reports import counted

    with Project(images, project, create=False) as opened:
        found = opened.estimate()
    lines = [f"{counted(found.images_left, 'image')} left; {counted(found.samples, 'random image')} done."]
    for name, (title, written) in FIGURES.items():
        if figure := getattr(found, name):
            lines.append(f"{title}: {written(figure.value)} (90%: {written(figure.low)} to {written(figure.high)})")
    _print(found if as_json else None, lines + found.notes)


@commands.command("label-rest")
def label_rest(
    images: Images,
    project: ProjectFolder = None,
    top: Top = 10,
    list_only: ListOnly = False,
    as_json: AsJson = False,
    learner: Learner = None,
    options: LearnerOptions = None,
    device: Device = "auto",
    threads: Threads = None,
) -> None:
    """Have the model label the images that are left."""
    use_worker_environment()
    from iadet.learners.protocol import LearnerSettings
    from iadet.project import Project
    from iadet.project.reports import counted

    settings = LearnerSettings(learner or "", parse_options(options), device, threads)
    with Project(images, project, create=False) as opened, progress_bars() as progress:
        if not list_only and (remark := opened.label_rest(settings, progress).remark):
            print(remark, file=sys.stderr)
        page = opened.model_boxes(limit=top)
    lines = [f"The model has labelled {counted(page.labelled, 'image')}, and found objects in {page.total:,}."]
    if page.unlabelled:
        lines.append(f"It has not come to, or could not read, {counted(page.unlabelled, 'image')}.")
    listed = [f"  {box.score:.2f}  {image.path}: {box.label}" for image in page.images for box in image.boxes[:1]]
    lines += ["Least sure first:", *listed] if listed else []
    if page.labelled:
        lines.append("`iadet export --model-boxes` includes its boxes; `iadet undo-label-rest` takes them back.")
    _print(page if as_json else None, lines)


@commands.command("undo-label-rest")
def undo_label_rest(images: Images, project: ProjectFolder = None) -> None:
    """Take back the model's boxes, except those that a person accepted."""
    from iadet.project import Project
    from iadet.project.reports import counted

    with Project(images, project, create=False) as opened:
        print(f"Took back the model's labels of {counted(opened.undo_label_rest(), 'image')}.")


@commands.command("find-mistakes")
def find_mistakes(
    images: Images,
    project: ProjectFolder = None,
    top: Top = 20,
    list_only: ListOnly = False,
    as_json: AsJson = False,
    learner: Learner = None,
    options: LearnerOptions = None,
    device: Device = "auto",
    threads: Threads = None,
) -> None:
    """Rank the done images by likely missing, stray, loose or wrong-class boxes."""
    use_worker_environment()
    from iadet.learners.protocol import LearnerSettings
    from iadet.project import Project
    from iadet.project.reports import counted

    settings = LearnerSettings(learner or "", parse_options(options), device, threads)
    with Project(images, project, create=False) as opened, progress_bars() as progress:
        if not list_only:
            opened.find_mistakes(settings, progress)
        page = opened.mistakes(limit=top)
    lines = [f"Checked {counted(page.checked, 'done image')}; {page.total:,} to review, likeliest first."]
    for found in page.mistakes:
        what = f"{found.reason.replace('_', ' ')}, {found.label} at {[round(edge) for edge in found.box]}"
        lines.append(f"  {found.score:.2f}  {found.path}: {what}")
    _print(page if as_json else None, lines)


def _print(as_json: object, lines: list[str]) -> None:
    import msgspec

    print(json.dumps(msgspec.to_builtins(as_json)) if as_json else "\n".join(lines))
