"""Users' files as text, XML or JSON, whatever their encoding and line ends, plain or gzipped."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO
from xml.etree.ElementTree import Element, ParseError

from ssgdb.api import InputError, UsageError

MAX_TEXT_BYTES = 64 * 2**20
"""For a file that is held whole: subtitles, topics, a run in XML, a shot list."""
MAX_TABLE_BYTES = 2**30
"""For a table that is read in blocks: runs, qrels, edges, vectors, annotations."""
_SAMPLE_BYTES = 4 * 2**20
UNSTORABLE = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
"""Characters that are not text, and that Postgres or XML would refuse."""


def problem(path: Path, line: int | None, message: str) -> InputError:
    return InputError(f"{path}, line {line}: {message}" if line else f"{path}: {message}")


def shown(value: object) -> str:
    """A value from a file, short and harmless enough for a message."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:76]}..."


@contextmanager
def open_text(path: Path, encoding: str | None = None, limit: int = MAX_TEXT_BYTES) -> Iterator[TextIO]:
    """The file as a stream of text with `\\n` line ends. Its unpacked size is checked before it is held."""
    import chardet

    try:
        with path.open("rb") as file:
            # A pipe can be read only once, and has no size to ask for.
            data: Any = file if path.is_file() else io.BytesIO(file.read(limit + 1))
            packed = data.read(2) == b"\x1f\x8b"
            data.seek(0)
            data = gzip.GzipFile(fileobj=data) if packed else data
            if (data.seek(limit + 1) if packed else data.seek(0, io.SEEK_END)) > limit:
                raise problem(path, None, f"holds more than the limit of {limit >> 20} MB; split it")
            data.seek(0)
            if encoding is None:
                found = chardet.detect(data.read(_SAMPLE_BYTES), max_bytes=_SAMPLE_BYTES)["encoding"]
                encoding = "utf-8" if found == "ascii" else found  # the rest was not looked at
            if encoding is None:
                raise problem(path, None, "not a text file; save a workbook or document as CSV or plain text")
            data.seek(0)
            try:
                stream = io.TextIOWrapper(data, encoding)
            except LookupError:
                raise UsageError(f"unknown encoding {encoding!r}; try utf-8, utf-16 or cp1252") from None
            with stream:
                if stream.read(1) != "\ufeff":
                    stream.seek(0)
                yield stream
    except UnicodeError:
        raise problem(path, None, f"not valid {encoding} text; name its encoding with --encoding") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise problem(path, None, "the gzip data is damaged or cut short; copy the file again") from None
    except OSError as error:
        raise problem(path, None, f"can't be read: {error.strerror}; check the path") from None


def read_text(path: Path, encoding: str | None = None) -> str:
    with open_text(path, encoding) as stream:
        return stream.read()


def parse_xml(path: Path, text: str) -> Element:
    """The root element, with tags and attributes in lower case and out of their namespaces.

    Entities are refused, and no DTD is fetched.
    """
    from defusedxml import DefusedXmlException, ElementTree

    try:
        root: Element = ElementTree.fromstring(text.lstrip())
    except ParseError as error:
        raise problem(path, None, f"not well-formed XML: {error}; mend it there") from None
    except DefusedXmlException:
        raise problem(path, None, "declares XML entities, which are not read; write their text out") from None
    for element in root.iter():
        element.tag = _local(element.tag)
        element.attrib = {_local(name): value.strip() for name, value in element.items()}
    return root


def _local(name: str) -> str:
    return name.rpartition("}")[2].lower()


def parse_json(path: Path, text: str) -> Any:
    """The file's value; that of a file with one value a line is the list of them."""
    decoder, values, at = json.JSONDecoder(), [], 0
    try:
        while start := re.compile(r"\S").search(text, at):
            value, at = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        found = shown(text[error.pos : error.pos + 20])
        raise problem(path, error.lineno, f"not valid JSON at {found}: {error.msg}") from None
    except (ValueError, RecursionError):
        raise problem(path, None, "the JSON nests too deeply or holds an enormous number") from None
    return values[0] if len(values) == 1 else values
