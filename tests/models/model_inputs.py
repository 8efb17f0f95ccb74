import json

import numpy as np
from PIL import Image, ImageDraw

from iadet import Box, Project


def write_squares(folder, count, lefts=(10, 30)):
    """Pictures with a red square above a blue one, at each of `lefts` in turn. Returns their boxes by name."""
    folder.mkdir(parents=True, exist_ok=True)
    truth = {}
    for number in range(count):
        # No two are near copies, which a split would keep together.
        ground = np.random.default_rng(number).integers(0, 125, (9, 12, 3), np.uint8)
        x, picture = lefts[number % len(lefts)], Image.fromarray(ground).resize((120, 90), Image.Resampling.NEAREST)
        truth[f"{number}.png"] = [Box("red", (x, 5, x + 30, 35)), Box("blue", (x, 50, x + 30, 80))]
        for box in truth[f"{number}.png"]:
            ImageDraw.Draw(picture).rectangle((*box.box[:2], box.box[2] - 1, box.box[3] - 1), box.label)
        picture.save(folder / f"{number}.png")
    return truth


def labelled(folder, count=10, **more):
    truth, project = write_squares(folder, count, **more), Project(folder)
    project.folder.scan()
    for path, boxes in truth.items():
        project.save(path, boxes)
    return project


def boxes_in(coco):
    """(file name, class, bbox) for each annotation."""
    content = json.loads(coco.read_text())
    files = {image["id"]: image["file_name"] for image in content["images"]}
    names = {category["id"]: category["name"] for category in content["categories"]}
    return [(files[a["image_id"]], names[a["category_id"]], a["bbox"]) for a in content["annotations"]]
