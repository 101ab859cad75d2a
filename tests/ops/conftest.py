import os

import pytest

from tests.ops.external import VARIABLE, external_server
from tests.ops.rig import Rig


@pytest.fixture(scope="session")
def external():
    if not os.environ.get(VARIABLE):
        pytest.skip(f"{VARIABLE} does not name the programs of a Postgres with pgvector")
    with external_server(os.environ[VARIABLE]) as server:
        yield server


@pytest.fixture(scope="session")
def rig(tmp_path_factory):
    return Rig(tmp_path_factory.mktemp("rig"))


@pytest.fixture
def filled(rig, collection):
    """The rig's videos, indexed, in a collection of this test's own."""
    collection.admin.restore(rig.backup)
    return collection


@pytest.fixture
def site(rig, collection):
    """Runs commands, each a process of its own, on the `collection` fixture."""
    with rig.site(collection.database.url) as site:
        yield site
