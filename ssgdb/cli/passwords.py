"""Keeping a password given with `--db` out of the process list, which every user of the machine can read."""

import os
import re
import sys

_HAS_PASSWORD = re.compile(r"://.*:.*@|password\s*=", re.DOTALL)


def hide_password() -> None:
    """If the URL has a password, start this program anew with it in the environment instead."""
    arguments, url = [], ""
    rest = iter(sys.argv[1:])
    for argument in rest:
        if argument == "--":
            arguments += [argument, *rest]
        elif argument == "--db":
            url = next(rest, "")
        elif argument.startswith("--db="):
            url = argument.removeprefix("--db=")
        else:
            arguments.append(argument)
    program = sys.orig_argv[: len(sys.orig_argv) - len(sys.argv) + 1]
    if _HAS_PASSWORD.search(url) and [*program, *sys.argv[1:]] == sys.orig_argv:
        environment = {**os.environ, "SSGDB_DATABASE_URL": url}
        os.execve(sys.executable, [sys.executable, *program[1:], *arguments], environment)
