"""Names of variables, and the ways in which users refer to them."""

import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.problem.containers import Table, match_labels, read_vector, row_labels


@dataclass(eq=False)
class Labels:
    count: int
    given: Any = None  # the `names` option
    columns: Any = None  # a DataFrame's own labels

    @staticmethod
    def read(names: Any, table: Table) -> Labels:
        count = table.values.shape[1]
        if names is not None:
            if isinstance(names, (str, bytes, set, frozenset)) or not isinstance(names, Iterable):
                raise TypeError(f"names must be a list with a name for each column, not {names!r}.")
            names = tuple(names)
            if len(names) != count:
                raise ValueError(
                    f"names has {len(names)} entries but {table.name} has {count} columns. "
                    "Give one name for each column."
                )
        columns = tuple(table.columns) if isinstance(table.columns, list) else table.columns
        return Labels(count, names, columns)

    @cached_property
    def _labels(self) -> list[Any] | None:
        labels = self.columns if self.given is None else self.given
        return None if labels is None else list(labels)

    @cached_property
    def names(self) -> tuple[str, ...]:
        if self._labels is None:
            return tuple([f"x{j}" for j in range(1, self.count + 1)])
        return tuple(map(str, self._labels))

    def names_of(self, variables: Iterable[int]) -> tuple[str, ...]:
        labels = self._labels
        return tuple([f"x{j + 1}" if labels is None else str(labels[j]) for j in variables])

    @cached_property
    def _places(self) -> dict[str, int | None]:
        places: dict[str, int | None] = {}
        for j, name in enumerate(self.names):
            places[name] = None if name in places else j
        return places

    @cached_property
    def _integers_are_ambiguous(self) -> bool:
        labels = enumerate(self._labels or ())
        return any(isinstance(label, numbers.Integral) and label != j for j, label in labels)

    def index(self, key: Any) -> int:
        """Return the position of a variable given by position or by name."""
        if isinstance(key, numbers.Integral) and not isinstance(key, bool):
            if self._integers_are_ambiguous:
                raise ValueError(
                    f"{key} is ambiguous, since the columns are labelled with other integers than "
                    f"their positions. Give the name as text, such as {self.names[0]!r}."
                )
            if not 0 <= int(key) < self.count:
                raise ValueError(
                    f"There is no variable {key}: indices run from 0 to {self.count - 1}."
                )
            return int(key)
        if str(key) not in self._places:
            shown = ", ".join(map(repr, self.names[:5])) + (", ..." if self.count > 5 else "")
            raise ValueError(f"There is no variable named {key!r}. The names are {shown}.")
        place = self._places[str(key)]
        if place is None:
            raise ValueError(f"Several variables are named {key!r}. Give an index instead.")
        return place

    def indices(self, keys: Any) -> tuple[int, ...]:
        """Return the sorted positions of a set of variables, of one, or of a boolean mask."""
        keys = list(keys) if isinstance(keys, Iterable) and not isinstance(keys, str) else [keys]
        if len(keys) == self.count and all(isinstance(key, (bool, np.bool_)) for key in keys):
            return tuple(j for j, chosen in enumerate(keys) if chosen)
        return tuple(sorted({self.index(key) for key in keys}))

    def per_variable(self, data: Any, name: str, default: int) -> Table:
        """Read one number for each variable: a sequence, or a mapping or Series by name."""
        keys: list[Any] | None
        if isinstance(data, Mapping):
            keys, table = list(data), read_vector(np.array(list(data.values()), object), name)
        else:
            table = read_vector(data, name)
            keys = None if table.index is None else list(table.index)
            if keys == list(range(self.count)) and not self._integers_are_ambiguous:
                keys = None
        if keys is not None and keys != self._labels:
            values = np.full(self.count, default, object)
            by_label = self._integers_are_ambiguous and not isinstance(data, Mapping)
            values[[self.index(str(key) if by_label else key) for key in keys]] = table.values
            return Table(name, values)
        if len(table.values) != self.count:
            raise ValueError(
                f"{name} has {len(table.values)} entries but there are {self.count} variables. "
                "Give one for each, or a mapping by name."
            )
        return Table(name, table.values)

    def flags(self, data: Any, name: str) -> Array:
        """Read one flag for all variables, a flag for each, or those whose flags are set."""
        if isinstance(data, (bool, np.bool_)):
            return np.full(self.count, data)
        if not isinstance(data, Iterable):
            raise TypeError(f"{name} must be True or False, flags or names, not {data!r}.")
        keys = [data] if isinstance(data, str) else list(data)
        values = list(data.values()) if isinstance(data, Mapping) else keys
        if values and all(value in (0, 1) for value in values):
            is_plain = all(isinstance(value, (bool, np.bool_)) for value in values)
            is_labelled = isinstance(data, Mapping) or row_labels(data) is not None
            if is_plain or is_labelled or len(set(values)) < len(values):
                return np.asarray(self.per_variable(data, name, 0).values, bool)
            if len(values) == self.count:
                raise ValueError(
                    f"{name}={keys} could be flags or positions. Use True and False, or names."
                )
        return np.isin(np.arange(self.count), self.indices(keys))

    def signs(self, signs: Any) -> Array:
        """Read a sign pattern, or a coefficient vector that has it, as -1, 0 and 1."""
        table = self.per_variable(signs, "signs", 0)
        values = table.values if table.has_exact_numbers else table.floats()
        return np.array([1 if v > 0 else -1 if v < 0 else 0 for v in values.tolist()], np.int8)

    def order_in(self, table: Table) -> list[int] | None:
        """Return where each variable stands among the columns of new data, if that is by label."""
        known = self.columns if self.columns is not None else self.given
        if table.columns is None or known is None or list(table.columns) == list(known):
            return None
        names = list(map(str, table.columns))
        if self.given is not None and set(names) == set(self.names):
            known = self.given
        return match_labels(
            names, list(map(str, known)), f"columns of {table.name}", "those of the path"
        )
