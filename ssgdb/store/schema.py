"""Setting up an empty database, and bringing an older one up to date."""

from pathlib import Path

from sqlalchemy import Connection, text

from ssgdb.api.errors import SsgdbError

MIGRATIONS = Path(__file__).with_name("migrations")
_LOCK = 0x55_6D_B0


def revisions() -> list[str]:
    """Oldest first. They are read off the file names, which spares each command from importing alembic."""
    return sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def stored_revision(connection: Connection) -> str | None:
    """The database's revision, or None for an empty one. One that this program doesn't know is refused."""
    if connection.scalar(text("SELECT to_regclass('ssgdb.alembic_version')")) is None:
        return None
    stored: str | None = connection.scalar(text("SELECT version_num FROM ssgdb.alembic_version"))
    if stored is not None and stored not in revisions():
        raise SsgdbError(
            f"the database has format {stored}, newer than this ssgdb's {revisions()[-1]}; upgrade ssgdb"
        )
    return stored


def upgrade(connection: Connection, revision: str = "head") -> None:
    """Run the migrations in the caller's transaction. Of two processes that come at once, one waits."""
    from alembic import command
    from alembic.config import Config

    connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _LOCK})
    if stored_revision(connection) is None:
        _prepare(connection)
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)


def _prepare(connection: Connection) -> None:
    version, encoding, vector = connection.execute(
        text(
            "SELECT current_setting('server_version_num')::int, current_setting('server_encoding'),"
            " (SELECT coalesce(installed_version, default_version) FROM pg_available_extensions"
            "  WHERE name = 'vector')"
        )
    ).one()
    if version < 150000 or encoding != "UTF8":
        raise SsgdbError(
            f"the database is Postgres {version // 10000} in {encoding}; ssgdb needs 15 or later, in UTF8"
        )
    if vector is None or [int(part) for part in vector.split(".")[:2]] < [0, 7]:
        raise SsgdbError(f"the server has {vector or 'no'} pgvector; install pgvector 0.7 or later on it")
    connection.execute(text("CREATE EXTENSION IF NOT EXISTS vector"))
    connection.execute(text("CREATE SCHEMA IF NOT EXISTS ssgdb"))


def run_sql_beside(revision_file: str) -> None:
    """For a revision: run the .sql file that has its name."""
    from alembic import op

    script = Path(revision_file).with_suffix(".sql").read_text(encoding="utf-8")
    op.get_bind().connection.cursor().execute(script)
