"""Rows as a table for people, or as JSON or CSV for programs."""

import json
import math
import re
import sys
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def harmless(text: str, keep: str = "") -> str:
    """Text that can't steer a terminal."""
    return _CONTROL.sub(lambda match: match[0] if match[0] in keep else " ", text)


def _plain(value: Any) -> Any:
    """What JSON can hold."""
    if hasattr(value, "__dataclass_fields__"):
        value = {name: getattr(value, name) for name in value.__dataclass_fields__}
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, Decimal) and value.is_finite() and value == int(value):
        return int(value)
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, bytes):
        return f"\\x{value.hex()}"
    return value if value is None or isinstance(value, str | int) else str(value)


def show_json(value: Any) -> None:
    print(json.dumps(_plain(value), ensure_ascii=False, indent=1 if sys.stdout.isatty() else None))


def _flat(value: Any) -> Any:
    value = _plain(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or abs(value) >= 0.001 else f"{value:.2e}"
    return "" if value is None else harmless(str(value))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") - bool(unicodedata.combining(c)) for c in text)


def table_lines(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[str]:
    """The header and a line for each row; numbers are set to the right."""
    laid_out = []
    for position, name in enumerate(columns):
        values = [_flat(row[position]) for row in rows]
        cells = [harmless(name), *map(_cell, values)]
        widths = list(map(_width, cells))
        widest, right = max(widths), any(type(value) in (int, float) for value in values)
        pads = (" " * (widest - width) for width in widths)
        laid_out.append([pad + cell if right else cell + pad for cell, pad in zip(cells, pads, strict=True)])
    return ["  ".join(cells).rstrip() for cells in zip(*laid_out, strict=True)]


def show(columns: Sequence[str], rows: Sequence[Sequence[Any]], format: str) -> None:
    if format == "json":
        keys = [
            f"{name}_{n + 1}" if (n := columns[:at].count(name)) else name for at, name in enumerate(columns)
        ]
        show_json([dict(zip(keys, row, strict=True)) for row in rows])
    elif format == "csv":
        from ssgdb.formats.tables import write_csv

        write_csv(sys.stdout, columns, ([_flat(value) for value in row] for row in rows))
    elif columns:
        print(*table_lines(columns, rows), sep="\n")


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{tenths / 10:04.1f}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
