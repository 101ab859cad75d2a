"""A collection in one file: a zip of each table's binary COPY, with a manifest.

The file holds rows and no SQL. Restoring makes the tables by the migrations, so it needs no superuser and no
Postgres programs of a matching version, and a later ssgdb upgrades the rows as it would a live database.
"""

import json
import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import psycopg
from psycopg import sql
from sqlalchemy import Connection

from ssgdb.api.errors import InputError, SsgdbError
from ssgdb.store import analyst, schema
from ssgdb.store.database import Database, driver, raise_revision
from ssgdb.store.tables import SCHEMA

MANIFEST = "ssgdb-backup.json"
CHUNK_BYTES = 1 << 20
SCHEMAS = ["ssg", SCHEMA, "ssg_queue"]
FILLED_AT_SETUP = {"collection", "steps", "features", "graphs"}

TABLES = """
    SELECT c.relname,
           ARRAY(SELECT attname::text FROM pg_attribute
                 WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
                 ORDER BY attnum),
           ARRAY(SELECT r.relname::text FROM pg_constraint k JOIN pg_class r ON r.oid = k.confrelid
                 WHERE k.conrelid = c.oid AND r.oid <> c.oid)
    FROM pg_class c
    WHERE c.relnamespace = %s::regnamespace AND c.relkind = 'r' AND c.relname <> 'alembic_version'
"""
VIEWS_OF_OTHERS = """
    SELECT DISTINCT v.oid::regclass::text
    FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid JOIN pg_class v ON v.oid = r.ev_class
    WHERE (pg_identify_object(d.refclassid, d.refobjid, 0)).schema = ANY(%(ours)s)
      AND v.relnamespace::regnamespace::text <> ALL(%(ours)s)
"""


class WouldOverwrite(SsgdbError):
    """Going on would replace something, and the caller did not say that it may."""


def backup(database: Database, path: Path, *, overwrite: bool = False) -> None:
    """Write the collection as it is at one moment, while others go on working.

    The file appears whole or not at all. Unasked, it replaces only an earlier backup of this collection.
    """
    with database.read() as connection:
        tables = _tables(driver(connection))
    with database.snapshot() as connection:
        raw = driver(connection)
        # Before the first query takes the snapshot: a restore's TRUNCATE would show through it.
        raw.execute(sql.SQL("LOCK TABLE {} IN ACCESS SHARE MODE").format(_listed(tables)))
        manifest = {
            "collection": connection.exec_driver_sql("SELECT id::text FROM ssgdb.collection").scalar_one(),
            "revision": schema.stored_revision(connection),
            "tables": tables,
        }
        if not overwrite and not _may_replace(path, manifest["collection"]):
            raise WouldOverwrite(f"{path} exists and is not a backup of this collection")
        try:
            with _atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
                for table, columns in tables.items():
                    statement = _copy(table, columns, "TO STDOUT")
                    with (
                        archive.open(table, "w", force_zip64=True) as member,
                        raw.cursor().copy(statement) as copy,
                    ):
                        member.writelines(copy)
                sequences = raw.execute(
                    "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = %s", [SCHEMA]
                )
                manifest["sequences"] = {name: last for name, last in sequences if last is not None}
                archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
        except OSError as error:
            raise SsgdbError(f"{path}: can't be written ({error.strerror}); nothing was changed") from None


