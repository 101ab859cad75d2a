import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of third-party test data."""
    if not os.environ.get("SSGDB_TEST_DATA"):
        pytest.skip("set SSGDB_TEST_DATA to the folder of test data")
    return Path(os.environ["SSGDB_TEST_DATA"]).resolve()
