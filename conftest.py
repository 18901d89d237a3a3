"""Tests and doctests alike draw without a screen, and leave no figure open."""

import os
import sys

import pytest

os.environ["MPLBACKEND"] = "Agg"

# Once this module is loaded, even tiny problems run compiled. Looking in it for doctests would
# load it before the first test.
collect_ignore = ["homotopy/compiled/native.py"]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
