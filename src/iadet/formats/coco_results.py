"""COCO's list of a model's results. It holds only ids, which another COCO file explains."""

import msgspec

from iadet.errors import InputError
from iadet.formats.coco import Id, id_text
from iadet.formats.labels import Entry, Labels, Numbering, Shape
from iadet.formats.naming import stem
from iadet.formats.parsing import json_outline, parse_json
from iadet.formats.source import Source
from iadet.records import Corners


class _Result(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: Corners
    score: float
    file_name: str | None = None


def recognises(file: str, text: str) -> bool:
    is_list, fields = json_outline(file, text)
    return is_list and {"image_id", "bbox"} <= fields.keys()


def read(source: Source) -> Labels:
    labels, files = Labels(), source.ending(".json")
    for file, text in source.each_of_format(files, recognises, labels, "JSON files that are not COCO results"):
        results = parse_json(file, text, list[_Result])
        numbering = _numbering(file, results, source)
        labels.notes.append(f"The ids were read as those of {numbering.origin}.")
        entries: dict[str, Entry] = {}
        for result in results:
            name = result.file_name or numbering.images[id_text(result.image_id)]
            if name not in entries:
                entries[name] = Entry(file, (name,), [])
            x, y, width, height = result.bbox
            label = numbering.classes[id_text(result.category_id)]
            entries[name].shapes.append(Shape(label, (x, y, x + width, y + height), score=result.score))
        labels.entries += entries.values()
    return labels


def _numbering(file: str, results: list[_Result], source: Source) -> Numbering:
    """The one reading of the ids that explains them all."""
    images = sorted({id_text(result.image_id) for result in results if not result.file_name})
    classes = sorted({id_text(result.category_id) for result in results})
    known = source.hints.numberings()
    if given := source.hints.class_names:
        listed = {str(key): name for key, name in enumerate(given, start=0 if "0" in classes else 1)}
        known = [Numbering(other.origin, other.images, listed) for other in known]
    with_images = [other for other in known if all(key in other.images for key in images)]
    fitting = [other for other in with_images if all(key in other.classes for key in classes)]
    advice = "name the COCO file that the model was run on with --ids-from"
    if not fitting:
        closest = (with_images or known)[0]
        kind, keys, names = ("category", classes, closest.classes) if with_images else ("image", images, closest.images)
        unknown = next(key for key in keys if key not in names)
        raise InputError(f"{file}: the {kind}_id {unknown} is not among those of {closest.origin}; {advice}")
    first = fitting[0]
    for other in fitting[1:]:
        same_images = all(_same_file(first.images[key], other.images[key]) for key in images)
        if not same_images or any(first.classes[key] != other.classes[key] for key in classes):
            raise InputError(f"{file}: its ids may be those of {first.origin} or of {other.origin}; {advice}")
    return first


def _same_file(a: str, b: str) -> bool:
    """Either may lack folders, and `b` its extension."""
    a, b = f"/{a}", f"/{b}"
    return a.endswith(b) or b.endswith(a) or stem(a).endswith(b)
