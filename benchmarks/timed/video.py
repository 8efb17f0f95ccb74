"""`iadet frames`, on H.264 at 30 frames a second with a key frame every two seconds."""

from fractions import Fraction

import av
import numpy as np

from iadet.images.frames import write_frames
from timed.clock import TENFOLD, command, python
from timed.inputs import photo

RATE, RUN = 30, 60


def run(seconds, kept, scratch):
    record(path := scratch / "clip.mp4", seconds)
    for every in (1, 10):
        feature = f"A frame every {every} s"
        command(feature, TENFOLD, "frames", path, "--every", every, "--out", scratch / f"command{every}")
        python(feature, TENFOLD, lambda every=every: list(write_frames([path], scratch / f"{every}", every=every)))
    with av.open(path) as video:
        video.streams.video[0].thread_type = "AUTO"
        python("Baseline: PyAV decodes every frame", TENFOLD, lambda: sum(1 for _ in video.decode()))


def record(path, seconds):
    """Two seconds of panning are encoded once, and repeated."""
    scene = np.asarray(photo(1280 + 4 * RUN, 720))
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "veryfast"}, width=1280, height=720, gop_size=RUN)
        frames = (av.VideoFrame.from_ndarray(scene[:, 4 * n : 4 * n + 1280].copy()) for n in range(RUN))
        packets = [packet for frame in (*frames, None) for packet in stream.encode(frame)]
        for start in range(0, seconds * RATE, RUN):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.pts, copy.dts, copy.is_keyframe = start + packet.pts, start + packet.dts, packet.is_keyframe
                copy.stream, copy.time_base = stream, Fraction(1, RATE)
                container.mux(copy)