def restore(database: Database, path: Path, *, overwrite: bool = False) -> None:
    """Replace the collection by a backup's, in one transaction, so that a failure loses nothing."""
    with _opened(path) as (archive, manifest), database.write(structure=True) as connection:
        raw = driver(connection)
        if manifest["revision"] not in schema.revisions():
            raise InputError(f"{path}: was written by a newer ssgdb; upgrade ssgdb to restore it")
        if not overwrite and _holds_work(raw):
            raise WouldOverwrite("the database already holds a collection, which a restore would replace")
        analysts = analyst.analysts(raw)
        if manifest["revision"] != schema.stored_revision(connection):
            _go_back(connection, manifest["revision"])
        tables = _tables(raw)
        if set(tables) != set(manifest["tables"]):
            raise zipfile.BadZipFile("its tables are not those of its version")
        raw.execute(sql.SQL("TRUNCATE {}").format(_listed(tables)))
        for table in tables:
            statement = _copy(table, manifest["tables"][table], "FROM STDIN")
            with archive.open(table) as member, raw.cursor().copy(statement) as copy:
                while chunk := member.read(CHUNK_BYTES):
                    copy.write(chunk)
        for name, last in manifest["sequences"].items():
            # Unlike setval, this is undone if the transaction is.
            restart = sql.SQL("ALTER SEQUENCE {} RESTART WITH {}")
            raw.execute(restart.format(sql.Identifier(SCHEMA, name), int(last)))
            raw.execute("SELECT nextval(format('%%I.%%I', %s::text, %s::text))", [SCHEMA, name])
        schema.upgrade(connection)
        for name in analysts:
            analyst.grant(raw, name)
        raw.execute("DELETE FROM ssg_queue.procrastinate_jobs")  # they name the old collection's videos
        raw.execute("UPDATE ssgdb.collection SET id = gen_random_uuid()")  # disowns every cache
        raise_revision(connection)
        raw.execute(sql.SQL("ANALYZE {}").format(_listed(_tables(raw))))


def _tables(raw: psycopg.Connection[Any]) -> dict[str, list[str]]:
    """Each table's columns, with every table after those that it refers to."""
    rows = raw.execute(TABLES, [SCHEMA]).fetchall()
    columns = {table: names for table, names, _ in rows}
    order = TopologicalSorter({table: parents for table, _, parents in rows}).static_order()
    return {table: columns[table] for table in order}


def _listed(tables: dict[str, list[str]]) -> sql.Composed:
    return sql.SQL(", ").join(sql.Identifier(SCHEMA, table) for table in tables)


def _copy(table: str, columns: list[str], direction: str) -> sql.Composed:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    return sql.SQL(f"COPY {{}} ({{}}) {direction} (FORMAT binary)").format(
        sql.Identifier(SCHEMA, table), names
    )


def _holds_work(raw: psycopg.Connection[Any]) -> bool:
    return any(
        raw.execute(sql.SQL("SELECT 1 FROM {} LIMIT 1").format(sql.Identifier(SCHEMA, table))).fetchone()
        for table in _tables(raw).keys() - FILLED_AT_SETUP
    )


def _go_back(connection: Connection, revision: str) -> None:
    """Make empty tables as an earlier ssgdb had them."""
    raw = driver(connection)
    if views := [name for (name,) in raw.execute(VIEWS_OF_OTHERS, {"ours": SCHEMAS})]:
        raise SsgdbError(
            f"restoring an older version's backup remakes the views that {', '.join(views)} use; "
            "drop those first, or restore into an empty database"
        )
    raw.execute(f"DROP SCHEMA IF EXISTS {', '.join(SCHEMAS)} CASCADE")
    schema.upgrade(connection, revision)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive, json.loads(archive.read(MANIFEST))
    except OSError as error:
        raise InputError(f"{path}: can't be read ({error.strerror}); nothing was changed") from None
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError, psycopg.DataError, psycopg.IntegrityError):
        raise InputError(f"{path}: is damaged, or not from `ssgdb db backup`; nothing was changed") from None


def _may_replace(path: Path, collection: str) -> bool:
    if not path.exists() or (path.is_file() and path.stat().st_size == 0):
        return True
    with suppress(InputError), _opened(path) as (_, manifest):
        return bool(manifest["collection"] == collection)
    return False


@contextmanager
def _atomically(path: Path) -> Iterator[Any]:
    """A private file that takes the path's place once it is whole and on the disk."""
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise SsgdbError(f"{path}: is not a file; name the file to write")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".ssgdb-backup-") as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)
        with draft.open("wb", buffering=CHUNK_BYTES) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    parent = os.open(path.parent, os.O_RDONLY)
    os.fsync(parent)
    os.close(parent)
