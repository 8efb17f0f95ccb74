"""`iadet status`, `iadet backups` and `iadet restore`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from iadet.cli.options import Images, ProjectFolder

commands = typer.Typer()

STATES = ("done", "in_progress", "skipped", "unseen")
MARKS = ("flagged", "changed", "unusable")


@commands.command()
def status(
    images: Images,
    project: ProjectFolder = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object, for programs.")] = False,
) -> None:
    """Count a project's images and boxes, and who labelled them."""
    from iadet.project import Project
    from iadet.project.reports import counted

    with Project(images, project, create=False) as opened:
        found = opened.status()
    if as_json:
        print(json.dumps(asdict(found), indent=2))
        return
    shown = [*STATES, *(mark for mark in MARKS if found.images[mark])]
    _table(counted(found.images["total"], "image"), {name.replace("_", " "): found.images[name] for name in shown})
    _table(counted(sum(found.boxes.values()), "box", "boxes"), found.boxes)
    if any(member.name for member in found.team):
        _table("Images confirmed", {member.name or "(no name)": member.images for member in found.team})
    for remark in found.remarks:
        print(remark)


@commands.command("backups")
def list_backups(
    images: Images,
    project: ProjectFolder = None,
    take: Annotated[bool, typer.Option("--take", help="Take one now.")] = False,
) -> None:
    """List the backups of a project's labels."""
    from iadet.project import Project
    from iadet.project.restoring import backups

    if take:
        with Project(images, project, create=False) as opened:
            opened.back_up()
    found = backups(images, project)
    for backup in found:
        holds = "unreadable" if backup.done is None else f"{backup.done:,} done"
        print(f"{backup.taken_at.astimezone():%Y-%m-%d %H:%M}  {holds:>12}  {backup.path}")
    if not found:
        print("There is no backup yet.")


@commands.command("restore")
def restore_backup(
    images: Images,
    project: ProjectFolder = None,
    backup: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="As `iadet backups` lists it.  [default: the newest sound one]"),
    ] = None,
) -> None:
    """Put the labels back as they were in a backup. The present ones are kept as a backup too."""
    from iadet.project.reports import counted
    from iadet.project.restoring import restore

    restored = restore(images, project, backup=backup)
    print(f"Restored {restored.source}, with {counted(restored.done, 'image')} done.")
    if restored.replaced:
        print(f"What was there is kept; `--from {restored.replaced.name}` brings it back.")


def _table(title: str, counts: dict[str, int]) -> None:
    print(title, *(f"{count:>11,}  {name}" for name, count in counts.items()), sep="\n")
