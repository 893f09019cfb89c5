"""How lsmdb compiles its loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use and cache on disk. Kernels release the GIL, so threads run in parallel.

    In a read-only install numba keeps the cache in the user's cache folder.
    """
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
