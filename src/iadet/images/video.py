"""Decoding a video at chosen times. It needs PyAV, which the `video` extra brings."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from PIL import Image

from iadet.errors import InputError

USUAL_RATE = 25
REORDERED_FRAMES = 4
"""In some containers a packet's time is that of a frame nearby."""
SLACK_SECONDS = 0.0005
"""Containers round their times to the millisecond."""


@contextmanager
def open_video(path: Path) -> Iterator["Video"]:
    if not path.stat().st_size:
        raise InputError(f"{path}: the file is empty")
    with path.open("rb") as file:
        try:
            # A playlist under a video's name must not reach other files or the network.
            with av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
                if not container.streams.video:
                    raise InputError(f"{path}: holds no video")
                if not container.streams.video[0].cctx:
                    raise InputError(f"{path}: the video's codec is unknown")
                yield Video(container)
        except av.FFmpegError as error:
            raise InputError(f"{path}: not a video, or damaged") from error


class Video:
    def __init__(self, container: InputContainer) -> None:
        self._container, self._stream = container, container.streams.video[0]
        self._stream.cctx.thread_type = "AUTO"
        self._origin: float | None = None
        self._due = 0.0
        self._interval = 1 / float(self._stream.guessed_rate or USUAL_RATE)
        self.damaged = False
        self.seconds = (container.duration or 0) / av.time_base
        self.recorded_at: datetime | None = None
        with suppress(ValueError):
            self.recorded_at = datetime.fromisoformat(container.metadata.get("creation_time", ""))

    def sample(self, every: float, start: float = 0, end: float = math.inf) -> Iterator[tuple[float, av.VideoFrame]]:
        """The first frame at or after each step of `every` seconds (0: all frames), with its time."""
        self._due, seconds = start, -math.inf
        for frame in self._frames():
            # AVI stores no times of display, and those that FFmpeg makes up are out of order.
            time = self._seconds(frame.dts if self._container.format.name == "avi" else frame.pts)
            if self._origin is None:
                self._origin = time or 0.0
            # Raw streams have no times, and joined recordings start theirs again.
            stated = -math.inf if time is None else time - self._origin
            seconds = stated if stated > seconds else max(0.0, seconds + self._interval)
            if seconds > end + SLACK_SECONDS:
                return
            if seconds >= self._due - SLACK_SECONDS:
                yield seconds, frame
                if every:
                    self._due = start + every * (math.floor((seconds - start + SLACK_SECONDS) / every) + 1)

    def displayed(self, frame: av.VideoFrame) -> Image.Image:
        """As a player shows it: with square pixels, and upright."""
        width = round(frame.width * (self._stream.sample_aspect_ratio or 1))
        image = Image.fromarray(frame.reformat(width, frame.height, "rgb24").to_ndarray())
        return image.rotate(frame.rotation, expand=True) if frame.rotation else image

    def _frames(self) -> Iterator[av.VideoFrame]:
        """Packets wait until a wanted frame depends on them; a key frame before that time makes them needless."""
        waiting: list[Any] = []
        last_stamp, steady = -math.inf, True
        for packet in self._container.demux(self._stream):
            self.damaged |= packet.is_corrupt
            if packet.dts is not None:
                last_stamp, steady = packet.dts, steady and packet.dts >= last_stamp
            if steady and self._is_early(packet):
                if packet.is_keyframe:
                    waiting.clear()
                    self._stream.codec_context.flush_buffers()
                waiting.append(packet)
                continue
            for needed in [*waiting, packet]:
                try:
                    yield from self._stream.decode(needed)
                except av.InvalidDataError:
                    self.damaged = True
            waiting.clear()

    def _is_early(self, packet: Any) -> bool:
        time = self._seconds(packet.pts)
        if self._origin is None or time is None:
            return False
        return 0 < time - self._origin < self._due - REORDERED_FRAMES * self._interval

    def _seconds(self, stamp: int | None) -> float | None:
        return None if stamp is None or self._stream.time_base is None else float(stamp * self._stream.time_base)
