import struct
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from images.image_samples import PALE, RED, STORED_AS, decoded, difference, exif_with, noise, scene, write
from PIL import Image, ImageCms, ImageFile, PngImagePlugin

from iadet.errors import UnreadableImageError
from iadet.images.copies import copy_suffix, write_upright_copy
from iadet.images.decode import content_digest, load, read_header
from iadet.images.preview import preview

pillow_heif.register_heif_opener()
SUFFIXES = ["jpg", "png", "webp", "bmp", "tif", "avif", "heic"]


def assert_all_show(path, expected, tolerance):
    """The learner, the page and a trainer that ignores metadata."""
    header, copy = read_header(path), path.with_name(f"copy{copy_suffix(path)}")
    write_upright_copy(path, copy)
    assert (header.height, header.width) == expected.shape[:2]
    for image in (load(path), decoded(preview(path)), Image.open(copy)):
        assert image.mode in ("RGB", "L")
        assert image.getexif().get(0x0112, 1) == 1
        assert difference(image.convert("RGB"), expected) <= tolerance


def cause(path, read=read_header):
    with pytest.raises(UnreadableImageError) as caught:
        read(path)
    assert path.name in str(caught.value)
    return caught.value.cause


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [suffix for suffix in SUFFIXES if suffix != "bmp"])
def test_every_orientation_is_shown_upright(tmp_path, suffix, orientation):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(STORED_AS[orientation](scene())).save(path, exif=exif_with(orientation))
    assert_all_show(path, scene(), tolerance=3)
    assert suffix == "heic" or read_header(path).orientation == orientation


@pytest.mark.parametrize("orientation", [1, 3, 6])
@pytest.mark.parametrize(
    ("suffix", "mode"),
    [("png", "P"), ("png", "RGBA"), ("bmp", "RGB"), ("jpg", "CMYK"), ("tif", "CMYK"), ("tif", "P"), ("tif", "RGBA")],
)
def test_colour_models(tmp_path, suffix, mode, orientation):
    orientation = 1 if suffix == "bmp" else orientation
    image, path = Image.fromarray(STORED_AS[orientation](scene())), tmp_path / f"a.{suffix}"
    (image.quantize() if mode == "P" else image.convert(mode)).save(path, exif=exif_with(orientation))
    assert_all_show(path, scene(), tolerance=3)


@pytest.mark.parametrize(("suffix", "mode"), [("jpg", "L"), ("png", "L"), ("png", "LA"), ("png", "1"), ("tif", "1")])
def test_grey(tmp_path, suffix, mode):
    image = Image.fromarray(scene()).convert(mode)
    image.save(tmp_path / f"a.{suffix}")
    assert_all_show(tmp_path / f"a.{suffix}", np.asarray(image.convert("RGB")), tolerance=1)


@pytest.mark.parametrize("suffix", ["png", "webp", "tif"])
@pytest.mark.parametrize("value", [0, 255])
def test_black_and_white_objects_stand_out_from_transparency(tmp_path, suffix, value):
    pixels = np.full((48, 80, 4), (value, value, value, 0), np.uint8)
    pixels[8:24, 16:32, 3] = 255
    Image.fromarray(pixels).save(tmp_path / f"a.{suffix}", lossless=True)
    expected = np.where(pixels[..., 3:] == 255, pixels[..., :3], 128)
    assert_all_show(tmp_path / f"a.{suffix}", expected, tolerance=0)


def test_content_decides_the_format_not_the_name(tmp_path):
    Image.fromarray(scene()).save(tmp_path / "a.jpg", "PNG")
    assert copy_suffix(tmp_path / "a.jpg") == ".png"
    assert preview(tmp_path / "a.jpg")[1] == "image/png"


@pytest.mark.parametrize("name", ["a.JPEG", "a.png"])
def test_an_ordinary_file_is_served_and_copied_as_it_is(tmp_path, name):
    path = write(tmp_path / name)
    write_upright_copy(path, tmp_path / "copy")
    assert preview(path)[0] == (tmp_path / "copy").read_bytes() == path.read_bytes()
    assert copy_suffix(path) == path.suffix


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_the_page_gets_no_profile_or_gamma_to_apply(tmp_path, suffix):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100_000))
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    path = write(tmp_path / f"a.{suffix}", icc_profile=profile, pnginfo=chunks)
    served = decoded(preview(path))
    assert not {"icc_profile", "gamma"} & set(served.info)
    assert difference(served, load(path)) == difference(Image.open(path), load(path)) == 0


def test_a_turn_that_only_xmp_names_reaches_no_trainer(tmp_path):
    Image.fromarray(scene()).save(tmp_path / "a.jpg", xmp=b'<x tiff:Orientation="6"/>')
    assert_all_show(tmp_path / "a.jpg", scene(), tolerance=3)


def test_a_turn_that_follows_a_png_s_pixels_reaches_no_trainer(tmp_path):
    Image.fromarray(scene()).save(path := tmp_path / "a.png")
    data, body = path.read_bytes(), b"eXIf" + exif_with(6)[6:]
    path.write_bytes(
        data[:-12] + struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body)) + data[-12:]
    )
    assert_all_show(path, scene(), tolerance=0)


def test_damaged_exif_is_ignored(tmp_path):
    Image.fromarray(scene()).save(tmp_path / "a.jpg", exif=b"Exif\0\0II*\0\xff\xff\xff\x7f")
    assert_all_show(tmp_path / "a.jpg", scene(), tolerance=3)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "heic"])
