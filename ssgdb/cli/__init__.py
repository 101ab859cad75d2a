"""The command line: parse, call `Collection`, render. Nothing heavy is imported until a command runs."""

import gc
import os
import sys

_GLOBAL_OPTIONS = {"--home": "SSGDB_HOME", "--db": "SSGDB_DATABASE_URL"}


def _without_global_options(arguments: list[str]) -> list[str]:
    """Move --home and --db, wherever they stand, into the environment."""
    rest, given = [], iter(arguments)
    for argument in given:
        option, equals, value = argument.partition("=")
        if argument == "--":
            rest += [argument, *given]
        elif option in _GLOBAL_OPTIONS:
            if not (value := value if equals else next(given, "")):
                print(f"error: {option} needs a value", file=sys.stderr)
                sys.exit(2)
            os.environ[_GLOBAL_OPTIONS[option]] = value
        else:
            rest.append(argument)
    return rest


def main() -> None:
    url = os.environ.get("SSGDB_DATABASE_URL")
    arguments = _without_global_options(sys.argv[1:])
    if os.environ.get("SSGDB_DATABASE_URL") != url:
        # The URL may hold a password, which every user could read in the process list: start over without it.
        os.execv(sys.executable, [sys.executable, "-P", "-m", "ssgdb", *arguments])
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")  # ssgdb spreads its work over threads itself.
    from ssgdb.cli.app import run

    code = run(arguments)
    gc.freeze()  # Spares a search for garbage on the way out.
    sys.exit(code)
