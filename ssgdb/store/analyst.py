"""Roles for people who query the collection: they read schema `ssg` and call its functions, no more."""

import secrets

import psycopg
from psycopg import sql

from ssgdb.api.errors import SsgdbError, UsageError
from ssgdb.store.database import Database, driver

MARK = "ssgdb analyst"
NAME_BYTES = 63

GRANTS = """
    GRANT USAGE ON SCHEMA ssg TO {role};
    GRANT SELECT ON ALL TABLES IN SCHEMA ssg TO {role};
    GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA ssg TO {role};
    ALTER DEFAULT PRIVILEGES IN SCHEMA ssg GRANT SELECT ON TABLES TO {role};
    ALTER DEFAULT PRIVILEGES IN SCHEMA ssg GRANT EXECUTE ON FUNCTIONS TO {role};
"""

# What Postgres lets every role write. It can only be taken from all of them at once.
CLOSE_TEMPORARY_TABLES = "REVOKE TEMPORARY ON DATABASE {database} FROM PUBLIC"
CLOSE_LARGE_OBJECTS = "REVOKE EXECUTE ON FUNCTION lo_creat, lo_create, lo_from_bytea FROM PUBLIC"
HAS_OTHER_OWNERS = """
    SELECT EXISTS (
        SELECT FROM pg_tables
        WHERE tableowner <> current_user AND schemaname NOT IN ('pg_catalog', 'information_schema')
    )
"""


def add_analyst(database: Database, name: str) -> str:
    """Make the role, or renew its password if it is an analyst already, and return the password.

    The server is sent only a salted verifier, so the password can't reach its log.
    """
    if not 0 < len(name.encode()) <= NAME_BYTES or name.startswith("pg_") or name in ("public", "none"):
        raise UsageError(f"{name!r} can't name a role: it is reserved, empty or over {NAME_BYTES} bytes")
    with database.transaction() as connection:
        password = _make_role(driver(connection), name)
        grant(driver(connection), name)
    return password


def _make_role(connection: psycopg.Connection, name: str) -> str:
    found = connection.execute(
        "SELECT shobj_description(oid, 'pg_authid') FROM pg_roles WHERE rolname = %s", [name]
    ).fetchone()
    if found and found[0] != MARK:
        raise UsageError(f"the role {name} exists and is no analyst; choose another name")
    password = secrets.token_urlsafe(24)
    verifier = connection.pgconn.encrypt_password(password.encode(), name.encode(), b"scram-sha-256")
    statements = [
        ("ALTER" if found else "CREATE") + " ROLE {role} LOGIN PASSWORD {verifier}",
        "COMMENT ON ROLE {role} IS {mark}",
        "ALTER ROLE {role} IN DATABASE {database} SET search_path = ssg, public",
        "GRANT CONNECT ON DATABASE {database} TO {role}",
    ]
    if connection.execute(HAS_OTHER_OWNERS).fetchone() == (False,):  # else another program may need them
        statements.append(CLOSE_TEMPORARY_TABLES)
        if connection.info.parameter_status("is_superuser") == "on":
            statements.append(CLOSE_LARGE_OBJECTS)
    role, database = sql.Identifier(name), sql.Identifier(connection.info.dbname)
    try:
        connection.execute(
            sql.SQL(";".join(statements)).format(
                role=role, database=database, verifier=verifier.decode(), mark=MARK
            )
        )
    except psycopg.errors.InsufficientPrivilege:
        user = connection.info.user
        raise SsgdbError(
            f"{user} may not make or change the role {name}; have an administrator give {user} CREATEROLE"
        ) from None
    return password


def grant(connection: psycopg.Connection, name: str) -> None:
    connection.execute(sql.SQL(GRANTS).format(role=sql.Identifier(name)))


def analysts(connection: psycopg.Connection) -> list[str]:
    """The analysts of this database; roles themselves belong to the whole server."""
    rows = connection.execute(
        """
        SELECT rolname FROM pg_roles, pg_namespace
        WHERE nspname = 'ssg' AND shobj_description(pg_roles.oid, 'pg_authid') = %s
          AND has_schema_privilege(pg_roles.oid, pg_namespace.oid, 'USAGE')
        """,
        [MARK],
    )
    return [name for (name,) in rows]
