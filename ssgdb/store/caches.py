"""Folders on local disk that are derived from the database: safe to delete, and never stale when opened.

An entry lives at `SLOT/STAMP`. Its stamp digests the serials of everything it was made from, so a stale
entry is simply never asked for. It appears by a rename, with a manifest that shows later damage.
"""

import contextlib
import fcntl
import json
import os
import resource
import shutil
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ssgdb.api.errors import SsgdbError

T = TypeVar("T")
_MANIFEST = "manifest.json"


class _Opened(NamedTuple):
    stamp: str
    value: Any
    files: dict[str, list[int]]


def _facts(path: str | Path) -> list[int]:
    status = os.stat(path)  # noqa: PTH116 - runs for each file before each query
    return [status.st_size, status.st_mtime_ns]


def _unchanged(files: Mapping[str, list[int]]) -> bool:
    try:
        return all(_facts(path) == facts for path, facts in files.items())
    except OSError:
        return False


def _manifest(folder: Path) -> tuple[int, dict[str, list[int]]] | None:
    """The revision at which an entry was made, and its files; None if it is missing or damaged."""
    try:
        revision, listed = json.loads((folder / _MANIFEST).read_bytes())
    except (OSError, ValueError):
        return None
    files = {f"{folder}/{name}": facts for name, facts in listed.items()}
    return (revision, files) if _unchanged(files) else None


class Caches:
    """The entries under one folder, which belongs to one collection, and those of them that are open."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._opened: dict[str, _Opened] = {}
        self._lock = threading.Lock()
        # Each mapped file keeps a descriptor, and a large collection maps more than the customary 1,024.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with contextlib.suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65_536)), hard))

    def intact(self) -> bool:
        """Whether all open entries are as they were opened. Those that are not are closed.

        Reading a mapped file that has been cut short kills the process, so ask before each query.
        """
        with self._lock:
            damaged = [slot for slot, opened in self._opened.items() if not _unchanged(opened.files)]
            for slot in damaged:
                del self._opened[slot]
        return not damaged

    def open(
        self, slot: str, stamp: str, revision: int, write: Callable[[Path], None], read: Callable[[Path], T]
    ) -> T:
        """`read(folder)` of the entry, once `write(folder)` has made it if need be."""
        opened = self._opened.get(slot)
        if opened is None or opened.stamp != stamp:
            try:
                opened = self._open(self.root / slot / stamp, revision, write, read)
            except OSError as error:
                raise SsgdbError(
                    f"the cache in {self.root} can't be written: {error.strerror or error}"
                ) from error
            with self._lock:
                self._opened[slot] = opened
        return opened.value

    def _open(
        self, folder: Path, revision: int, write: Callable[[Path], None], read: Callable[[Path], T]
    ) -> _Opened:
        folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with (folder.parent / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if (found := _manifest(folder)) is None:
                _make(folder, revision, write)
                found = _manifest(folder)
            if found is None:
                raise FileNotFoundError("it was deleted while being made")
            return _Opened(folder.name, read(folder), found[1])

    def newest(self, slot: str) -> Path | None:
        """The last intact entry of a slot, whatever its stamp, for `write` to carry parts over from."""
        made = {found[0]: folder for folder in _entries(self.root / slot) if (found := _manifest(folder))}
        return made[max(made)] if made else None


def _entries(slot: Path) -> list[Path]:
    return [folder for folder in slot.iterdir() if folder.is_dir()]


def _make(folder: Path, revision: int, write: Callable[[Path], None]) -> None:
    draft = folder.with_name("draft")
    for leftover in (draft, folder):
        shutil.rmtree(leftover, ignore_errors=True)
    draft.mkdir()
    try:
        write(draft)
        files = {str(path.relative_to(draft)): _facts(path) for path in draft.rglob("*") if path.is_file()}
        (draft / _MANIFEST).write_text(json.dumps([revision, files]))
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    # Entries of this same revision stay: they serve readers that need other videos of the part.
    for other in _entries(folder.parent):
        if (found := _manifest(other)) is None or found[0] < revision:
            shutil.rmtree(other, ignore_errors=True)
