"""A progress bar for long work, in a terminal or a notebook."""

import sys
import time
from typing import Any

lazy from tqdm import tqdm

_QUIET_SECONDS = 1.0


class Progress:
    """Appears only after a second, and only where someone is watching. Use it in a `with`."""

    def __init__(self, enabled: bool, unit: str, total: int | None = None) -> None:
        self._enabled, self._unit, self._total = enabled, unit, total
        self._began = time.monotonic()
        self._bar: Any = None

    def show(self, done: int, note: str = "") -> None:
        if self._bar is None:
            if (
                not self._enabled
                or time.monotonic() - self._began < _QUIET_SECONDS
                or not _watched()
            ):
                return
            self._bar = tqdm(total=self._total, initial=done, unit=f" {self._unit}", leave=False)
        self._bar.set_postfix_str(note, refresh=False)
        self._bar.update(done - self._bar.n)

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *error: object) -> None:
        if self._bar is not None:
            self._bar.close()


def _watched() -> bool:
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
