"""Read arrays, lists, DataFrames and sparse matrices, and say where and why one is unusable."""

import sys
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.problem.entries import (
    COMPLEX,
    INFINITE,
    MISSING,
    TEXT,
    flaw_as_float,
    flaw_of_type,
    is_exact_number,
    list_bad_columns,
)

_LONG = 2.0**53  # integers from here on may not be floats


@dataclass(eq=False)
class Table:
    """A real vector or matrix, as given, with its labels. NaN and inf are not yet ruled out."""

    name: str
    values: Any  # a numeric array, an object array of real numbers, or canonical CSR or CSC
    index: Any = None  # pandas' row labels
    columns: Any = None
    source: Any = None  # pandas data of mixed types, which `values` has as float64

    @property
    def sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    @property
    def has_exact_numbers(self) -> bool:
        return self.values.dtype == object and any(map(is_exact_number, self.values.flat))

    def place(self, position: tuple[Any, ...]) -> str:
        """Describe a position, with its labels."""
        parts = []
        axes = zip(("row", "column"), position, (self.index, self.columns), strict=False)
        for word, at, labels in axes:
            label = int(at) if labels is None else next(iter(labels[at : at + 1]))
            parts.append(f"{word} {at}" if str(label) == str(at) else f"{word} {at} ({label!r})")
        return ", ".join(parts)

    def refuse(self, position: tuple[Any, ...], what: str, remedy: str) -> str:
        framed = self.columns is not None and self.values.ndim == 2
        others = list_bad_columns(self.values, self.columns, {}) if framed else ""
        return f"{self.name} has {what} at {self.place(position)}. {remedy}{others}"

    def require_finite(self) -> None:
        if self.sparse:
            entries = self.values.tocoo()
            bad = ~np.isfinite(entries.data)
            positions, found = np.column_stack([entries.row, entries.col])[bad], entries.data[bad]
        else:
            values = self.values.astype(float)
            positions, found = np.argwhere(~np.isfinite(values)), values[~np.isfinite(values)]
        if len(found):
            flaw, shown = (MISSING, "NaN") if np.isnan(found[0]) else (INFINITE, found[0])
            what = f"{flaw.what} ({shown})"
            raise ValueError(self.refuse(tuple(positions[0]), what, flaw.remedy))

    def floats(self) -> Array:
        """Return a finite float64 copy of dense values."""
        self.require_float_values()
        values: Array = self.values.astype(float)
        if not np.isfinite(values).all():
            self.require_finite()
        return values

    def require_float_values(self) -> None:
        """Refuse the sympy expressions that no float stands for."""
        if self.values.dtype == object:
            for position, value in np.ndenumerate(self.values):
                if flaw := flaw_as_float(value):
                    raise flaw.error(self.refuse(position, f"{flaw.what} ({value})", flaw.remedy))

    def aligned(self, labels: Any, owner: str) -> Table:
        """Put rows that stand for variables in the order of their names, if they have any."""
        if self.index is None or self.index.equals(labels):
            return self
        order = match_labels(self.index, labels, f"index of {self.name}", owner)
        source = None if self.source is None else self.source.iloc[order]
        return replace(self, values=self.values[order], index=labels, source=source)

    def as_given(self) -> Table:
        """Undo the cast to float64, which changes long integers and the decimals of float32."""
        if self.source is None:
            return self
        self.require_finite()
        frame = self.source.to_frame() if self.source.ndim == 1 else self.source
        columns = [list(column.array) for _, column in frame.items()]
        values = np.array(columns, object).T.reshape(self.values.shape)
        return replace(self, values=values, source=None)


def match_labels(given: Any, wanted: Any, whose: str, owner: str) -> list[int]:
    """Return where each wanted label stands among the given ones, which must be the same set."""
    places = {label: place for place, label in enumerate(given)}
    stray = [label for label in wanted if label not in places]
    stray = stray or list(places.keys() - set(wanted))
    if stray:
        cause = f"only one of them has the label {stray[0]!r}"
    elif not len(places) == len(given) == len(wanted):
        cause = "labels repeat, so they cannot be matched"
    else:
        return [places[label] for label in wanted]
    raise ValueError(
        f"The {whose} and {owner} differ: {cause}. "
        "Align them, or pass .to_numpy() to match by position."
    )


