"""Tests and doctests alike draw without a screen, and leave no figure open."""

import os
import sys

import pytest

os.environ["MPLBACKEND"] = "Agg"
os.environ["HOMOTOPY_BACKGROUND_COMPILE"] = "0"  # so that what is meant to run compiled does

# Once these modules are loaded, even tiny problems run compiled. Looking in them for doctests would
# load them before the first test.
collect_ignore = ["homotopy/compiled/interim.py", "homotopy/compiled/native.py"]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
