"""Small folders of images and labels, and what a project holds of them."""

import json

from PIL import Image

WIDTH, HEIGHT = 80, 50
CAT, DOG = ("cat", 8, 10, 32, 30), ("dog", 48, 5, 72, 45)
YOLO_CAT, YOLO_DOG = "0 0.25 0.4 0.3 0.4\n", "1 0.75 0.5 0.3 0.8\n"
OUT = {"coco": "out.json", "voc": "voc", "yolo": "yolo", "labelme": "labelme", "cvat": "out.xml", "csv": "out.csv"}


def pictures(folder, *names, size=(WIDTH, HEIGHT), orientation=None):
    for number, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        exif = Image.Exif()
        if orientation:
            exif[0x0112] = orientation
        Image.new("RGB", size, (number * 9 % 256, 90, 30)).save(folder / name, exif=exif)
    return folder


def write(folder, files):
    """Text, bytes, or anything else as JSON, by relative path."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def voc(*boxes, filename="", size=(WIDTH, HEIGHT), inside=""):
    objects = "".join(
        f"<object><name>{name}</name>{inside}<bndbox><xmin>{x1 + 1}</xmin><ymin>{y1 + 1}</ymin>"
        f"<xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox></object>\n"
        for name, x1, y1, x2, y2 in boxes
    )
    declared = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation>\n<filename>{filename}</filename>{declared}\n{objects}</annotation>"


def coco(images, ids=None, size=(WIDTH, HEIGHT), first_image=1, **more):
    """`images` holds each file's boxes; `more` goes into every annotation."""
    ids = ids or {"cat": 1, "dog": 2}
    numbered = list(enumerate(images.items(), start=first_image))
    return {
        "images": [{"id": n, "file_name": name, "width": size[0], "height": size[1]} for n, (name, _) in numbered],
        "categories": [{"id": key, "name": name} for name, key in ids.items()],
        "annotations": [
            {"image_id": n, "category_id": ids[name], "bbox": [x1, y1, x2 - x1, y2 - y1], **more}
            for n, (_, boxes) in numbered
            for name, x1, y1, x2, y2 in boxes
        ],
    }


def held(project, state="done"):
    """The boxes of each image in that state."""
    return {
        record.path: [(box.label, *box.box) for box in project.image(record.id).boxes]
        for record in project.store.images.all()
        if record.state == state
    }


def splits(project):
    return {record.path: record.split for record in project.store.images.all()}


def class_ids(project):
    return {item.name: (item.coco_id, item.yolo_id) for item in project.classes}


def tree(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def places(value, path=()):
    """The path of keys to each value inside a JSON document."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in [(*path, key), *places(value[key], (*path, key))]]
