"""`iadet import`, `iadet undo-import` and `iadet export`."""

from pathlib import Path
from typing import Annotated

import typer

from iadet.cli.options import Images, LabelsOut, ProjectFolder, listed
from iadet.cli.progress import progress_bars
from iadet.errors import InputError

commands = typer.Typer()


@commands.command("import")
def import_labels(
    images: Images,
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="A label file, a folder of them, or a zip.")],
    project: ProjectFolder = None,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="coco, voc, yolo, labelme, cvat, csv, labelstudio, coco-results or megadetector.  "
            "[default: what SOURCE holds]",
        ),
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Also replace the boxes that a person made.")] = False,
    unfinished: Annotated[
        bool, typer.Option("--unfinished", help="Objects may be missing: leave the images to be confirmed.")
    ] = False,
    as_proposals: Annotated[
        bool, typer.Option("--as-proposals", help="The boxes are a model's: show them for review.")
    ] = False,
    min_score: Annotated[float, typer.Option(min=0, max=1, help="The lowest score of a proposal.")] = 0.2,
    classes: Annotated[str, typer.Option(metavar="A,B", help="Names, in order, for files that hold only ids.")] = "",
    ids_from: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The COCO file whose ids a list of results uses.")
    ] = None,
    boxes_on: Annotated[
        str | None,
        typer.Option(metavar="VIEW", help="The labelled view of photos that EXIF turns: displayed or stored."),
    ] = None,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="Of the label files, such as cp1252.")] = "utf-8",
) -> None:
    """Take in labels from another tool, or a model's boxes for review."""
    from iadet.project import Project

    with Project(images, project) as opened, progress_bars() as progress:
        report = opened.import_labels(
            source,
            format=format,
            replace=replace,
            unfinished=unfinished,
            as_proposals=as_proposals,
            min_score=min_score,
            classes=listed(classes),
            ids_from=ids_from,
            boxes_on=boxes_on,
            encoding=encoding,
            progress=progress,
        )
    print(report)
    print(f"This was import {report.batch}; `iadet undo-import` takes it back." if report.batch else "Nothing changed.")


@commands.command("undo-import")
def undo_import(
    images: Images,
    number: Annotated[int | None, typer.Argument(help="As `import` printed it.  [default: the latest]")] = None,
    project: ProjectFolder = None,
) -> None:
    """Take back an import, except on images that were changed since."""
    from iadet.project import Project
    from iadet.project.reports import counted

    with Project(images, project, create=False) as opened:
        undone = opened.undo_import(number)
    print(f"Restored {counted(undone.restored, 'image')}, and kept {undone.kept:,} that had changed since the import.")


@commands.command()
def export(
    images: Images,
    out: LabelsOut,
    format: Annotated[
        str, typer.Option(metavar="NAME", help="coco, voc, yolo, labelme, cvat, csv, or counts for a table of them.")
    ] = "coco",
    project: ProjectFolder = None,
    unfinished: Annotated[
        bool, typer.Option("--unfinished", help="Also images that have boxes but are not confirmed.")
    ] = False,
    model_boxes: Annotated[
        bool, typer.Option("--model-boxes", help="Also a model's boxes that nobody has accepted.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Also replace files that no export wrote; never an image.")
    ] = False,
    copy_images: Annotated[
        bool | None, typer.Option("--copy-images/--no-copy-images", help="[default: for yolo only]")
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(metavar="TRAIN,VAL[,TEST]", help="Shares for images with no split yet.  [default: yolo: 80,20]"),
    ] = None,
    group_by_folder: Annotated[
        bool, typer.Option("--group-by-folder", help="Put all of a folder's images in the same split.")
    ] = False,
    resplit: Annotated[bool, typer.Option("--resplit", help="Forget the stored split, and divide again.")] = False,
) -> None:
    """Write the labels of the done images for another tool."""
    from iadet.project import Project

    try:
        shares = None if split is None else [float(share.strip("% ")) for share in split.replace("/", ",").split(",")]
    except ValueError:
        raise InputError(f"--split {split}: write it as 80,20 or 70,15,15") from None
    with Project(images, project, create=False) as opened, progress_bars() as progress:
        report = opened.export(
            format,
            out,
            unfinished=unfinished,
            model_boxes=model_boxes,
            overwrite=overwrite,
            copy_images=copy_images,
            split=shares,
            group_by_folder=group_by_folder,
            resplit=resplit,
            progress=progress,
        )
    print(report)
