"""CSV files however a spreadsheet saved them, and changing a few cells and no other byte.

Python's `csv` cannot say where in the text a cell lies, so the cells are cut here.
"""

from __future__ import annotations

import codecs
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...errors import GradkitError
from ...files import detect_encoding

_SEPARATORS = ",;\t|"
_LATEST_HEADER = 30
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FORMULA = ("=", "+", "-", "@", "\t", "\r")
_BOMS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}

Span = tuple[int, int]


@dataclass(frozen=True)
class Row:
    """The cells of one record, without their padding, and where each lies in the file."""

    line: int
    cells: tuple[str, ...]
    spans: tuple[Span, ...]

    def __getitem__(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    @property
    def width(self) -> int:
        return max((i + 1 for i, cell in enumerate(self.cells) if cell), default=0)

    @property
    def is_blank(self) -> bool:
        """A rule of dashes, or a Markdown fence, says as little as an empty row."""
        return not re.sub(r"^```\w*$|[-–—=_ ]", "", "".join(self.cells))

    @property
    def labels(self) -> list[str]:
        return [label(cell) for cell in self.cells]


# Says whether a row is the header, given the row after it.
HeaderTest = Callable[[Row, Row | None], bool]


@dataclass(frozen=True)
class Table:
    path: Path
    text: str
    encoding: str
    separator: str
    header: Row
    rows: list[Row]

    @staticmethod
    def read(path: Path, is_header: HeaderTest, expected: str) -> Table:
        """`expected` completes "It should have …", for when no header is found."""
        text, encoding = _read(path)
        readings = []
        for separator in _SEPARATORS:
            rows = [row for row in _rows(text, separator) if not row.is_blank]
            for i, row in enumerate(rows[:_LATEST_HEADER]):
                if is_header(row, rows[i + 1] if i + 1 < len(rows) else None):
                    body = [r for r in rows[i + 1 :] if r.labels != row.labels]
                    readings.append(Table(path, text, encoding, separator, row, body))
        if not readings:
            raise GradkitError(
                f"{path} has no header that gradkit knows. It should have {expected}."
            )
        table = max(readings, key=lambda table: (table.header.width, -len(table._overfull())))
        table._check_quotes()
        return table

    def column(self, *labels: str) -> int | None:
        """The place of the first of these columns that the table has."""
        for wanted in labels:
            places = [i for i, found in enumerate(self.header.labels) if found == wanted]
            if len(places) > 1:
                raise self.error(self.header, f"two columns are called '{wanted}'. Remove one.")
            if places:
                return places[0]
        return None

    def error(self, row: Row, problem: str) -> GradkitError:
        return GradkitError(f"{self.path}, line {row.line}: {problem}")

    def check_widths(self) -> None:
        for row in self._overfull():
            raise self.error(
                row,
                f"it has {row.width} cells, and the header {self.header.width}. "
                f"Put quotes around any value that holds '{self.separator}'.",
            )

    def number(self, row: Row, column: int | None) -> float:
        return self.to_number(row, row[column], column)

    def to_number(self, row: Row, cell: str, column: int | None) -> float:
        """A number with a decimal point or a decimal comma."""
        text = label(cell).replace("−", "-").replace(" ", "")
        if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text) and self.separator != ";":
            raise self.error(
                row, f"'{text}' could be a thousand times more or less. Write it without the comma."
            )
        if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", text):
            raise self.error(row, f"'{cell}' under '{self.header[column]}' is not a number.")
        return float(text.replace(",", "."))

    def edited(
        self, column: int, values: Mapping[Row, str], without: Collection[int] = ()
    ) -> bytes:
        """The file's bytes, with new values in one column, and `without` some other columns."""
        pieces, position = [], 0
        for row in (self.header, *self.rows):
            cells = [self.text[start:stop] for start, stop in row.spans]
            if row in values:
                cells += [""] * (column + 1 - len(cells))
                quoted = self.separator in values[row] or cells[column].startswith('"')
                cells[column] = f'"{values[row]}"' if quoted else values[row]
            kept = (cell for i, cell in enumerate(cells) if i not in without)
            pieces += [self.text[position : row.spans[0][0]], self.separator.join(kept)]
            position = row.spans[-1][1]
        return "".join([*pieces, self.text[position:]]).encode(self.encoding)

    def _overfull(self) -> list[Row]:
        return [row for row in self.rows if row.width > self.header.width]

    def _check_quotes(self) -> None:
        for row in self.rows:
            for start, stop in row.spans:
                raw = self.text[start:stop].strip()
                if raw.startswith('"') and raw.count('"') == 1:
                    raise self.error(
                        row, "a quotation mark is never closed. Is the file cut short?"
                    )


def label(text: str) -> str:
    """A heading or a name without the differences of case and spacing that mean nothing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split())


def has_columns(*labels: str) -> HeaderTest:
    return lambda row, following: set(labels) <= set(row.labels)


def as_text(value: str) -> str:
    """A cell that a spreadsheet will not run as a formula. Reading a table undoes this."""
    return f"'{value}" if value.startswith(_FORMULA) else value


def _read(path: Path) -> tuple[str, str]:
    """The text with any byte-order mark still in it, and the encoding that gives the same bytes."""
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise GradkitError(f"Could not read {path}: {error.strerror}.") from error
    if raw.startswith(_WORKBOOKS):
        raise GradkitError(f"{path} is a workbook or a zip. Save it as CSV, and give that file.")
    encoding = _BOMS.get(raw[:2]) or detect_encoding(raw).removesuffix("-sig")
    try:
        return raw.decode(encoding), encoding
    except UnicodeDecodeError as error:
        raise GradkitError(f"{path} is not valid {encoding}. Save it again as CSV.") from error


def _rows(text: str, separator: str) -> Iterator[Row]:
    s = re.escape(separator)
    cell = re.compile(rf'( *"(?:[^"]|"")*+" *(?=[{s}\r\n]|\Z)|[^{s}\r\n]*)({s}|\r\n|\r|\n|\Z)')
    position = len(text) - len(text.lstrip("\ufeff"))
    line = 1
    spans: list[tuple[int, int]] = []
    while position < len(text) or spans:
        found = cell.match(text, position)
        assert found is not None
        spans.append(found.span(1))
        position = found.end()
        if found[2] != separator:
            yield Row(line, tuple(_value(text[a:b]) for a, b in spans), tuple(spans))
            line += len(re.findall(r"\r\n|\r|\n", text[spans[0][0] : position]))
            spans = []


def _value(raw: str) -> str:
    text = re.sub("[\ufeff\u200b\x00\x1a]", "", raw).replace("\xa0", " ").strip()
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1].replace('""', '"').strip()
    # Two ways in which people keep a spreadsheet from changing an id: ="007" and '007.
    text = re.sub(r"""^="(.*)"$|^'([-=+@\d].*)$""", r"\1\2", text)
    return unicodedata.normalize("NFC", text)
