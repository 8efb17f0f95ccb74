"""Which example is trained on next, and when training stops."""

import hashlib
from random import Random

import msgspec

from iadet.learners.finetune.options import Options
from iadet.learners.protocol import Example


class Progress(msgspec.Struct, frozen=True):
    """Where training stood at the last epoch's end."""

    epochs: int = 0
    digest: int = 0
    """Of the labels and options of that epoch."""
    unchanged: int = 0
    """How many epochs in a row had that digest."""


class Epochs:
    def __init__(self, options: Options, seed: int) -> None:
        self.progress = Progress()
        self._options, self._seed = options, seed
        self._examples: dict[int, Example] = {}
        self._digests: dict[int, int] = {}
        # A sum over the examples, so that it depends on no order and an idle learner need not read them all.
        self._digest = self._started_with = _digest_of(options)
        self._left: list[int] = []

    def set(self, image_id: int, example: Example | None) -> None:
        self._digest -= self._digests.pop(image_id, 0)
        self._examples.pop(image_id, None)
        if example:
            arrays = (example.boxes.tolist(), example.class_ids.tolist(), example.ignored.tolist())
            self._digests[image_id] = _digest_of((image_id, example.picture.stamp, arrays, sorted(example.covers)))
            self._digest += self._digests[image_id]
            self._examples[image_id] = example

    def drop(self, image_id: int) -> None:
        """Stop using an example, which unlike a withdrawal is no reason to train on."""
        del self._examples[image_id]

    def start(self) -> bool:
        """Begin an epoch over the examples that there are now, unless there is nothing more to learn."""
        if self._digest == self.progress.digest and self.progress.unchanged >= self._options.epochs:
            return False
        self._started_with, self._left = self._digest, sorted(self._examples) * self._options.repeats
        Random(f"{self._seed} {self.progress.epochs}").shuffle(self._left)
        return bool(self._left)

    def running(self) -> bool:
        while self._left and self._left[-1] not in self._examples:
            self._left.pop()
        return bool(self._left)

    def take(self) -> tuple[int, Example]:
        """While `running`: the next image's example, with any correction made since the epoch began."""
        image_id = self._left.pop()
        return image_id, self._examples[image_id]

    def finish(self) -> None:
        before = self.progress
        unchanged = before.unchanged if before.digest == self._started_with else 0
        self.progress = Progress(before.epochs + 1, self._started_with, unchanged + 1)


def _digest_of(value: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(value).encode()).digest()[:8])
