"""Boxes as the JSON that a revision stores. They name their class by id, so a rename touches none."""

from collections.abc import Iterable, Mapping

import msgspec

from iadet.records import Box, Corners, Origin, Proposal


class _StoredBox(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    class_id: int
    box: Corners
    origin: Origin | None
    id: int | str | None = None
    difficult: bool = False
    iscrowd: bool = False


_boxes = msgspec.json.Decoder(list[_StoredBox])
_proposals = msgspec.json.Decoder(list[tuple[int, Corners, float]])


def encode_boxes(boxes: Iterable[Box], ids: Mapping[str, int]) -> str:
    stored = [_StoredBox(ids[b.label], b.box, b.origin, b.id, b.difficult, b.iscrowd) for b in boxes]
    return msgspec.json.encode(stored).decode()


def decode_boxes(text: str, names: Mapping[int, str]) -> list[Box]:
    return [Box(names[b.class_id], b.box, b.origin, b.id, b.difficult, b.iscrowd) for b in _boxes.decode(text)]


def encode_proposals(proposals: Iterable[Proposal], ids: Mapping[str, int]) -> str:
    return msgspec.json.encode([(ids[p.label], p.box, p.score) for p in proposals]).decode()


def decode_proposals(text: str, names: Mapping[int, str]) -> list[Proposal]:
    return [Proposal(names[class_id], box, score) for class_id, box, score in _proposals.decode(text)]