def read_table(data: Any, name: str) -> Table:
    """Read anything array-like, of any shape."""
    if type(data) is np.ndarray and data.dtype.kind in "fiub":
        return Table(name, data)
    pandas, sparse = sys.modules.get("pandas"), sys.modules.get("scipy.sparse")
    if pandas and isinstance(data, (pandas.DataFrame, pandas.Series)):
        table = _read_pandas(data, name, pandas)
    elif sparse and sparse.issparse(data):
        table = Table(name, _canonical(data, sparse))
    else:
        columns = getattr(data, "column_names", getattr(data, "columns", None))
        table = Table(name, _as_array(data, name), columns=columns)
    if table.values.dtype.kind not in "fiub" and table.values.ndim:
        _require_real(table)
    return table


def _canonical(matrix: Any, sparse: Any) -> Any:
    """Return the entries that `toarray` would give, sorted and each stored once.

    scipy puts any other matrix into that form in place, even to take its sum.
    """
    if matrix.ndim != 2:
        return matrix.toarray() if matrix.ndim == 1 else matrix
    shared = (sparse.csc_array if matrix.format == "csc" else sparse.csr_array)(matrix)
    if shared.has_canonical_format:
        return shared
    own = shared.copy()
    own.sum_duplicates()
    return own


def _read_pandas(data: Any, name: str, pandas: Any) -> Table:
    columns = data.columns if data.ndim == 2 else None if data.name is None else [data.name]
    dtypes = data.dtypes.tolist() if data.ndim == 2 else [data.dtype]
    kinds = set(dtypes)
    wrong = {k for k in kinds if isinstance(k, pandas.CategoricalDtype) or k.kind in "mM"}
    if wrong:
        _refuse_types(data, name, {j: f"{k} data" for j, k in enumerate(dtypes) if k in wrong})
    sparse = [isinstance(kind, pandas.SparseDtype) and kind.fill_value == 0 for kind in kinds]
    if data.ndim == 2 and kinds and all(sparse):
        values = data.astype(pandas.SparseDtype(float, 0)).sparse.to_coo().tocsc()
    elif not all(kind.kind in "fiub" for kind in kinds):
        values = data.to_numpy(object)
    elif len(kinds) == 1 and isinstance(dtypes[0], np.dtype):
        values = data.to_numpy()
    else:
        return Table(name, data.to_numpy(float, na_value=np.nan), data.index, columns, data)
    return Table(name, values, data.index, columns)


def _refuse_types(data: Any, name: str, wrong_types: dict[int, str]) -> NoReturn:
    first, where, others = min(wrong_types), "", ""
    if data.ndim == 2:
        where = f" in column {list(data.columns)[first]!r}"
        others = list_bad_columns(data.to_numpy(object), data.columns, wrong_types)
    raise TypeError(
        f"{name} has {wrong_types[first]}{where}. Convert it to numbers, for categories with "
        f"pandas.get_dummies.{others}"
    )


def _as_array(data: Any, name: str) -> Array:
    masked = sys.modules.get("numpy.ma")
    rows = data if isinstance(data, (list, tuple)) else [data]
    if masked and any(isinstance(row, masked.MaskedArray) for row in rows):
        data = masked.array(data)
        for position in np.argwhere(masked.getmaskarray(data))[:1]:
            table = Table(name, data)
            raise ValueError(table.refuse(tuple(position), "a masked value", MISSING.remedy))
    try:
        values = np.asarray(data.tolist() if getattr(data, "is_Matrix", False) else data)
    except ValueError:
        _refuse_ragged(data, name)
    if values.dtype.names:
        raise TypeError(f"{name} is a structured array. Pass pandas.DataFrame({name}) instead.")
    # In a list, numpy makes text of numbers beside a word, and floats of long integers.
    rounded = rows is data and values.dtype.kind == "f" and (abs(values) >= _LONG).any()
    return np.asarray(data, object) if rounded or values.dtype.kind in "US" else values


def _refuse_ragged(rows: Any, name: str) -> NoReturn:
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in rows]
    odd = next((i for i, length in enumerate(lengths) if length != lengths[0]), None)
    detail = (
        "" if odd is None else f": row {odd} has {lengths[odd]} entries, row 0 has {lengths[0]}"
    )
    raise ValueError(f"{name} is ragged{detail}. Give every row the same number of plain numbers.")


