"""`iadet simulate` and `iadet experiment`."""

from collections.abc import Callable
from dataclasses import fields
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from iadet.cli.models import Ray, use_worker_environment
from iadet.cli.options import BatchSize, Device, LearnerOptions, OrderName, Threads, listed, parse_options
from iadet.evaluation.settings import ABLATED_LEARNER, REAL_FIRST_LOOK_SECONDS, Settings

commands = typer.Typer()

Dataset = Annotated[
    Path, typer.Argument(metavar="DATASET", help="Labelled images: a VOCdevkit, or whatever `iadet import` reads.")
]
Out = Annotated[Path, Option(metavar="DIR", help="Where the report goes.")]

# The help of each field of `Settings`, which gives the option its type and default.
SETTINGS = {
    "images": Option(metavar="N", help="The size of the pool.  [default: all]"),
    "stop": Option(metavar="N", help="Label only this many of the pool."),
    "with_empty": Option("--with-empty", help="Keep images that lack the class."),
    "hide_names": Option("--hide-names", help="Call the classes class0, class1, ..."),
    "order": OrderName.__metadata__[0],  # type: ignore[attr-defined]
    "rate": Option(metavar="R", help="The robot's interactions a second."),
    "iou": Option(metavar="IOU", help="The overlap at which the robot accepts a box."),
    "keep_accepted": Option("--keep-accepted", help="Save accepted proposals, not the true boxes."),
    "longest_pause": Option(metavar="S", help="Give the learner at most this long an image."),
    "first_look": Option(
        metavar="S",
        help=f"Stay this long on the first image, uncounted.  [default: {REAL_FIRST_LOOK_SECONDS:g} in real time]",
    ),
    "clock": Option(help="virtual is repeatable; real runs the editor's worker process."),
    "speed": Option(metavar="V", help="Virtual clock: training images a second."),
    "look_seconds": Option(metavar="S", help="Virtual clock: the model's first look at an image."),
    "refresh_seconds": Option(metavar="S", help="Virtual clock: new proposals for an image it has seen."),
    "test_on_rest": Option("--test-on-rest", help="Measure AP on the images left out of the pool."),
    "test_images": Option(metavar="N", help="Use at most this many test images."),
    "checkpoints": Option(metavar="N", help="How many times AP is measured in each mode."),
    "target_ap": Option(metavar="AP", help="Report the time to reach this AP50."),
    "modes": Option("--modes", help="Also train after annotation: the paper's modes N, M and B."),
    "budget": Option(metavar="S", help="The longest training after annotation."),
}


def _shared_options(
    default_learner: str,
    image_folder: Annotated[
        Path | None, Option(metavar="DIR", help="Where DATASET's images are.  [default: in it, or beside it]")
    ] = None,
    test: Annotated[Path | None, Option(metavar="DATASET", help="Measure AP over time on these images.")] = None,
    test_image_folder: Annotated[Path | None, Option(metavar="DIR", help="Where the test set's images are.")] = None,
    learner: Annotated[
        str | None,
        Option(metavar="NAME", help=f"As for `iadet annotate`.  [default: default; for table4, {ABLATED_LEARNER}]"),
    ] = None,
    options: LearnerOptions = None,
    batch_size: BatchSize = None,
    device: Device = "auto",
    threads: Threads = None,
    seed: Annotated[int, Option(min=0, help="Fixes the pool, its order and the learner.")] = 0,
    seeds: Annotated[int, Option(min=1, metavar="N", help="Repeat with this many seeds, from --seed up.")] = 1,
    cache: Annotated[
        Path | None, Option(metavar="DIR", help="Where features are kept between runs.  [default: the user's cache]")
    ] = None,
    **settings: Any,
) -> dict[str, Any]:
    """The options of both commands, as `simulate` and `experiment` take them."""
    use_worker_environment()
    from iadet.learners.protocol import LearnerSettings

    named = LearnerSettings(learner or default_learner, parse_options(options), device, threads, batch_size=batch_size)
    # A flag that was not given must not undo an experiment's own default.
    return {name: value for name, value in settings.items() if value is not False} | {
        "image_folder": image_folder,
        "test": test,
        "test_image_folder": test_image_folder,
        "learner": named,
        "seeds": range(seed, seed + seeds),
        "cache": cache,
    }


def _with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the options that `command` takes as `**shared`."""
    own = list(signature(command).parameters.values())[:-1]
    shared = list(signature(_shared_options).parameters.values())[1:-1]
    kind = Parameter.POSITIONAL_OR_KEYWORD
    settings = [
        Parameter(field.name, kind, default=field.default, annotation=Annotated[field.type, SETTINGS[field.name]])
        for field in fields(Settings)
    ]
    command.__signature__ = Signature([*own, *settings, *shared])  # type: ignore[attr-defined]
    return command


@commands.command()
@_with_shared_options
def simulate(
    dataset: Dataset,
    out: Out,
    classes: Annotated[
        list[str] | None, Option("--class", metavar="NAME", help="A class to label; repeatable.  [default: all]")
    ] = None,
    separately: Annotated[bool, Option("--separately", help="A run for each class, not all at once.")] = False,
    ray: Ray = None,
    **shared: Any,
) -> None:
    """Let a robot label a dataset, and report the time that the tool saves."""
    options = _shared_options("default", **shared)
    from iadet import evaluation
    from iadet.evaluation.batch import using_ray

    with using_ray(ray):
        evaluation.simulate(dataset, classes or (), out=out, separately=separately, verbose=True, **options)


@commands.command()
@_with_shared_options
def experiment(
    table: Annotated[
        str, typer.Argument(metavar="TABLE", help="table1 (classes), table2 (modes), table3 (R) or table4 (ablations).")
    ],
    dataset: Dataset,
    out: Out,
    classes: Annotated[str, Option(metavar="A,B", help="[default: the paper's]")] = "",
    rows: Annotated[str, Option(metavar="A,B", help="Only these rows of table3 or table4.")] = "",
    fresh: Annotated[bool, Option("--fresh", help="Do again the runs that DIR already holds.")] = False,
    ray: Ray = None,
    **shared: Any,
) -> None:
    """Measure a table of the paper, and show it beside the paper's figures. It resumes if interrupted."""
    options = _shared_options(ABLATED_LEARNER if table == "table4" else "default", **shared)
    from iadet import evaluation
    from iadet.evaluation.batch import using_ray

    with using_ray(ray):
        evaluation.experiment(
            table, dataset, out, classes=listed(classes), rows=listed(rows), fresh=fresh, verbose=True, **options
        )
