"""The labels as a download."""

import tempfile
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from iadet.project.exporting import download_suffix
from iadet.server.routes import Open

router = APIRouter()


@router.get("/export", response_class=FileResponse)
def export(project: Open, format: str = "coco", unfinished: bool = False, model_boxes: bool = False) -> FileResponse:
    """A format that is a folder comes as a zip. The headers count the images in it, and those left out."""
    suffix = download_suffix(format)
    # Should the export fail or the download break off, dropping this object removes the folder.
    scratch = tempfile.TemporaryDirectory(prefix="iadet-export-")
    out = Path(scratch.name, f"labels{suffix}")
    report = project.export(format, out, unfinished=unfinished, model_boxes=model_boxes)
    return FileResponse(
        report.path,
        headers={"X-Images": str(report.images), "X-Unfinished": str(report.unfinished), "Cache-Control": "no-store"},
        filename=f"{project.layout.images.name}-{format.lower()}{suffix}",
        background=BackgroundTask(scratch.cleanup),
    )
