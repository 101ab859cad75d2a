"""Tables as programs and spreadsheets save them, read in blocks of columns; and CSV that is safe to open."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from typing import Any, TextIO, TypeVar

import numpy as np

from ssgdb.api import Array, InputError
from ssgdb.formats.numbers import LARGEST, DecimalMark, decimal_mark, number
from ssgdb.formats.text import MAX_TABLE_BYTES, UNSTORABLE, open_text, problem, shown

T = TypeVar("T")

SHOT_HEADINGS = ("shot", "shotname", "shotid", "docno", "docid")
_SPACES = " "
_SEPARATORS = (";", ",", "|", "\t", _SPACES)
_SAMPLE_LINES = 50
MAX_LINE = 1_000_000
_CHUNK = 2**18
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_COMMENT = re.compile(r"#+(\s.*)?|```\w*|sep=.?", re.DOTALL)


@dataclass(frozen=True)
class Layout:
    """What a kind of table holds.

    `headings` has each column's spellings, best first, in lower case without spaces or punctuation. `orders`
    are the columns of a file with no header, one order for each width. With `more`, further columns may
    follow those; if `ragged`, not the same number in every row.
    """

    expects: str
    headings: Mapping[str, Sequence[str]]
    orders: Sequence[Sequence[str]]
    more: bool = False
    ragged: bool = False

    def order(self, width: int) -> Sequence[str] | None:
        fitting = (each for each in self.orders if len(each) == width or (self.more and len(each) < width))
        return next(fitting, None)

    def positions(self, cells: Sequence[str]) -> dict[str, int]:
        keys = [re.sub(r"[\W_]", "", cell).lower() for cell in cells]
        found = {name: [each for each in known if each in keys] for name, known in self.headings.items()}
        return {name: keys.index(spellings[0]) for name, spellings in found.items() if spellings}


@dataclass(frozen=True)
class Block:
    """Consecutive rows of a table. A column is asked for by its name in the layout, or by position."""

    path: Path
    layout: Layout
    header: Sequence[str]
    positions: Mapping[str, int]
    mark: DecimalMark
    lines: Sequence[int]
    columns: Sequence[Sequence[str]]

    def __contains__(self, column: str) -> bool:
        return column in self.positions

    def problem(self, row: int, message: str) -> InputError:
        return problem(self.path, self.lines[row], message)

    def cells(self, column: str | int) -> Sequence[str]:
        if isinstance(column, str) and column not in self:
            found = shown(",".join(self.header))
            raise problem(self.path, None, f"no {column} column in {found}; expected {self.layout.expects}")
        return self.columns[column if isinstance(column, int) else self.positions[column]]

    def text(self, column: str, optional: bool = False) -> list[str]:
        """Cells trimmed, with accents composed, and without the guard that `write_csv` gives a formula."""
        cells = list(map(str.strip, self.cells(column)))
        joined = "".join(cells)
        if "'" in joined or '"' in joined:
            cells = list(map(_unguarded, cells))
        if not unicodedata.is_normalized("NFC", joined):
            cells = [unicodedata.normalize("NFC", cell) for cell in cells]
        if not (optional or all(cells)):
            raise self.problem(cells.index(""), f"the {column} is missing; expected {self.layout.expects}")
        if not joined.isprintable():
            for row, cell in enumerate(cells):
                if UNSTORABLE.search(cell):
                    raise self.problem(row, f"{column} {shown(cell)} holds a control character; remove it")
        return cells

    def ids(self, column: str) -> list[str]:
        """Text in which `101.0`, as a data frame leaves it, is `101`."""
        cells = self.text(column)
        plain = {cell: re.sub(r"^(\d+)[.,]0+$", r"\1", cell) for cell in set(cells)}
        return list(map(plain.__getitem__, cells))

    def values(self, column: str | int, parse: Callable[[str, DecimalMark], T]) -> list[T]:
        values = []
        for row, cell in enumerate(self.cells(column)):
            try:
                values.append(parse(cell, self.mark))
            except ValueError as error:
                name = f"column {column + 1}" if isinstance(column, int) else column
                if not cell.strip():
                    raise self.problem(row, f"{name} is missing; expected {self.layout.expects}") from None
                raise self.problem(row, f"{name} {shown(cell)} {error}") from None
        return values

    def numbers(self, column: str | int) -> Array:
        if self.mark != ",":
            with suppress(ValueError):
                plain = np.fromiter(map(float, self.cells(column)), float, len(self.lines))
                if (np.abs(plain) <= LARGEST).all():
                    return plain
        return np.array(self.values(column, number))

    def numbers_or_ones(self, column: str) -> Array:
        """Ones for a table without the column, unless it may be there under a heading that is not known."""
        if column in self or sum(map(bool, self.header)) > len(self.positions):
            return self.numbers(column)
        return np.ones(len(self.lines))


def read_table(
    path: Path, encoding: str | None, layout: Layout, limit: int = MAX_TABLE_BYTES
) -> Iterator[Block]:
    with open_text(path, encoding, limit) as stream:
        yield from parse_table(path, stream, layout)


def parse_table(path: Path, stream: TextIO, layout: Layout) -> Iterator[Block]:
    """The rows under any title and header, without empty rows, comments and repeats of the header."""
    chunks = _chunks(path, stream)
    head = next(chunks, "").split("\n")
    sample = head[:_SAMPLE_LINES]
    tables = {separator: [_split(line, separator) for line in sample] for separator in _SEPARATORS}
    found = _by_header(path, tables, layout) or _by_width(path, sample, tables, layout)
    if found is None:
        if any(map(str.strip, chain(head[_SAMPLE_LINES:], chunks))):
            raise problem(path, None, f"no table in the first {_SAMPLE_LINES} lines; delete what is above it")
        return
    separator, skip, header, positions, width = found
    mark = decimal_mark(chain.from_iterable(tables[separator][skip:]))
    if mark is None and separator == ";" and not any("." in line for line in sample[skip:]):
        mark = ","
    first = skip + 1
    for chunk in chain(["\n".join(head[skip:])], chunks):
        lines = chunk.split("\n")
        numbers: Sequence[int] = range(first, first + len(lines))
        first += len(lines)
        columns = _plain_columns(lines, separator, header, width)
        if columns is None:
            rows = [row for row in _rows(path, lines, separator, numbers[0]) if _holds_data(row[1], header)]
            for line, cells in rows:
                if (header or not layout.ragged) and any(map(str.strip, cells[width:])):
                    message = f"{shown(separator.join(cells))} has more than {width} cells"
                    raise problem(path, line, f"{message}; quote a cell that holds the separator")
            numbers = [line for line, _ in rows]
            columns = list(
                zip(*((cells + [""] * (width - len(cells)))[:width] for _, cells in rows), strict=True)
            )
        if numbers:
            yield Block(path, layout, header, positions, mark, numbers, columns)


def _chunks(path: Path, stream: TextIO) -> Iterator[str]:
    """Whole lines, without the last line end, and never cut inside a quoted cell."""
    while chunk := stream.read(_CHUNK):
        parts, quotes, room = [chunk], chunk.count('"'), MAX_LINE
        while (
            (quotes % 2 or not parts[-1].endswith("\n")) and room > 0 and (line := stream.readline(MAX_LINE))
        ):
            if len(line) == MAX_LINE:
                raise problem(
                    path, None, f"a line is over the limit of {MAX_LINE:,} characters; is this a table?"
                )
            parts.append(line)
            quotes += line.count('"')
            room -= len(line)
        yield "".join(parts).removesuffix("\n")


def _plain_columns(
    lines: list[str], separator: str, header: Sequence[str], width: int
) -> Sequence[Sequence[str]] | None:
    """The columns in one split, several times faster than row by row, if no row needs a closer look."""
    joined = separator.join(lines)
    if '"' in joined or set(map(str.count, lines, repeat(separator))) != {width - 1}:
        return None
    cells = joined.split(separator)
    if separator == _SPACES and cells != joined.split():
        return None
    columns = [cells[column::width] for column in range(width)]
    return columns if all(_holds_data([cell], header[:1]) for cell in set(columns[0])) else None


_Shape = tuple[str, int, list[str], dict[str, int], int]
"""Separator, lines before the data, header, each column's position, and the number of columns."""


