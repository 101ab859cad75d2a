"""Find things in video. `ssgdb.connect()` opens a collection; plugins import `ssgdb.api`."""

from __future__ import annotations

import os
from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssgdb.api.errors import SsgdbError
    from ssgdb.collection import Collection
    from ssgdb.search.examples import Example

__all__ = ["Collection", "Example", "SsgdbError", "connect"]

# Imported on first use, so that `ssgdb --help` loads neither numpy nor SQLAlchemy.
_HOMES = {
    "Collection": "ssgdb.collection",
    "Example": "ssgdb.search.examples",
    "SsgdbError": "ssgdb.api.errors",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'ssgdb' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def connect(url: str | None = None, *, home: str | os.PathLike[str] | None = None) -> Collection:
    """The collection on the server at `url` or SSGDB_DATABASE_URL; with neither, the embedded one in `home`.

    `home`, SSGDB_HOME or else the user's data folder also holds the caches.
    """
    from pathlib import Path

    from ssgdb.store.embedded import Embedded, default_home

    folder = (Path(home) if home else default_home()).expanduser().absolute()
    server = url or os.environ.get("SSGDB_DATABASE_URL") or Embedded(folder)
    if isinstance(server, Embedded):
        server.warm()  # It starts while the rest is being imported.
    from ssgdb.collection import Collection

    return Collection(server, folder)
