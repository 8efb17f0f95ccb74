"""`iadet frames`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from iadet.cli.progress import progress_bars

commands = typer.Typer()


@commands.command()
def frames(
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEOS...", help="Video files, or folders that hold them.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Each video gets a folder of images in here.")],
    every: Annotated[float, typer.Option(metavar="SECONDS", help="Time between images; 0 takes every frame.")] = 1.0,
    start: Annotated[float, typer.Option(metavar="SECONDS", help="Where to begin in each video.")] = 0.0,
    end: Annotated[float | None, typer.Option(metavar="SECONDS", help="Where to stop.  [default: the end]")] = None,
) -> None:
    """Sample videos into images named by video and time."""
    from iadet.images.frames import write_frames

    end = math.inf if end is None else end
    with progress_bars() as report:
        results = list(write_frames(videos, out, every=every, start=start, end=end, on_progress=report))
    for result in results:
        line = f"{result.video}: {result.written:,} image{'s' * (result.written != 1)} written to {result.folder}"
        line += f", {result.kept:,} there already" if result.kept else ""
        line += "; damaged parts were passed over" if result.damaged else ""
        typer.echo(typer.format_filename(line))
