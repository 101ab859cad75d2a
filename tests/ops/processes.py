"""Watching the processes that a test started."""

import time
from contextlib import suppress

import psutil


def wait_for(condition, seconds=60):
    """The condition's first true value. The limit only turns a hang into a failure."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.05)
    return value


def working_in(folder):
    """The live processes whose working folder is in this one, which is how a test knows its own."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if f"{process.cwd().removesuffix(' (deleted)')}/".startswith(f"{folder}/"):
                found.append(process)
    return found
