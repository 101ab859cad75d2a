"""The fault cases of the test suite at length: many kills, and each other case at several seeded points."""

import argparse
import os
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest

from tests.ops import faults
from tests.ops.external import VARIABLE, external_server
from tests.ops.rig import Rig


def _outcome(case: Callable[[], float | None]) -> str:
    try:
        seconds = case()
    except pytest.skip.Exception as reason:
        return f"skipped: {reason}"
    except Exception:
        traceback.print_exc()
        return "FAILED"
    return "clean" if seconds is None else f"clean; stopped in {seconds:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=3, help="of each other case")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        rig = Rig(Path(folder), videos=5, seed=options.seed)
        cases: dict[str, Callable[[Rig], float | None]] = {
            "Ctrl-C": faults.interrupted,
            "Postgres killed in a write": faults.postgres_killed,
            "full disk": faults.disk_full,
            "caches deleted and truncated": partial(faults.caches_damaged, rounds=20),
            "caches left stale": faults.caches_stale,
            "two ingests, with searches": faults.two_ingests_and_searches,
            "removal during a build, with searches": faults.removal_during_build,
            "plugins that raise, crash and hang": faults.plugins_fail,
        }
        if programs := os.environ.get(VARIABLE):
            server = stack.enter_context(external_server(programs))
            cases["workers killed and frozen"] = partial(faults.workers_killed_and_frozen, external=server)
        else:
            print(f"workers killed and frozen: skipped: set {VARIABLE}")
        runs: list[tuple[str, int, Callable[[Rig], float | None]]] = [
            (
                f"{options.kills} kills of ingest",
                options.seed,
                partial(faults.ingest_killed, kills=options.kills),
            ),
            *(
                (name, options.seed + turn, case)
                for name, case in cases.items()
                for turn in range(options.rounds)
            ),
        ]
        outcomes = []
        for name, seed, case in runs:
            rig.seed = seed
            outcomes.append(_outcome(partial(case, rig)))
            print(f"{name} (seed {seed}): {outcomes[-1]}", flush=True)
    sys.exit("FAILED" in outcomes)


if __name__ == "__main__":
    main()
