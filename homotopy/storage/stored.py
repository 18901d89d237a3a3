"""The base class that sends an estimator through the stored format."""

import inspect
from copy import deepcopy
from functools import cached_property
from typing import Any

from homotopy.storage.state import read_state, write_state


class Stored:
    """Pickles hold neither the data nor cached properties. Copies keep both."""

    def _is_cached(self, name: str) -> bool:
        return isinstance(getattr(type(self), name, None), cached_property)

    def _derived(self) -> list[str]:
        """List the attributes that have been worked out from the others."""
        return [*filter(self._is_cached, vars(self))]

    def __dir__(self) -> list[str]:
        # To show an estimator, scikit-learn reads all that is listed. Some of it takes gigabytes.
        names = object.__dir__(self)
        return [name for name in names if name in vars(self) or not self._is_cached(name)]

    def __getstate__(self) -> dict[str, Any]:
        derived = self._derived()
        return write_state({name: v for name, v in vars(self).items() if name not in derived})

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A parameter that is newer than the file takes its default.
        parameters = inspect.signature(type(self)).parameters.values()
        defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
        self.__dict__.update(defaults | read_state(state))

    def __copy__(self) -> Any:
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        memo[id(self)] = twin = object.__new__(type(self))
        twin.__dict__.update(deepcopy(vars(self), memo))
        return twin