def _by_header(path: Path, tables: Mapping[str, list[list[str]]], layout: Layout) -> _Shape | None:
    """The header is the line that names the most columns."""
    candidates = [
        ((len(positions), separator != _SPACES and len(cells), -index), separator, index, positions)
        for separator, rows in tables.items()
        for index, cells in enumerate(rows)
        if len(positions := layout.positions(cells)) >= min(2, len(layout.headings))
    ]
    if not candidates:
        return None
    _, separator, index, positions = max(candidates, key=lambda candidate: candidate[0])
    header = tables[separator][index]
    for line, cells in enumerate(tables[separator][:index], 1):
        if len(cells) == len(header) > 2 and cells[-1][-1].isdigit() and not cells[0].endswith(":"):
            raise problem(path, line, f"data above the header on line {index + 1}; move the header up")
    return separator, index + 1, header, positions, len(header)


def _by_width(
    path: Path, sample: Sequence[str], tables: Mapping[str, list[list[str]]], layout: Layout
) -> _Shape | None:
    """With no header, the separator is the one that gives the most lines a width that the layout knows."""

    def fitting(separator: str) -> int:
        pairs = zip(sample, tables[separator], strict=True)
        return sum(bool(layout.order(len(row))) for line, row in pairs if separator in line + _SPACES)

    separator = max(_SEPARATORS, key=fitting) if any(map(fitting, _SEPARATORS)) else _SPACES
    for index, cells in enumerate(tables[separator]):
        if not _holds_data(cells, []):
            continue
        if order := layout.order(len(cells)):
            return separator, index, [], {name: at for at, name in enumerate(order)}, len(cells)
        is_title = len(cells) == 1 and separator != _SPACES
        if not is_title or sample[index].count('"') % 2:
            found = shown(sample[index].strip())
            raise problem(path, index + 1, f"found {found}; expected {layout.expects}")
    return None


