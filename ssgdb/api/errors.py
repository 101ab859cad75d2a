"""Errors meant for people: each names the thing, the cause and the next step, and prints no traceback."""


class SsgdbError(Exception):
    """Something failed for a reason that the message explains."""


class UsageError(SsgdbError):
    """The request itself is wrong: an unknown name, a bad parameter, options that exclude each other."""


class InputError(SsgdbError):
    """A file can't be read as what it was given for, or is past a stated limit."""


class ModelError(SsgdbError):
    """A model can't be downloaded, found or converted."""


class PluginError(SsgdbError):
    """A plugin broke its contract."""


def cause(error: BaseException) -> str:
    """One line that says what went wrong."""
    message = " ".join(str(error).split())
    return message if isinstance(error, SsgdbError) else f"{type(error).__name__}: {message}"
