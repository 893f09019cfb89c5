"""Long arrays of numbers in PostgreSQL's binary form, which spares a Python object for each."""

import struct

import numpy as np

# Dimensions, whether any element is null, the elements' type, the length, and the first index.
_HEADER = struct.Struct(">iiIii")
_OIDS = {"i4": 23, "f4": 700}


def from_binary(sent: bytes | None, dtype: str) -> np.ndarray:
    """What `array_send` gives for an array of one dimension, without nulls."""
    return np.frombuffer((sent or b"")[_HEADER.size :], _element(dtype))["value"].astype(dtype)


def to_binary(values: np.ndarray, dtype: str) -> bytes:
    """A field of a binary COPY, for a column of int4[] or float4[]."""
    elements = np.empty(len(values), _element(dtype))
    elements["size"], elements["value"] = np.dtype(dtype).itemsize, values
    return _HEADER.pack(1, 0, _OIDS[dtype], len(values), 1) + elements.tobytes()


def _element(dtype: str) -> np.dtype:
    return np.dtype([("size", ">i4"), ("value", f">{dtype}")])
