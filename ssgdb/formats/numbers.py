"""Numbers and times as people write them. Each function raises ValueError with what it expected."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, TypeAlias

DecimalMark: TypeAlias = Literal[".", ",", None]

LARGEST = 1e38
"""Scores and weights must fit single precision."""
MAX_SECONDS = 10_000_000
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'’\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)")
_UNITS = re.compile(r"(?:(\d+) ?h ?)?(?:(\d+) ?m(?:in)? ?)?(?:(\d+(?:[.,]\d+)?) ?s(?:ec)?)?", re.IGNORECASE)


def decimal_mark(cells: Iterable[str]) -> DecimalMark:
    """The mark of the first number that can be read in only one way."""
    for cell in cells:
        found = re.fullmatch(r"[+-]?\d+(?:[.,]\d{3})*([.,])\d+", cell)
        if found and not _EITHER.fullmatch(cell) and cell.count(found[1]) == 1:
            return "," if found[1] == "," else "."
    return None


def number(text: str, mark: DecimalMark = None) -> float:
    """`mark` is the file's decimal mark where it is known, which settles what `1,234` means."""
    text = unicodedata.normalize("NFKC", text).strip().replace("\u2212", "-")
    scale = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").rstrip()
    either = _EITHER.fullmatch(text)
    if either and (either[1], mark) != (",", "."):
        if either[1] != (mark or "."):
            readings = f"{text.replace(either[1], '')} or {text.replace(either[1], mark or '.')}0"
            raise ValueError(f"could be {readings}; write the one that is meant")
    elif grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    if not _PLAIN.fullmatch(text) or abs(float(text)) > LARGEST:
        raise ValueError("is not a finite number; write one such as 0.5")
    return float(text) / scale


def whole(text: str, mark: DecimalMark = None) -> int:
    value = number(text, mark or ".")
    if not value.is_integer() or abs(value) >= 2**31:
        raise ValueError("is not a whole number of at most nine digits")
    return int(value)


def seconds(text: str, mark: DecimalMark = None) -> float:
    """A time such as `62.5`, `1:02.5`, `00:01:02,500` or `01m02.5s`."""
    text = text.strip()
    if text and (parts := _CLOCK.fullmatch(text) or _UNITS.fullmatch(text)):
        hours, minutes, rest = (float(part.replace(",", ".")) for part in parts.groups("0"))
        value = round(hours * 3600 + minutes * 60 + rest, 9)
    elif ":" in text or not any(map(str.isdigit, text)):
        raise ValueError("is not a time; write seconds (62.5) or hours:minutes:seconds (0:01:02.5)")
    else:
        value = number(text, mark)
    if not 0 <= value <= MAX_SECONDS:
        raise ValueError(f"is not a time from 0 to {MAX_SECONDS} seconds")
    return value
