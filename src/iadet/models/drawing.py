"""Pictures with their boxes drawn on them."""

import io
from colorsys import hsv_to_rgb

from PIL import Image, ImageDraw, ImageFont

from iadet.formats.labels import Dataset, Files, LabelledImage, tracked
from iadet.formats.naming import distinct_stems
from iadet.images.decode import load
from iadet.models.cluster import usable_cores
from iadet.models.spreading import in_threads

LONGEST_SIDE = 2048
GOLDEN_TURN = 0.382
"""Of the circle of hues, from one class to the next."""


def pictures_of(dataset: Dataset) -> Files:
    stems = distinct_stems(dataset, [image.path for image in dataset.images])
    drawn = in_threads(_draw, dataset, tracked(dataset.images, "Drawing", dataset.progress), usable_cores())
    return zip((f"{stem}.jpg" for stem in stems), drawn, strict=True)


def _draw(dataset: Dataset, image: LabelledImage) -> bytes:
    share = min(LONGEST_SIDE / max(image.width, image.height), 1)
    size = max(round(image.width * share), 1), max(round(image.height * share), 1)
    picture = load(dataset.folder / image.path, size).resize(size, Image.Resampling.BICUBIC)
    pen, line = ImageDraw.Draw(picture), max(2, max(size) // 400)
    font, places = ImageFont.load_default(6 * line), {item.name: item.yolo_id for item in dataset.classes}
    for shape in reversed(image.shapes):  # the best on top
        colour = tuple(round(255 * part) for part in hsv_to_rgb((0.3 + places[shape.label] * GOLDEN_TURN) % 1, 0.6, 1))
        x1, y1, x2, y2 = (value * share for value in shape.box)
        caption, corner = f"{shape.label} {shape.score:.2f}", (x1, max(y1 - 7 * line, 0))
        pen.rectangle((x1, y1, x2, y2), outline=colour, width=line)
        pen.rectangle(pen.textbbox(corner, caption, font), colour)
        pen.text(corner, caption, "black", font)
    picture.save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()
