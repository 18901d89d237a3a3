"""Code that needs a process of its own, since numba reads its switches only once."""

import os
import subprocess
import sys
from pathlib import Path


def run(code, **variables):
    """Run code with these environment variables, and fail with its errors if it does."""
    finished = subprocess.run(
        [sys.executable, "-c", code],
        capture_output=True,
        text=True,
        env=os.environ | variables,
        cwd=Path(__file__).parents[2],
    )
    assert finished.returncode == 0, finished.stderr
    return finished
