"""The hook that a plugin implements, in a module named by an entry point of the group `ssgdb`."""

from collections.abc import Iterable

import pluggy

from ssgdb.api.steps import Step

GROUP = "ssgdb"
hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)


@hookspec
def ssgdb_steps() -> Iterable[Step]:
    """Return the plugin's steps. Every command calls this, so import heavy libraries inside the steps."""
    raise NotImplementedError
