"""`iadet annotate` and `iadet demo`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from iadet.cli.options import (
    LEARNER_NAMES,
    Device,
    Images,
    LearnerName,
    LearnerOptions,
    OrderName,
    ProjectFolder,
    Threads,
    listed,
    parse_options,
)

commands = typer.Typer()

Port = Annotated[int | None, typer.Option(min=0, max=65535, help="0 takes a free one.  [default: the project's own]")]
Browser = Annotated[bool, typer.Option(help="Open the page in the browser.")]


@commands.command()
def annotate(
    images: Images,
    project: ProjectFolder = None,
    classes: Annotated[str, typer.Option(metavar="A,B", help="Class names; the page asks if there are none.")] = "",
    port: Port = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 serves other machines, behind the token.")
    ] = "127.0.0.1",
    url: Annotated[
        str | None, typer.Option(metavar="https://NAME", help="The address of a proxy in front of the server.")
    ] = None,
    team: Annotated[
        bool | None, typer.Option(help="Ask each person for a name.  [default: with --host or --url]")
    ] = None,
    browser: Browser = True,
    order: OrderName = "random",
    seed: Annotated[int, typer.Option(help="Fixes a new project's random order.")] = 0,
    model: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Start from the model and the classes of another project.")
    ] = None,
    learner: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"{LEARNER_NAMES}  [default: default, or that of --model]")
    ] = None,
    options: LearnerOptions = None,
    device: Device = "auto",
    threads: Threads = None,
) -> None:
    """Label a folder of images in the browser while a detector learns."""
    from iadet import learners, selection
    from iadet.learners.protocol import LearnerSettings
    from iadet.project import Project
    from iadet.server import serve
    from iadet.store.classes import clean_name

    # Checked first, so that a mistyped option leaves no new project behind.
    settings = LearnerSettings(learner or ("" if model else "default"), parse_options(options), device, threads, seed)
    names = [clean_name(name) for name in listed(classes)]
    if settings.name:
        learners.check(settings)
    selection.find_order(order)
    with Project(images, project, seed=seed) as opened:
        opened.queue.set_order(order)
        if model:
            settings = opened.start_from(model, settings)
        serve(opened, classes=names, port=port, host=host, url=url, team=team, browser=browser, learner=settings)


@commands.command()
def demo(
    folder: Annotated[
        Path | None, typer.Argument(help="Keep the pictures and your labels here.  [default: a temporary folder]")
    ] = None,
    port: Port = None,
    browser: Browser = True,
    learner: LearnerName = "default",
) -> None:
    """Try the editor on generated sample pictures."""
    from iadet.images.samples import SAMPLE_CLASSES, write_samples

    with tempfile.TemporaryDirectory(prefix="iadet-demo-") as scratch:
        if folder is None:
            print("These pictures and their labels go when you stop; `iadet demo FOLDER` keeps them.")
            folder = Path(scratch)
        classes = ""  # a folder in use may hold someone's own project, which must not gain the demo's classes
        if not folder.exists() or not any(folder.iterdir()):
            write_samples(folder)
            classes = ",".join(SAMPLE_CLASSES)
        annotate(folder, classes=classes, port=port, browser=browser, learner=learner)
