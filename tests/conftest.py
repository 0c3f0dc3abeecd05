import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    if "ARGSCORE_DATA" not in os.environ:
        pytest.skip("set ARGSCORE_DATA to the folder that holds the real data sets")
    return Path(os.environ["ARGSCORE_DATA"])
