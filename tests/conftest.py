import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_folder():
    if "HOMOTOPY_DATA" not in os.environ:
        pytest.skip("HOMOTOPY_DATA does not name a folder of real data")
    return Path(os.environ["HOMOTOPY_DATA"])


@pytest.fixture(scope="session")
def load(data_folder):
    """Return a function from a data set's name to its arrays."""
    return lambda name: dict(np.load(data_folder / f"{name}.npz"))
