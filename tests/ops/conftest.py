import os

import pytest

from tests.ops.external import VARIABLE, external_server


@pytest.fixture(scope="session")
def external():
    if not os.environ.get(VARIABLE):
        pytest.skip(f"{VARIABLE} does not name the programs of a Postgres with pgvector")
    with external_server(os.environ[VARIABLE]) as server:
        yield server