@pytest.mark.parametrize(
    ("text", "time"), [("2021:03:04 05:06:07", "2021-03-04T05:06:07"), ("0000:00:00 00:00:00", None)]
)
def test_capture_time(tmp_path, suffix, text, time):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = text
    assert read_header(write(tmp_path / f"a.{suffix}", exif=exif.tobytes())).captured_at == time


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_header_is_read_without_decoding(tmp_path, suffix, monkeypatch):
    path = write(tmp_path / f"a.{suffix}")
    monkeypatch.setattr(ImageFile.ImageFile, "load", None)
    assert read_header(path).width == 64


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("lacking", [1, 2, 3, 40])
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_a_jpeg_may_lack_its_last_bytes(tmp_path, mode, lacking, progressive):
    path = tmp_path / "a.jpg"
    noise(size=(320, 240)).convert(mode).save(path, progressive=progressive)
    whole = np.asarray(load(path))
    path.write_bytes(path.read_bytes()[:-lacking])
    assert difference(load(path), whole) < 1
    assert_all_show(path, np.asarray(load(path)), tolerance=8)


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"exif": b"Exif\0\0\xff\xd8\xff\xd9"}])
def test_half_a_jpeg_is_refused(tmp_path, options, padded):
    path = write(tmp_path / "a.jpg", size=(320, 240), **options)
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2] + bytes(len(data) // 2 * padded))
    assert cause(path) == cause(path, load) == cause(path, preview) == "the file is cut short"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_half_a_file_of_any_format_is_refused(tmp_path, suffix):
    path = write(tmp_path / f"a.{suffix}", size=(320, 240))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert cause(path, load) == cause(path, preview)
    assert suffix == "heic" or cause(path)


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_data_after_the_picture_is_harmless(tmp_path, suffix):
    path = write(tmp_path / f"a.{suffix}")
    pixels = np.asarray(load(path))
    path.write_bytes(path.read_bytes() + b"a motion photo's video" * 500)
    assert_all_show(path, pixels, tolerance=0)


def test_files_that_are_no_images(tmp_path):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "page.jpg").write_text("<html>404</html>")
    assert cause(tmp_path / "empty.jpg") == "the file is empty"
    assert cause(tmp_path / "page.jpg") == "not an image, or damaged"
    assert cause(tmp_path / "absent.jpg").startswith("cannot be opened")


def test_the_pixel_limit_is_refused_from_the_header(tmp_path):
    png, jpeg, bmp = (bytearray(write(tmp_path / f"a.{suffix}").read_bytes()) for suffix in ("png", "jpg", "bmp"))
    png[16:24] = struct.pack(">II", 20_001, 20_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    frame = jpeg.index(b"\xff\xc0")
    jpeg[frame + 5 : frame + 9] = struct.pack(">HH", 20_001, 20_000)
    bmp[18:26] = struct.pack("<II", 90_000, 90_000)
    for data in (png, jpeg, bmp):
        (tmp_path / "huge").write_bytes(data)
        assert cause(tmp_path / "huge") == cause(tmp_path / "huge", load) == "larger than the limit of 400 megapixels"


def test_heic_without_its_extra(tmp_path, monkeypatch):
    path = write(tmp_path / "a.heic")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    assert "pip install 'iadet[heic]'" in cause(path)


@pytest.mark.parametrize("suffix", ["png", "webp", "tif"])
def test_further_frames_are_named(tmp_path, suffix):
    path = write(tmp_path / f"a.{suffix}", save_all=True, append_images=[noise(1), noise(2)], lossless=True)
    assert "first of 3" in read_header(path).note
    assert_all_show(path, np.asarray(noise(0)), tolerance=0)


def test_a_reduced_load_is_upright_and_large_enough(tmp_path):
    large = np.asarray(Image.fromarray(scene()).resize((1600, 960), Image.Resampling.NEAREST))
    Image.fromarray(STORED_AS[6](large)).save(tmp_path / "a.jpg", exif=exif_with(6))
    image = load(tmp_path / "a.jpg", at_least=(400, 100))
    assert image.size == (400, 240)
    assert difference([image.getpixel((120, 80)), image.getpixel((300, 80))], [RED, PALE]) < 3


@pytest.mark.parametrize(
    ("name", "size", "served"),
    [("a.jpg", (9000, 600), (2250, 150)), ("a.png", (16, 70_000), (16, 2188)), ("a.jpg", (60_000, 40), (3750, 40))],
)
def test_large_pictures_are_reduced(tmp_path, name, size, served):
    Image.new("RGB", size, RED).save(tmp_path / name)
    assert decoded(preview(tmp_path / name)).size == served


def test_the_digest_follows_pixels_and_orientation_but_not_keywords(tmp_path):
    plain, tagged = write(tmp_path / "a.jpg"), write(tmp_path / "b.jpg", comment="sheep", exif=exif_with(1))
    turned, other = write(tmp_path / "c.jpg", exif=exif_with(3)), write(tmp_path / "d.jpg", seed=1)
    assert content_digest(plain) == content_digest(tagged)
    assert len(set(map(content_digest, (plain, turned, other)))) == 3


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "bmp", "tif"])
def test_a_damaged_file_gives_its_stated_size_or_a_cause(tmp_path, suffix):
    path = write(tmp_path / f"a.{suffix}", size=(16, 12), exif=exif_with(6))
    sound = path.read_bytes()

    @settings(derandomize=True, deadline=None, max_examples=60, database=None)
    @given(st.lists(st.tuples(st.integers(0, len(sound) - 1), st.integers(0, 255)), min_size=1, max_size=3))
    def check(edits):
        data = bytearray(sound)
        for position, value in edits:
            data[position] = value
        path.write_bytes(data)
        try:
            header = read_header(path)
            if header.width * header.height < 1_000_000:
                assert load(path).size == (header.width, header.height)
        except UnreadableImageError as error:
            assert error.cause

    check()
