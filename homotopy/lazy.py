"""Attributes that are computed on first use."""

from functools import cached_property
from typing import Any, TypeVar

Value = TypeVar("Value")


class lazy(cached_property[Value]):
    """A `cached_property` without the lock that, before Python 3.12, all instances share.

    Under that lock, threads with separate problems would form their Gram matrices one at a time.
    """

    def __get__(self, instance: Any, owner: Any = None) -> Value:  # type: ignore[override]
        if instance is None:
            return self  # type: ignore[return-value]
        value = self.func(instance)
        object.__setattr__(instance, self.attrname, value)  # type: ignore[arg-type]
        return value