def _split(line: str, separator: str) -> list[str]:
    """One line's trimmed cells, up to the last that holds anything."""
    cells = line.split()
    if separator != _SPACES:
        with suppress(csv.Error):
            cells = [
                cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            ]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _rows(path: Path, lines: list[str], separator: str, first: int) -> Iterator[tuple[int, list[str]]]:
    if separator == _SPACES:
        yield from enumerate(map(str.split, lines), first)
        return
    reader = csv.reader(
        (f"{text}\n" for text in lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    line = first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        raise problem(path, line, f"not valid CSV ({error}); check the quotes in this row") from None


def _holds_data(cells: Sequence[str], header: Sequence[str]) -> bool:
    filled = [text for cell in cells if (text := cell.strip(" \t\xa0\x1a\ufeff"))]
    return bool(filled) and not _COMMENT.fullmatch(filled[0]) and filled != list(filter(None, header))


def _unguarded(cell: str) -> str:
    if len(cell) > 2 and cell[0] == cell[-1] == '"':
        return cell[1:-1]
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def guarded(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which the readers here take off."""
    return f"'{text}" if _FORMULA.match(text) else text


def write_csv(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Numbers stay numbers, None is an empty cell, and no text opens as a formula."""
    csv.writer(stream, lineterminator="\n").writerows(
        [guarded(cell.replace("\r", "\n")) if isinstance(cell, str) else cell for cell in row]
        for row in chain([header], rows)
    )
