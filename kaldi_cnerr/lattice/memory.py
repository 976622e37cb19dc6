"""Bring what a kernel gathered in a C++ vector back to NumPy."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from kaldi_cnerr.core.columns import Column


def structs_at(address: int, count: int, layout: "np.dtype[Any]", owner: object) -> Column:
    """A view, with no copy. It keeps `owner` alive, whose vector must change no more."""
    if not count:
        return np.empty(0, layout)
    interface = {
        "version": 3,
        "data": (address, False),
        "shape": (count * layout.itemsize,),
        "typestr": "|u1",
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner)).view(layout)
