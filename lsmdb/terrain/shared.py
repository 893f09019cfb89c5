"""Intermediate results that several threads may ask for at once."""

from collections.abc import Callable
from functools import wraps
from threading import Lock
from typing import Any, TypeVar

T = TypeVar("T")


def shared(method: Callable[..., T]) -> Callable[..., T]:
    """Run a method once for each object and arguments. Later callers wait for its result."""

    @wraps(method)
    def once(self: Any, *arguments: Any) -> T:
        slots = vars(self).setdefault("_shared", {})
        lock, result = slots.setdefault((method.__name__, arguments), (Lock(), []))
        with lock:
            if not result:
                result.append(method(self, *arguments))
        return result[0]

    return once
