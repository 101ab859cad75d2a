"""Connections, transactions, and the locks that keep writers apart."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, TypeVar

import psycopg
from sqlalchemy import Connection, create_engine, exc, text

from ssgdb.api.errors import SsgdbError, UsageError
from ssgdb.store import schema

T = TypeVar("T")
_STRUCTURE_LOCK = 0x55_6D_B1
_TRIES = 20
_FATAL = (
    psycopg.OperationalError,
    psycopg.errors.InsufficientPrivilege,
    psycopg.errors.IdleInTransactionSessionTimeout,
    psycopg.errors.ReadOnlySqlTransaction,
)


class DatabaseError(SsgdbError):
    """The server can't be reached or can't go on, so there is no point in trying the next step."""


class Changed(SsgdbError):
    """What was being read has been rewritten or removed meanwhile."""

    def __init__(self) -> None:
        super().__init__("the collection kept changing while it was read; try again")


def persist(attempt: Callable[[], T]) -> T:
    """`attempt()`, begun anew while what it reads is rewritten under it."""
    for _ in range(_TRIES - 1):
        with suppress(Changed):
            return attempt()
    return attempt()


class Database:
    """A pool of connections to one collection. `revive` starts an embedded server and gives its URL.

    `address` tells this database from others that share a home; it is its host, port and name unless given.
    """

    def __init__(self, url: str, revive: Callable[[], str] | None = None, address: str | None = None) -> None:
        self.url = url
        self._revive = revive
        try:
            parts = psycopg.conninfo.conninfo_to_dict(url)
        except psycopg.ProgrammingError:
            # libpq's own message would quote the URL, password and all.
            raise UsageError("the database URL is not like postgresql://USER:PASSWORD@HOST/NAME") from None
        self.address = address or ":".join(str(parts.get(part)) for part in ("host", "port", "dbname"))
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=self.connect,
            pool_size=8,
            max_overflow=24,
            pool_timeout=120,
            pool_pre_ping=True,
            pool_use_lifo=True,
            use_native_hstore=False,
        )

    def connect(self) -> psycopg.Connection[Any]:
        """A new connection, outside the pool."""
        options: dict[str, Any] = {"client_encoding": "utf8", "fallback_application_name": "ssgdb"}
        try:
            return psycopg.connect(self.url, connect_timeout=15, **options)
        except psycopg.OperationalError:
            if self._revive is None:
                raise
        self.url = self._revive()
        return psycopg.connect(self.url, **options)

    def prepare(self) -> bool:
        """Set an empty database up, upgrade an older one, refuse a newer one. Whether it did anything."""
        with self.transaction() as connection:
            if behind := schema.stored_revision(connection) != schema.revisions()[-1]:
                schema.upgrade(connection)
        return behind

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _connection(self, **options: Any) -> Iterator[Connection]:
        try:
            with self.engine.connect().execution_options(**options) as connection, connection.begin():
                yield connection
        except (exc.DBAPIError, psycopg.Error) as error:
            original = getattr(error, "orig", error)
            if isinstance(original, _FATAL):
                raise DatabaseError(f"database: {' '.join(str(original).split())}") from error
            raise

    def transaction(self) -> AbstractContextManager[Connection]:
        """A plain transaction, for rows that no cache or step depends on."""
        return self._connection()

    def read(self) -> AbstractContextManager[Connection]:
        """A connection on which each statement stands alone."""
        return self._connection(isolation_level="AUTOCOMMIT")

    def snapshot(self) -> AbstractContextManager[Connection]:
        """A read-only transaction that sees the database at one moment."""
        return self._connection(isolation_level="REPEATABLE READ", postgresql_readonly=True)

    @contextmanager
    def write(self, *, structure: bool = False) -> Iterator[Connection]:
        """A transaction during which no shot, graph or parameter goes away.

        With `structure`, it is the one that may take them away, and it runs alone.
        """
        with self._connection() as connection:
            lock = "pg_advisory_xact_lock" if structure else "pg_advisory_xact_lock_shared"
            connection.execute(text(f"SELECT {lock}({_STRUCTURE_LOCK})"))
            yield connection

    @contextmanager
    def claim(self, name: str, video: int) -> Iterator[bool]:
        """Try for the sole right to work on a step. It dies with its holder."""
        key = {"name": name, "video": video}
        with self.read() as connection:
            won = connection.scalar(text("SELECT pg_try_advisory_lock(hashtext(:name), :video)"), key)
            try:
                yield won
            finally:
                if won:
                    connection.execute(text("SELECT pg_advisory_unlock(hashtext(:name), :video)"), key)


def driver(connection: Connection) -> psycopg.Connection[Any]:
    """The psycopg connection underneath, for binary reads and COPY."""
    return connection.connection.driver_connection  # type: ignore[return-value]


def raise_revision(connection: Connection) -> int:
    """Tell caches that something changed. Writers queue on this row until they commit, so call it last.

    Following the clock keeps a number from being used twice by a server that was rolled back to a backup.
    """
    revision: int = connection.execute(
        text(
            "UPDATE ssgdb.collection SET revision = greatest("
            "revision + 1, (extract(epoch FROM clock_timestamp()) * 1e6)::bigint) RETURNING revision"
        )
    ).scalar_one()
    return revision
