"""Cells as spreadsheets read and write them."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from iadet.formats.parsing import number

BYTE_ORDER_MARK = b"\xef\xbb\xbf"
"""Without it, Excel reads UTF-8 as the local code page."""
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")
_MARKED = re.compile(r"-?[\d.,' \u00a0\u202f]*([.,])\d+")


def as_text(cell: str) -> str:
    """`cell`, behind an apostrophe if a spreadsheet would run it as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def encode_rows(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


class Numbers:
    """Reads the numbers of one file, whose other cells show whether 1,234 is above a thousand."""

    def __init__(self, cells: Iterable[str], delimiter: str) -> None:
        marked = (found for cell in cells if (found := _MARKED.fullmatch(cell)))
        self._decimal = next((found[1] for found in marked if not _GROUPED.fullmatch(found[0])), None)
        self._delimiter = delimiter

    def parse(self, cell: str, what: str) -> float:
        """Raises ValueError."""
        if cell.isdecimal():
            return float(cell)
        if grouped := _GROUPED.fullmatch(cell):
            mark = grouped[1]
            if not self._decimal and (mark == "," or self._delimiter == ";"):
                whole = cell.replace(mark, "")
                raise ValueError(f"{what} is {cell}, which may mean {whole}; write it as {whole} or as {cell}0")
            if self._decimal not in (None, mark):
                cell = cell.replace(mark, "")
        elif "," in cell and "." in cell:
            cell = cell.replace("," if cell.rindex(",") < cell.rindex(".") else ".", "")
        return number(cell.translate(_SPACES), what)


_SPACES = str.maketrans("", "", " '\u00a0\u202f")
