import imagecodecs
import numpy as np
import pytest
import tifffile
from images.image_samples import difference, scene

from iadet.images.decode import load, read_header

INSIDE, OUTSIDE = (20, 12), (60, 40)


def cell(dtype=np.uint16, low=300, high=3000, left=16):
    plane = np.full((48, 80), low, dtype)
    plane[8:24, left : left + 12] = high
    return plane


def shown(tmp_path, pixels, **options):
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    return load(tmp_path / "a.tif"), read_header(tmp_path / "a.tif").note


@pytest.mark.parametrize(
    ("dtype", "low", "high", "hot"),
    [
        ("u2", 300, 3000, 65535),
        (">u2", 300, 3000, 0),
        ("i2", -900, 40, 32767),
        ("u4", 5, 90_000, 2**32 - 1),
        ("f2", 0.1, 0.3, 60_000),
        ("f4", 1e-6, 4e-6, np.inf),
        ("f4", -2, 7, np.nan),
        ("f8", 1e9, 1e9 + 1, 1e300),
    ],
)
def test_any_depth_is_stretched_and_hot_pixels_are_ignored(tmp_path, dtype, low, high, hot):
    plane = cell(dtype, low, high)
    plane[::7, ::9] = plane[30:32, 49:51] = plane[:, 76] = hot
    image, note = shown(tmp_path, plane)
    assert (image.getpixel(INSIDE), image.getpixel(OUTSIDE), note) == ((255,) * 3, (0,) * 3, None)


@pytest.mark.parametrize("channels", [2, 5])
def test_an_array_saved_with_its_channels_last_is_one_picture(tmp_path, channels):
    image, note = shown(tmp_path, np.dstack([cell()] * channels))
    assert (image.size, note) == ((80, 48), f"{channels} channels are blended into one picture")
    assert (image.getpixel(INSIDE), image.getpixel(OUTSIDE)) == ((255,) * 3, (0,) * 3)


def test_a_16_bit_palette_gives_the_colours(tmp_path):
    palette = np.zeros((3, 2**16), np.uint16)
    palette[1] = np.arange(2**16)
    assert shown(tmp_path, cell(), colormap=palette)[0].getpixel(INSIDE) == (0, 255, 0)


def test_a_few_small_objects_are_not_taken_for_hot_pixels(tmp_path):
    plane = np.random.default_rng(0).normal(200, 5, (1500, 1500)).astype(np.uint16)
    plane[700:708, 700:708] = 3000
    pixels = np.asarray(shown(tmp_path, plane)[0])
    assert pixels[704, 704, 0] == 255
    assert np.percentile(pixels, 99) < 128


def test_a_glare_leaves_the_rest_visible(tmp_path):
    plane = cell()
    plane[40:44, 4:8] = 65535
    assert shown(tmp_path, plane)[0].getpixel(INSIDE)[0] >= 60


def test_flat_and_empty_pictures_are_black(tmp_path):
    for plane in (np.full((9, 9), 7, np.uint16), np.full((9, 9), np.nan, np.float32), np.ones((1, 9), np.float32)):
        assert shown(tmp_path, plane)[0].getbbox() is None


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_white_may_be_zero(tmp_path, dtype):
    image, _ = shown(tmp_path, cell(dtype, 0, 255), photometric="miniswhite")
    assert (image.getpixel(INSIDE), image.getpixel(OUTSIDE)) == ((0,) * 3, (255,) * 3)


def test_a_map_s_no_data_value_is_left_out_of_the_range(tmp_path):
    plane = cell(np.float32, 100, 110)
    plane[:, :8] = -9999
    image, _ = shown(tmp_path, plane, extratags=[(42113, "s", 0, "-9999", True)])
    assert (image.getpixel(INSIDE), image.getpixel(OUTSIDE)) == ((255,) * 3, (0,) * 3)


def test_12_bit_colour_keeps_its_balance_in_tiff_and_png(tmp_path):
    pixels = scene()
    pixels[40:, :10], pixels[40:, 10:20] = 0, 255
    deep = pixels.astype(np.uint16) * 16
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(deep))
    assert difference(load(tmp_path / "a.png"), pixels) == 0
    assert difference(shown(tmp_path, deep, compression="lzw")[0], pixels) == 0
    assert difference(shown(tmp_path, np.moveaxis(deep, 2, 0), photometric="rgb", planarconfig=2)[0], pixels) == 0


@pytest.mark.parametrize("compression", ["jpeg", "deflate", "packbits", "zstd"])
def test_compressed_tiles(tmp_path, compression):
    assert difference(shown(tmp_path, scene(), compression=compression, tile=(32, 32))[0], scene()) < 3


LAYOUTS = {
    "imagej": lambda stack: (stack, {"imagej": True, "metadata": {"axes": "CYX"}}),
    "ome": lambda stack: (stack, {"ome": True, "photometric": "minisblack", "metadata": {"axes": "CYX"}}),
    "planar": lambda stack: (stack, {"photometric": "minisblack", "planarconfig": "separate"}),
    "interleaved": lambda stack: (np.moveaxis(stack, 0, 2), {"photometric": "minisblack", "planarconfig": "contig"}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_every_channel_is_visible_however_dim(tmp_path, layout, count):
    pixels, options = LAYOUTS[layout](np.stack([cell(low=10, high=20 * 5**n, left=15 * n) for n in range(count)]))
    image, note = shown(tmp_path, pixels, **options)
    colours = {image.getpixel((15 * n + 5, 12)) for n in range(count)}
    assert len(colours) == count
    assert all(max(colour) == 255 for colour in colours)
    assert note == f"{count} channels are blended into one picture"


def test_a_fourth_channel_tagged_as_alpha_is_still_a_channel(tmp_path):
    image, note = shown(tmp_path, np.dstack([cell(left=15 * n) for n in range(4)]), photometric="rgb")
    assert all(max(image.getpixel((15 * n + 5, 12))) == 255 for n in range(4))
    assert "4 channels" in note


@pytest.mark.parametrize(("axes", "options"), [("ZCYX", {"imagej": True}), ("CZYX", {"ome": True})])
def test_a_stack_shows_its_first_plane_and_says_so(tmp_path, axes, options):
    stack = np.zeros((5, 2, 48, 80), np.uint16)
    stack[0] = cell(left=0), cell(left=30)
    stack[1:] = cell(left=60)
    image, note = shown(tmp_path, stack if axes == "ZCYX" else stack.swapaxes(0, 1), metadata={"axes": axes}, **options)
    assert [image.getpixel((x, 12)) for x in (5, 35, 65)] == [(0, 255, 0), (255, 0, 255), (0, 0, 0)]
    assert note == "only the first of 5 pages is shown; 2 channels are blended into one picture"


def test_pages_of_other_sizes_count_but_thumbnails_do_not(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        writer.write(scene(), metadata=None)
        writer.write(scene()[::5, ::5], subfiletype=1, metadata=None)
        writer.write(scene()[:20], metadata=None)
    assert read_header(tmp_path / "a.tif").note == "only the first of 2 pages is shown"
