import sys
from fractions import Fraction

import av
import numpy as np
import pytest
from serving import iadet

from iadet.errors import InputError
from iadet.images.decode import load, read_header
from iadet.images.frames import write_frames


def record(path, count=50, codec="libx264", turn=0, pixel_shape=1):
    """Ten frames a second. Frame n has the grey 5 n, and a white top left corner."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        container.metadata["creation_time"] = "2021-03-04T05:06:07Z"
        stream = container.add_stream(codec, rate=10, width=64, height=48, gop_size=7)
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_shape)
        if turn:
            stream.set_display_rotation(turn)
        for number in range(count):
            pixels = np.full((48, 64, 3), 5 * number, np.uint8)
            pixels[:16, :16] = 255
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())
    return path


def numbers(folder):
    return [round((load(path).getpixel((48, 36))[1] + 0.9) / 5) for path in sorted(folder.glob("*.jpg"))]


def test_the_command_writes_a_frame_a_second_named_by_video_and_time(tmp_path):
    done = iadet("frames", record(tmp_path / "clip.mp4"), "--out", tmp_path / "out")
    assert "5 images written" in done.stdout, done.stderr
    files = sorted((tmp_path / "out" / "clip").glob("*.jpg"))
    assert [path.name for path in files] == [f"clip_00h00m0{second}s000.jpg" for second in range(5)]
    assert read_header(files[2]).captured_at == "2021-03-04T05:06:09"


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.mts", "a.avi", "a.h264"])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"every": 2.2}, [0, 22, 44]),
        ({"every": 0.25, "start": 3, "end": 4}, [30, 33, 35, 38, 40]),
        ({"every": 0}, list(range(50))),
    ],
)
def test_the_right_frames_are_taken(tmp_path, name, options, expected):
    (result,) = write_frames([record(tmp_path / name)], tmp_path / "out", **options)
    assert numbers(result.folder) == expected
    assert not result.damaged


def test_metadata_that_is_not_utf8_does_no_harm(tmp_path):
    recorded = record(tmp_path / "a.mkv").read_bytes()
    assert b"Lavf" in recorded
    (tmp_path / "a.mkv").write_bytes(recorded.replace(b"Lavf", b"L\xe4vf"))
    (result,) = write_frames([tmp_path / "a.mkv"], tmp_path / "out")
    assert numbers(result.folder) == [0, 10, 20, 30, 40]


def test_an_unknown_codec_is_named_as_the_cause(tmp_path):
    recorded = record(tmp_path / "a.avi", codec="mpeg4").read_bytes()
    (tmp_path / "a.avi").write_bytes(recorded.replace(b"FMP4", b"QQQQ").replace(b"\0\0\1", b"\7\7\7"))
    assert "codec is unknown" in iadet("frames", tmp_path / "a.avi", "--out", tmp_path / "out").stderr


def test_time_goes_on_through_joined_recordings(tmp_path):
    (tmp_path / "joined.mts").write_bytes(record(tmp_path / "part.mts").read_bytes() * 2)
    (result,) = write_frames([tmp_path / "joined.mts"], tmp_path / "out", every=2)
    assert numbers(result.folder) == [0, 20, 40, 10, 30]


def test_frames_are_upright_with_square_pixels(tmp_path):
    videos = [record(tmp_path / "phone.mp4", 3, turn=-90), record(tmp_path / "tape.mp4", 3, pixel_shape=2)]
    phone, tape = (load(next(result.folder.glob("*.jpg"))) for result in write_frames(videos, tmp_path / "out"))
    assert (phone.size, tape.size) == ((48, 64), (128, 48))
    assert phone.getpixel((42, 5))[0] > 240


def test_videos_of_one_name_stay_apart_and_a_second_run_rewrites_nothing(tmp_path):
    for name, count in (("card/x/a.mp4", 5), ("card/x/a.MOV", 15), ("card/y/a.mp4", 25)):
        record(tmp_path / name, count)
    first = list(write_frames([tmp_path / "card"], tmp_path / "out"))
    again = list(write_frames([tmp_path / "card"], tmp_path / "out"))
    assert [result.folder.relative_to(tmp_path / "out").as_posix() for result in first] == ["x/a", "x/a-2", "y/a"]
    assert [(result.written, result.kept) for result in again] == [(0, 2), (0, 1), (0, 3)]


def test_a_recording_that_was_cut_off_gives_the_frames_that_it_has(tmp_path):
    path = record(tmp_path / "a.mkv")
    path.write_bytes(path.read_bytes()[:-500])
    (result,) = write_frames([path], tmp_path / "out")
    assert numbers(result.folder)[:3] == [0, 10, 20]


@pytest.mark.parametrize("content", [b"", b"no video", b"ffconcat version 1.0\nfile good.mp4\n"])
def test_a_bad_video_is_named_and_nothing_is_written(tmp_path, content):
    (tmp_path / "bad.mp4").write_bytes(content)
    with pytest.raises(InputError, match=r"bad\.mp4"):
        list(write_frames([record(tmp_path / "good.mp4", 3), tmp_path / "bad.mp4"], tmp_path / "out"))
    assert not (tmp_path / "out").exists()


def test_other_faults_get_one_message(tmp_path, monkeypatch):
    for source, options, message in (
        (tmp_path, {}, "holds no videos"),
        (tmp_path / "absent.mp4", {}, "no such file"),
        (tmp_path, {"every": float("nan")}, "seconds from 0"),
    ):
        with pytest.raises(InputError, match=message):
            list(write_frames([source], tmp_path / "out", **options))
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(InputError, match=r"iadet\[video\]"):
        list(write_frames([tmp_path], tmp_path / "out"))
