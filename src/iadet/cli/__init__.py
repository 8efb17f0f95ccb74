"""The `iadet` command. Each command imports what it needs when it runs, so `--help` is quick."""

import io
import signal
import sys

import typer

from iadet.cli import annotate, evaluate, finishing, frames, labels, models, upkeep
from iadet.errors import IadetError, is_out_of_memory

app = typer.Typer(
    help="Label images for object detection while a detector learns behind you.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (annotate, labels, finishing, models, upkeep, frames, evaluate):
    app.add_typer(group.commands)


def main() -> None:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that temporary files are removed
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show must not end a command
    try:
        app()
    except IadetError as error:
        sys.exit(f"iadet: {error}")
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        sys.exit("iadet: out of memory; close other programs, or give a smaller input or, on a GPU, --device cpu")
    except OSError as error:
        sys.exit(f"iadet: {error.filename}: {error.strerror}" if error.filename else f"iadet: {error}")
