"""How the server asks the worker for a long job, and hears back: files in the cache, each replaced whole."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import msgspec

from iadet.cache import MESSAGES, make_folder_of
from iadet.files import read_json, write_json
from iadet.worker.mailbox import Predicted
from iadet.worker.suspects import Suspect

JobKind = Literal["rest", "mistakes"]
LAPSE_SECONDS = 120
"""A request that is not renewed was left by a server that died."""


class Request(msgspec.Struct, frozen=True):
    kind: JobKind
    batch: int = 0
    id: str = msgspec.field(default_factory=lambda: secrets.token_hex(4))


class Answer(msgspec.Struct):
    """For one image: the model's boxes, or the doubt that they cast on a revision."""

    image_id: int
    boxes: list[Predicted] = []
    revision: int = 0
    suspect: Suspect | None = None


class Report(msgspec.Struct):
    """One step of a job."""

    stage: str = ""
    done: int = 0
    total: int = 0
    answer: Answer | None = None
    is_last: bool = False
    failure: str = ""


class JobFiles:
    def __init__(self, cache: Path) -> None:
        self._folder = cache / MESSAGES
        self._request = self._folder / "request.json"

    @contextmanager
    def asking(self, request: Request) -> Iterator[None]:
        self._write(self._request, request)
        try:
            yield
        finally:
            shutil.rmtree(self._folder, ignore_errors=True)

    def renew(self, request: Request) -> None:
        """Reports may have gone with a deleted request, so the worker is then asked to start again."""
        if not self._request.exists():
            request = msgspec.structs.replace(request, id=f"{request.id}-{secrets.token_hex(2)}")
            self._write(self._request, request)
        with suppress(OSError):
            os.utime(self._request)  # `touch` would bring back an empty file

    def request(self) -> Request | None:
        with suppress(OSError):
            if time.time() - self._request.stat().st_mtime < LAPSE_SECONDS:
                return read_json(self._request, Request)
        return None

    def report(self, request: Request, number: int, report: Report) -> None:
        self._write(self._folder / f"{request.id}.{number:012}.json", report)

    def take_reports(self, request: Request) -> Iterator[Report]:
        for path in sorted(self._folder.glob(f"{request.id}*.json")):
            with suppress(FileNotFoundError):
                report = msgspec.json.decode(path.read_bytes(), type=Report)
                path.unlink()
                yield report

    def _write(self, target: Path, value: object) -> None:
        with suppress(FileNotFoundError):  # the folder goes when the job is cancelled
            make_folder_of(target, self._folder.parent)
            write_json(target, value, durable=False)
