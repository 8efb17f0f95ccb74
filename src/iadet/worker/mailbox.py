"""What the project and the worker tell each other: small files in the cache, each replaced whole.

Neither side ever holds a lock that the other needs, so a slow or dead worker cannot delay an annotator.
"""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from iadet.boxes import Floats
from iadet.cache import make_folder_of
from iadet.files import read_json, replacing, write_json
from iadet.learners.protocol import Picture, Prediction
from iadet.records import Corners, ModelStatus
from iadet.selection.messages import Ranking, Wish

T = TypeVar("T")
AHEAD = 4
"""Images set aside for each annotator, beyond the one on the screen."""


class Predicted(msgspec.Struct, array_like=True, gc=False):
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

    def wish(self) -> Wish:
        return self._read("wish.json", Wish) or Wish()

    def set_wish(self, wish: Wish) -> None:
        self._write("wish.json", wish)

    def ranking(self, wish: Wish) -> Ranking:
        """The worker's answer. One made for another order or example gives no picks."""
        found = self._read("ranking.json", Ranking) or Ranking(wish)
        if (found.wish.order, found.wish.like) != (wish.order, wish.like):
            found.picks, found.problem = [], None
        return found

    def set_ranking(self, ranking: Ranking) -> None:
        self._write("ranking.json", ranking)

    def status(self) -> ModelStatus:
        return self._read("status.json", ModelStatus) or ModelStatus("off")

    def set_status(self, status: ModelStatus) -> None:
        self._write("status.json", status)

    def prediction(self, picture: Picture) -> list[Predicted] | None:
        """That of the full look, or until then that of a glance."""
        return self.best_look(picture)[0]

    def best_look(self, picture: Picture) -> tuple[list[Predicted] | None, bool]:
        """The prediction, and whether it is of the full look."""
        if (looked := self._read(_prediction_file(picture), list[Predicted])) is not None:
            return looked, True
        return self._read(_prediction_file(picture, glanced=True), list[Predicted]), False

    def set_prediction(self, picture: Picture, found: Prediction, glanced: bool = False) -> None:
        boxes, scores = found.boxes.astype(float).round(2), found.scores.astype(float).round(4)
        rows = zip(found.class_ids.tolist(), boxes.tolist(), scores.tolist(), found.proposed.tolist(), strict=True)
        if aids := found.aids:
            if self._shape(picture, "outlines") != aids.outlines.shape or not self._shape(picture, "appearance"):
                self._write_array(picture, "appearance", aids.appearance().astype(np.float16))
            self._write_array(picture, "outlines", aids.outlines)
        self._write(_prediction_file(picture, glanced), list(rows))

    def appearance(self, picture: Picture) -> Floats | None:
        return self._read_array(picture, "appearance")

    def outlines(self, picture: Picture) -> Floats | None:
        return self._read_array(picture, "outlines")

    def clear_predictions(self) -> None:
        shutil.rmtree(self._cache / "predictions", ignore_errors=True)

    def _array_file(self, picture: Picture, kind: str) -> Path:
        return self._cache / "predictions" / f"{picture.key}-{kind}.npy"

    def _read_array(self, picture: Picture, kind: str) -> Floats | None:
        with suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(self._array_file(picture, kind)), np.float32)
        return None

    def _shape(self, picture: Picture, kind: str) -> tuple[int, ...] | None:
        """None unless the file is whole. Mapping it tells that from its header and its length."""
        with suppress(OSError, ValueError, EOFError):
            return tuple(np.load(self._array_file(picture, kind), mmap_mode="r").shape)
        return None

    def _write_array(self, picture: Picture, kind: str, array: np.ndarray) -> None:
        with suppress(OSError):
            make_folder_of(target := self._array_file(picture, kind), self._cache)
            with replacing(target, durable=False) as partial, partial.open("wb") as file:
                np.save(file, array)

    def _read(self, name: str, shape: type[T]) -> T | None:
        return read_json(self._cache / name, shape)

    def _write(self, name: str, value: object) -> None:
        # A lost message costs a proposal at most, and must not fail the annotator's request.
        with suppress(OSError):
            make_folder_of(self._cache / name, self._cache)
            write_json(self._cache / name, value, durable=False)


def _prediction_file(picture: Picture, glanced: bool = False) -> str:
    return f"predictions/{picture.key}{'-glance' if glanced else ''}.json"
