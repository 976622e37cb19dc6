# cython: boundscheck=False
"""Real features as lines that may bend. One call does them all, since a batch may be tiny."""

from typing import Any

import cython
import numpy as np

from kaldi_cnerr.core.columns import Floats, Ints

Matrix: Any = cython.typedef(cython.const[cython.double][:, ::1])
FloatView: Any = cython.typedef(cython.const[cython.double][::1])
IntView: Any = cython.typedef(cython.const[cython.int][::1])
Result: Any = cython.typedef(cython.double[:, ::1])


def hinged(features: Floats, ranges: Floats, origins: Floats, offsets: Ints) -> Floats:
    """Attributes by words, from features by words.

    `ranges` has each feature's low, high and scale. `offsets` groups the attributes by feature.
    `origins` has the value at which each is 0: first the feature's centre, and then its knots.
    """
    feature: Matrix = features
    limits: Matrix = ranges
    origin: FloatView = origins
    bounds: IntView = offsets
    result: Result = np.empty((len(origins), features.shape[1]))
    with cython.nogil:
        for index in range(feature.shape[0]):
            low, high, scale = limits[index, 0], limits[index, 1], limits[index, 2]
            first = bounds[index]
            for row in range(first, bounds[index + 1]):
                # A hinge opens away from the centre, so it is mostly 0, and CRFsuite skips zeros.
                zero, floor, ceiling = origin[row], low, high
                if row > first and zero >= origin[first]:
                    floor = zero
                elif row > first:
                    ceiling = zero
                for word in range(feature.shape[1]):
                    value = min(max(feature[index, word], floor), ceiling)
                    result[row, word] = (value - zero) * scale
    return np.asarray(result)
