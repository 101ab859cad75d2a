"""The part of `Collection` that operators use. Each method imports what it needs, as most runs call none."""

import os
from collections.abc import Callable
from pathlib import Path

from ssgdb.store.check import Breach, check
from ssgdb.store.library import Library


class Operations:
    library: Library

    def work(
        self, jobs: int | None = None, *, until_idle: bool = False, say: Callable[[str], object] = print
    ) -> int:
        """Do queued jobs until interrupted, or until none is left. Returns how many were given up."""
        from ssgdb.indexing.worker import Worker

        worker = Worker(self.library, jobs, say)
        worker.run(until_idle)
        return worker.failed

    def backup(self, file: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the whole collection to a file. Unasked, only its own earlier backup is replaced."""
        from ssgdb.store.backup import backup

        backup(self.library.database, Path(file), overwrite=overwrite)

    def restore(self, file: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Replace the collection by a backup's. Unasked, only an empty one is replaced."""
        from ssgdb.store.backup import restore

        restore(self.library.database, Path(file), overwrite=overwrite)

    def check(self) -> list[Breach]:
        """The rules that the stored collection breaks; none, if all is well."""
        return check(self.library.database)

    def add_analyst(self, name: str) -> str:
        """Make a role that can only read schema `ssg`, or renew its password. Returns the password."""
        from ssgdb.store.analyst import add_analyst

        return add_analyst(self.library.database, name)
