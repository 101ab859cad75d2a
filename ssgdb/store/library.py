"""The collection as it is now, for queries: its reader, index and graphs, kept for as long as they hold."""

import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ssgdb.api.registry import Registry
from ssgdb.store.adjacency import GraphCache
from ssgdb.store.caches import Caches
from ssgdb.store.database import Database, persist
from ssgdb.store.index import StoredIndex
from ssgdb.store.ledger import read_stamp
from ssgdb.store.reader import Reader
from ssgdb.store.work import digest

T = TypeVar("T")


@dataclass(frozen=True)
class View:
    reader: Reader
    index: StoredIndex
    graphs: GraphCache


class Library:
    """Safe to share between threads."""

    def __init__(self, database: Database, registry: Registry, home: Path) -> None:
        self.database = database
        self.registry = registry
        self.home = home
        self._view: View | None = None
        self._lock = threading.Lock()

    def view(self, *, features: bool = True) -> View:
        """The current view. A caller that will read only graphs spares the check of the features' files."""
        with self.database.read() as connection:
            collection, revision = read_stamp(connection)
        with self._lock:
            view = self._view
            if view is None or view.reader.ledger.collection != collection:
                view, folder = None, self._folder(collection)
                self._features, self._graphs = Caches(folder / "features"), Caches(folder / "graphs")
            intact = self._graphs.intact() & (not features or self._features.intact())
            if view is None or not intact or view.reader.ledger.revision != revision:
                reader = Reader.open(self.database, self.registry)
                view = View(reader, StoredIndex(reader, self._features), GraphCache(reader, self._graphs))
            self._view = view
            return view

    def _folder(self, collection: str) -> Path:
        """A home may serve several databases. Each keeps the caches of its present collection only."""
        of_database = self.home / "cache" / digest(self.database.address)
        self.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        of_database.parent.mkdir(exist_ok=True, mode=0o700)
        for other in of_database.glob("*"):
            if other.name != collection:
                shutil.rmtree(other, ignore_errors=True)
        return of_database / collection

    def read(self, work: Callable[[View], T], *, features: bool = True) -> T:
        """`work(view)`, begun anew if what it was reading is rewritten under it."""
        return persist(lambda: work(self.view(features=features)))
