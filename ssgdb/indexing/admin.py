"""What operators do to a collection: `Collection.admin`."""

import os
from collections.abc import Callable
from pathlib import Path
from threading import Event

from ssgdb.indexing.worker import Worker
from ssgdb.store.analyst import add_analyst
from ssgdb.store.backup import backup, restore
from ssgdb.store.check import Breach, check
from ssgdb.store.library import Library


class Admin:
    def __init__(self, library: Library) -> None:
        self.library = library

    def work(
        self,
        jobs: int | None = None,
        *,
        until_idle: bool = False,
        stop: Event | None = None,
        say: Callable[[str], object] = print,
    ) -> int:
        """Do queued jobs until `stop` is set, or until none is left. Returns how many were given up."""
        worker = Worker(self.library, jobs, say)
        worker.run(stop or Event(), until_idle)
        return worker.failed

    def backup(self, file: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the whole collection to a file. Unasked, only its own earlier backup is replaced."""
        backup(self.library.database, Path(file), overwrite=overwrite)

    def restore(self, file: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Replace the collection by a backup's. Unasked, only an empty one is replaced."""
        restore(self.library.database, Path(file), overwrite=overwrite)

    def check(self) -> list[Breach]:
        """The rules that the stored collection breaks; none, if all is well."""
        return check(self.library.database)

    def add_analyst(self, name: str) -> str:
        """Make a role that can only read schema `ssg`, or renew its password. Returns the password."""
        return add_analyst(self.library.database, name)
