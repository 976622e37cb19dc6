# cython: boundscheck=False
"""Bring what a kernel gathered in a C++ vector back to NumPy."""

from typing import Any

import cython
import numpy as np
from cython.cimports.cpython.buffer import PyBUF_READ
from cython.cimports.cpython.memoryview import PyMemoryView_FromMemory

from kaldi_cnerr.core.columns import Column


def columns_at(address: cython.size_t, count: int, layout: Any) -> dict[str, Column]:
    """A copy of each field of some structs, whose layout is a NumPy dtype."""
    size: cython.Py_ssize_t = count * layout.itemsize
    memory = (
        PyMemoryView_FromMemory(cython.cast(cython.p_char, address), size, PyBUF_READ)
        if size
        else b""
    )
    structs = np.frombuffer(memory, layout)
    return {name: structs[name].copy() for name in layout.names}
