"""What the project and the worker tell each other: small files in the cache, each replaced whole.

Neither side ever holds a lock that the other needs, so a slow or dead worker cannot delay an annotator.
"""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from iadet.files import replacing
from iadet.learners.protocol import Picture, Prediction
from iadet.records import Corners, ModelStatus

T = TypeVar("T")


class Predicted(msgspec.Struct, array_like=True):
    class_id: int
    box: Corners
    score: float
    proposed: bool


class Mailbox:
    def __init__(self, cache: Path) -> None:
        self._cache = cache

    def wanted(self) -> list[int]:
        """Ids of the images that annotators will see soon, most urgent first."""
        return self._read("wanted.json", list[int]) or []

    def set_wanted(self, ids: list[int]) -> None:
        self._write("wanted.json", ids)

    def status(self) -> ModelStatus:
        return self._read("status.json", ModelStatus) or ModelStatus("off")

    def set_status(self, status: ModelStatus) -> None:
        self._write("status.json", status)

    def prediction(self, picture: Picture) -> list[Predicted] | None:
        return self._read(f"predictions/{picture.key}.json", list[Predicted])

    def set_prediction(self, picture: Picture, found: Prediction) -> None:
        boxes, scores = found.boxes.astype(float).round(2), found.scores.astype(float).round(4)
        rows = zip(found.class_ids.tolist(), boxes.tolist(), scores.tolist(), found.proposed.tolist(), strict=True)
        self._write(f"predictions/{picture.key}.json", list(rows))

    def clear_predictions(self) -> None:
        shutil.rmtree(self._cache / "predictions", ignore_errors=True)

    def _read(self, name: str, shape: type[T]) -> T | None:
        try:
            return msgspec.json.decode((self._cache / name).read_bytes(), type=shape)
        except (OSError, msgspec.DecodeError):
            return None

    def _write(self, name: str, value: object) -> None:
        # A lost message costs a proposal at most, and must not fail the annotator's request.
        with suppress(OSError):
            target = self._cache / name
            target.parent.mkdir(parents=True, exist_ok=True)
            with replacing(target, durable=False) as partial:
                partial.write_bytes(msgspec.json.encode(value))
