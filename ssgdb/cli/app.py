"""The `ssgdb` command: its subcommands, those that plugins add, and how errors end."""

import io
import os
import sys
from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from ssgdb.cli.session import Session, say

# Each module has a Typer `app`. A module of one command's name holds that command, or that group.
_MODULES = {
    "index": ("ingest", "build", "remove", "demo"),
    "search": ("search", "run", "propagate"),
    "serve": ("serve",),
    "browse": ("status", "videos", "shots", "neighbours", "sql"),
    "graph": ("graph",),
    "imports": ("import",),
    "export": ("export",),
    "evaluate": ("eval",),
    "plugin": ("plugin",),
    "worker": ("worker",),
    "db": ("db",),
}
_MODULE_OF = {command: module for module, commands in _MODULES.items() for command in commands}


@cache
def _added() -> dict[str, Any]:
    """The commands that plugins add, not yet loaded."""
    from importlib.metadata import entry_points

    return {
        point.name: point for point in entry_points(group="ssgdb.commands") if point.name not in _MODULE_OF
    }


def _command(application: typer.Typer, name: str) -> Any:
    holder = typer.Typer(rich_markup_mode=None, add_completion=False)
    holder.add_typer(application, name=name)
    group: Any = typer.main.get_group(holder).commands[name]
    return group.commands.get(name, group)


@cache
def _own(module: str) -> Any:
    return _command(import_module(f"ssgdb.cli.{module}").app, "_")


class _Commands(TyperGroup):
    """Loads a command's module only when it is asked for."""

    _listing = False

    def list_commands(self, ctx: Any) -> list[str]:
        self._listing = True
        return [*_MODULE_OF, *_added()]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name in _MODULE_OF:
            group = _own(_MODULE_OF[cmd_name])
            return group.commands.get(cmd_name, group)
        if (point := _added().get(cmd_name)) is None:
            return None
        if self._listing:
            return TyperCommand(cmd_name, help=f"From a plugin; see `ssgdb {cmd_name} --help`.")
        try:
            return _command(point.load(), cmd_name)
        except Exception as error:
            say(f"error: the plugin command {cmd_name} can't be loaded: {type(error).__name__}: {error}")
            raise typer.Exit(1) from None


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("ssgdb", version("ssgdb"))
        raise typer.Exit


@app.callback()
def _options(
    home: Annotated[
        str, typer.Option(metavar="DIR", help="The embedded database and caches. [SSGDB_HOME]")
    ] = "",
    db: Annotated[str, typer.Option(metavar="URL", help="An external Postgres. [SSGDB_DATABASE_URL]")] = "",
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Find things in video. Start with `ssgdb ingest FOLDER`, then `ssgdb search TEXT` or `ssgdb serve`."""


def run(arguments: list[str]) -> int:
    """Run a command line. The exit code is 0 when done, 1 when something failed, 2 for wrong usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
    session = Session()
    try:
        app(arguments, prog_name="ssgdb", obj=session)
    except SystemExit as ending:
        return int(ending.code or 0)
    except Exception as error:
        from ssgdb.api.errors import SsgdbError, UsageError

        if os.environ.get("SSGDB_DEBUG") or not isinstance(error, SsgdbError | OSError):
            raise
        where = (
            f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        )
        say(f"error: {where}")
        return 2 if isinstance(error, UsageError) else 1
    finally:
        session.close()
    return 0
