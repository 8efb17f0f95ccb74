"""Sampling videos into folders of images named by video and time."""

import hashlib
import itertools
import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib.util import find_spec
from pathlib import Path

from PIL import Image
from PIL.ExifTags import IFD, Base

from iadet.errors import InputError
from iadet.files import replacing
from iadet.images.scan import VIDEO_SUFFIXES, Walk

SOURCE_MARK = ".iadet-video"
"""In each folder of frames: which video they came from."""
IDENTIFYING_BYTES = 2**20


@dataclass
class Sampled:
    video: Path
    folder: Path
    written: int = 0
    kept: int = 0
    """Frames that an earlier run had written. They may be labelled, so they are never written again."""
    damaged: bool = False


def write_frames(
    sources: Sequence[Path],
    out: Path,
    *,
    every: float = 1.0,
    start: float = 0.0,
    end: float = math.inf,
    on_progress: Callable[[str, int, int], None] = lambda name, done, total: None,
) -> Iterator[Sampled]:
    """Write a frame for each `every` seconds of the videos in `sources`, which are files or folders.

    All are checked before anything is written.
    """
    if not (0 <= every < math.inf and 0 <= start < math.inf and start <= end):
        raise InputError("times are seconds from 0 up, and the start cannot come after the end")
    if find_spec("av") is None:
        raise InputError("videos cannot be read without the video extra: pip install 'iadet[video]'")
    from iadet.images.video import open_video

    videos = [found for source in sources for found in _videos(source.expanduser())]
    for path, _ in videos:
        with open_video(path) as video:
            if next(video.sample(0), None) is None:
                raise InputError(f"{path}: holds no frame that can be read")
    for path, subfolder in videos:
        name = os.fsencode(path.stem).decode(errors="replace").lstrip(".")
        result = Sampled(path, _claim_folder(out.expanduser() / subfolder, name, path))
        with open_video(path) as video:
            for seconds, frame in video.sample(every, start, end):
                target = result.folder / f"{name}_{_clock(seconds)}.jpg"
                if target.exists():
                    result.kept += 1
                else:
                    _save(video.displayed(frame), target, video.recorded_at, seconds)
                    result.written += 1
                on_progress(f"Seconds of {name}", int(seconds), int(min(video.seconds, end)))
            result.damaged = video.damaged
        yield result


def _videos(source: Path) -> list[tuple[Path, Path]]:
    """Each video with the subfolder that it is in."""
    if source.is_file():
        return [(source, Path())]
    if not source.is_dir():
        raise InputError(f"{source}: no such file or folder")
    found = [(source / file.path, Path(file.path).parent) for file in Walk(source, suffixes=VIDEO_SUFFIXES)]
    if not found:
        raise InputError(f"{source}: holds no videos")
    return found


def _claim_folder(parent: Path, name: str, video: Path) -> Path:
    """The video's own folder. Cameras use the same names again, so a second `clip` gets `clip-2`."""
    with video.open("rb") as file:
        identity = f"{video.stat().st_size}-{hashlib.sha256(file.read(IDENTIFYING_BYTES)).hexdigest()}"
    folders = (parent / (name if number == 1 else f"{name}-{number}") for number in itertools.count(1))
    folder = next(
        folder
        for folder in folders
        if not folder.exists() or ((mark := folder / SOURCE_MARK).exists() and mark.read_text() == identity)
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SOURCE_MARK).write_text(identity)
    return folder


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}h{minutes % 60:02}m{milliseconds // 1000:02}s{milliseconds % 1000:03}"


def _save(image: Image.Image, target: Path, recorded_at: datetime | None, seconds: float) -> None:
    exif = Image.Exif()
    if recorded_at:
        exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"{recorded_at + timedelta(seconds=seconds):%Y:%m:%d %H:%M:%S}"
    with replacing(target, durable=False) as partial:
        image.save(partial, "JPEG", quality=95, exif=exif)
