"""JSON, XML and single values, with faults that name the file and the line."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar
from xml.etree import ElementTree
from xml.parsers import expat

import msgspec

from iadet.errors import InputError

Parsed = TypeVar("Parsed")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_XML_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
)


def fault(file: str, line: int, cause: object) -> InputError:
    return InputError(f"{file}, line {line}: {cause}")


def number(text: str | None, what: str) -> float:
    """A finite number, perhaps with a decimal comma. Raises ValueError."""
    if not text or text.isspace():
        raise ValueError(f"{what} is missing")
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{what} is {text.strip()[:40]!r}, which is not a number")
    return value


def flag(value: object) -> bool:
    return bool(value) and value != "0" and str(value).strip().lower() in ("1", "1.0", "true", "yes")


def parse_json(file: str, text: str, shape: type[Parsed]) -> Parsed:
    try:
        return msgspec.json.decode(text, type=shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{file}: {error}") from None
    except msgspec.DecodeError as error:
        data = text.encode()
        at = re.search(r"\(byte (\d+)\)", str(error))
        raise fault(file, data.count(b"\n", 0, int(at[1]) if at else len(data)) + 1, error) from None
    except RecursionError:
        raise InputError(f"{file}: the JSON is nested too deeply") from None


def json_outline(file: str, text: str) -> tuple[bool, dict[str, Any]]:
    """Whether the JSON is a list, and the undecoded fields of its object, or of its list's first."""
    is_list = bool(re.match(r"\s*\[", text))
    if is_list:
        items = parse_json(file, text, list[msgspec.Raw])
        text = bytes(items[0]).decode() if items else "{}"
    if not re.match(r"\s*\{", text):
        parse_json(file, text, msgspec.Raw)
        return is_list, {}
    return is_list, parse_json(file, text, dict[str, msgspec.Raw])


@contextmanager
def parsing_xml(file: str, text: str) -> Iterator[None]:
    """Guards a parse of `text`. The parser never opens another file; entities could still swell the text."""
    if (at := text.find("<!ENTITY")) >= 0:
        raise fault(file, text.count("\n", 0, at) + 1, "XML entities are not allowed in a label file")
    try:
        yield
    except ElementTree.ParseError as error:
        raise fault(file, error.position[0], f"not well-formed XML ({expat.ErrorString(error.code)})") from None


def escape(text: str) -> str:
    """For an element or an attribute. `xml.sax.saxutils` would load the whole HTTP client."""
    return text.translate(_XML_ESCAPES)


def require_xml_text(names: Iterable[str]) -> None:
    if wrong := next(filter(_NOT_IN_XML.search, names), None):
        raise InputError(f"{wrong!r} holds a character that XML cannot; rename it, or choose another format")


def xml_root_tag(text: str) -> str:
    found = re.search(r"<([A-Za-z_][\w.-]*)", re.sub(r"<!--.*?-->", "", text[:8192], flags=re.DOTALL))
    return found[1] if found else ""


def xml_line(text: str, tag: str, index: int) -> int:
    """The line of the `index`th element named `tag`. Parsed trees keep no lines, so a fault parses again."""
    parser, lines = expat.ParserCreate(), []
    parser.StartElementHandler = lambda name, _: lines.append(parser.CurrentLineNumber) if name == tag else None
    with suppress(expat.ExpatError):  # a later fault; the lines before it stand
        parser.Parse(text, True)
    return lines[index] if index < len(lines) else 1