def _require_real(table: Table) -> None:
    kind = table.values.dtype.kind
    if kind == "c":
        imaginary = table.values.imag.nonzero()
        position = tuple(axis[0] if len(axis) else 0 for axis in imaginary)
        raise TypeError(table.refuse(position, COMPLEX.what, COMPLEX.remedy))
    if kind != "O":
        raise TypeError(f"{table.name} has {table.values.dtype} data. Convert it to numbers.")
    for position, value in np.ndenumerate(table.values):
        if flaw := flaw_of_type(value):
            shown = {MISSING: f" ({value})", TEXT: f" ({str(value)[:40]!r})"}.get(flaw, "")
            raise flaw.error(table.refuse(position, flaw.what + shown, flaw.remedy))


def read_matrix(data: Any, name: str, allow_no_rows: bool = False) -> Table:
    """Read a matrix that is not empty. A vector is one column."""
    table = read_table(data, name)
    if table.values.ndim == 1:
        table = replace(table, values=table.values.reshape(table.values.shape[0], 1))
    if table.values.ndim != 2:
        found = f"shape {table.values.shape}" if table.values.ndim else f"a {type(data).__name__}"
        raise ValueError(f"{name} must be a matrix with a row for each observation, not {found}.")
    if 0 in table.values.shape[allow_no_rows:]:
        raise ValueError(
            f"{name} is empty, with shape {table.values.shape}. Give it rows and columns."
        )
    return table


def read_vector(data: Any, name: str) -> Table:
    """Read a vector, or a matrix of one column or one row."""
    table = read_table(data, name)
    values = table.values
    if values.ndim == 2 and 1 in values.shape:
        index = table.index if values.shape[1] == 1 or table.index is None else table.columns
        return Table(
            name,
            (values.toarray() if table.sparse else values).reshape(-1),
            index,
            source=table.source,
        )
    if values.ndim != 1:
        found = f"shape {values.shape}" if values.ndim else f"a {type(data).__name__}"
        hint = (
            " For several responses use compute_paths." if name == "y" and values.ndim == 2 else ""
        )
        raise ValueError(f"{name} must be a vector, not {found}.{hint}")
    return Table(name, values, table.index, source=table.source)


def read_rows(
    X: Any, y: Any, sample_weight: Any, several: bool = False, allow_no_rows: bool = False
) -> tuple[Table, Table | None, Table | None]:
    """Read X with no response, one, or if `several` a matrix of them, and with any weights."""
    matrix, responses, weights = read_matrix(X, "X", allow_no_rows), None, None
    if y is not None:
        responses = beside(read_matrix(y, "Y") if several else read_vector(y, "y"), matrix)
    if sample_weight is not None:
        labelled = matrix if matrix.index is not None or responses is None else responses
        weights = beside(read_vector(sample_weight, "sample_weight"), labelled)
    return matrix, responses, weights


def require_nonnegative(table: Table, values: Array) -> None:
    for place in np.flatnonzero(values < 0)[:1]:
        what = f"a negative value ({table.values[place]})"
        raise ValueError(table.refuse((place,), what, "Use values of 0 or more."))


def beside(table: Table, other: Table) -> Table:
    """Return a table, after checking that it has the same rows as another."""
    require_same_length(table, other)
    require_same_labels({other.name: other.index, table.name: table.index})
    return table


def require_same_length(table: Table, other: Table) -> None:
    rows, expected = table.values.shape[0], other.values.shape[0]
    if rows != expected:
        raise ValueError(
            f"{other.name} has {expected} rows (shape {other.values.shape}) but {table.name} has "
            f"{rows}. They must have the same number, in the same order."
        )


def row_labels(data: Any) -> Any:
    """Return the index of pandas data, and None for anything else."""
    return data.index if hasattr(data, "iloc") else None


def require_same_labels(indexes: dict[str, Any]) -> None:
    """Refuse arguments whose row labels differ: either labels or positions could be meant."""
    labelled = [(name, index) for name, index in indexes.items() if index is not None]
    for name, index in labelled[1:]:
        owner, expected = labelled[0]
        if not (index.equals(expected) or index.tolist() == expected.tolist()):
            raise ValueError(
                f"The index of {name} and that of {owner} differ, in their labels or their order, "
                "so it is unclear which rows belong together. To pair them by position, pass "
                f"{name}.to_numpy(). To pair them by label, pass {name}.loc[{owner}.index]."
            )
