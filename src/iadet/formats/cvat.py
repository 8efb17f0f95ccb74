"""CVAT for images 1.1: one XML file, with an element for each image."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, XMLPullParser

from iadet.errors import InputError
from iadet.formats.geometry import around, around_ellipse, around_rotated
from iadet.formats.labels import Dataset, Entry, Labels, Shape
from iadet.formats.naming import split_named
from iadet.formats.parsing import escape, fault, flag, number, parsing_xml, require_xml_text, xml_line, xml_root_tag
from iadet.formats.source import Source, folder_of
from iadet.records import Corners

CONVERTED = {"polygon": "polygons", "ellipse": "ellipses", "mask": "masks"}
LEFT_OUT = {"tag": "tags of whole images", "points": "points and lines", "polyline": "points and lines"}
FLAGS = ("difficult", "iscrowd")
CHUNK = 2**16


def recognises(file: str, text: str) -> bool:
    return xml_root_tag(text) == "annotations"


def read(source: Source) -> Labels:
    labels, files = Labels(sizes_bind=True), source.ending(".xml")
    for file, text in source.each_of_format(files, recognises, labels, "XML files that are not CVAT"):
        seen: Counter[str] = Counter()
        with parsing_xml(file, text):
            for element in _closed_elements(text.lstrip(), source):
                if element.tag == "image":
                    labels.entries.append(_entry(file, text, element, seen, labels))
                    element.clear()
                elif element.tag == "label" and _holds_boxes(element):
                    labels.list_classes([element.findtext("name", "")])
                elif element.tag == "track":
                    raise InputError(f"{file}: holds video tracks; export the task as `CVAT for images`")
    return labels


def write(dataset: Dataset) -> Iterator[bytes]:
    require_xml_text(dataset.names())
    attributes = "".join(
        f"<attribute><name>{name}</name><mutable>False</mutable><input_type>checkbox</input_type>"
        "<default_value>false</default_value><values>false</values></attribute>"
        for name in FLAGS
    )
    listed = "".join(
        f"        <label><name>{escape(item.name)}</name><type>rectangle</type>"
        f"<attributes>{attributes}</attributes></label>\n"
        for item in sorted(dataset.classes, key=lambda item: item.yolo_id)
    )
    yield (
        '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n  <meta>\n    <task>\n'
        f"      <size>{len(dataset.images)}</size>\n      <mode>annotation</mode>\n"
        f"      <labels>\n{listed}      </labels>\n    </task>\n  </meta>\n"
    ).encode()
    names = {item.name: escape(item.name) for item in dataset.classes}
    for index, image in enumerate(dataset.each()):
        subset = f' subset="{image.split}"' if image.split else ""
        size = f'width="{image.width}" height="{image.height}"'
        boxes = "".join([_written(shape, names[shape.label]) for shape in image.shapes])
        yield f'  <image id="{index}" name="{escape(image.path)}"{subset} {size}>\n{boxes}  </image>\n'.encode()
    yield b"</annotations>\n"


def _written(shape: Shape, label: str) -> str:
    x1, y1, x2, y2 = shape.box
    values = {name: "true" for name in FLAGS if getattr(shape, name)}
    if shape.score is not None:
        values["score"] = str(shape.score)
    attributes = "".join([f'<attribute name="{name}">{value}</attribute>' for name, value in values.items()])
    return (
        f'    <box label="{label}" source="{"manual" if shape.score is None else "auto"}" occluded="0" '
        f'xtl="{x1:.3f}" ytl="{y1:.3f}" xbr="{x2:.3f}" ybr="{y2:.3f}" z_order="0">{attributes}</box>\n'
    )


def _closed_elements(text: str, source: Source) -> Iterator[Element]:
    """Elements as they end, so that a million boxes are never in one tree."""
    parser: XMLPullParser[Element] = XMLPullParser()
    for start in range(0, len(text), CHUNK):
        parser.feed(text[start : start + CHUNK])
        yield from (event[-1] for event in parser.read_events() if isinstance(event[-1], Element))
        source.hints.progress("Reading labels", start // CHUNK, len(text) // CHUNK)
    parser.close()
    yield from (event[-1] for event in parser.read_events() if isinstance(event[-1], Element))


def _holds_boxes(label: Element) -> bool:
    kind = label.findtext("type") or "any"
    return bool(label.findtext("name")) and kind in ("any", "rectangle", *CONVERTED) and not label.findtext("parent")


def _entry(file: str, text: str, image: Element, seen: Counter[str], labels: Labels) -> Entry:
    """`seen` counts the elements of each tag so far, to find the line of a faulty one."""
    element = image
    try:
        seen["image"] += 1
        if not (name := image.get("name")):
            raise ValueError("an image has no name")
        width, height = number(image.get("width") or "0", "width"), number(image.get("height") or "0", "height")
        subset, shapes = image.get("subset", ""), []
        for element in image:
            seen[element.tag] += 1
            if element.tag == "box" or element.tag in CONVERTED:
                shapes.append(_shape(element, labels))
            else:
                labels.left_out[LEFT_OUT.get(element.tag, f"{element.tag} shapes")] += 1
    except ValueError as error:
        raise fault(file, xml_line(text, element.tag, seen[element.tag] - 1), error) from None
    names = name, f"{folder_of(file)}/{subset}/{name}"
    return Entry(file, names, shapes, (width, height) if width and height else None, split_named(subset))


def _shape(element: Element, labels: Labels) -> Shape:
    if not (label := element.get("label")):
        raise ValueError(f"a {element.tag} has no label")
    shape = Shape(label, _box(element, labels))
    if values := {child.get("name", "").lower(): child.text for child in element}:
        shape.difficult, shape.iscrowd = flag(values.get("difficult")), flag(values.get("iscrowd"))
        if element.get("source") == "auto" and values.get("score"):
            shape.score = number(values["score"], "score")
    return shape


def _box(element: Element, labels: Labels) -> Corners:
    def numbers(*names: str) -> list[float]:
        return [number(element.get(name), name) for name in names]

    degrees = number(element.get("rotation"), "rotation") if element.get("rotation") else 0.0
    if element.tag == "box":
        x1, y1, x2, y2 = numbers("xtl", "ytl", "xbr", "ybr")
        if not degrees:
            return x1, y1, x2, y2
        labels.converted["rotated boxes to their enclosing box"] += 1
        return around_rotated((x1, y1, x2, y2), degrees)
    labels.converted[f"{CONVERTED[element.tag]} to their enclosing box"] += 1
    if element.tag == "ellipse":
        x, y, rx, ry = numbers("cx", "cy", "rx", "ry")
        return around_ellipse(x, y, rx, ry, degrees)
    if element.tag == "mask":
        x, y, width, height = numbers("left", "top", "width", "height")
        return x, y, x + width, y + height
    values = [number(word, "a point") for word in element.get("points", "").strip(";").replace(";", ",").split(",")]
    if len(values) % 2:
        raise ValueError("a polygon's points are not pairs")
    return around(values[::2], values[1::2])
