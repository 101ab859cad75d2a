"""Builders that go wrong on the video with five shots, while FAULTS names them. Installed by PYTHONPATH."""

import ctypes
import os
import signal

from ssgdb import api


def raises():
    raise ValueError("no luck")


def crashes():
    ctypes.string_at(0)


def hangs():
    ctypes.PyDLL(None).sleep(3600)  # holding the GIL


def kills():
    os.kill(os.getppid(), signal.SIGKILL)
    signal.pause()


def builder(fault):
    def build(shots):
        if len(shots) == 5 and fault.__name__ in os.environ.get("FAULTS", ""):
            fault()
        return api.Edges([0], [1], [0.5])

    return api.Builder(fault.__name__, build, version=os.environ.get("FAULTY_VERSION", "1"))


@api.hookimpl
def ssgdb_steps():
    return [builder(fault) for fault in (raises, crashes, hangs, kills)]
