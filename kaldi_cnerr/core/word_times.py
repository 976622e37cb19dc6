# cython: boundscheck=False
"""The times of a transcript's words."""

from typing import Any

import cython
import numpy as np

from kaldi_cnerr.core.columns import Floats
from kaldi_cnerr.core.networks import ConfusionNetworks

IntView: Any = cython.typedef(cython.int[::1])
FloatView: Any = cython.typedef(cython.double[::1])

ROUNDING = cython.declare(cython.double, 1e-6)


def word_times(networks: ConfusionNetworks) -> tuple[Floats, Floats]:
    """Each word's own times.

    A network's are averages, so two that overlap share their span in proportion, as in Kaldi.
    """
    if not networks.has_rivals:
        return networks.start[networks.word_entries], networks.end[networks.word_entries]
    offsets: IntView = networks.word_offsets
    start: FloatView = networks.start[networks.word_entries]
    end: FloatView = networks.end[networks.word_entries]
    with cython.nogil:
        for utterance in range(offsets.shape[0] - 1):
            for word in range(offsets[utterance], offsets[utterance + 1] - 1):
                if not end[word] > start[word + 1] + ROUNDING:
                    continue
                left, right = min(start[word], start[word + 1]), max(end[word], end[word + 1])
                if word > offsets[utterance]:
                    left = max(left, end[word - 1])
                own, other = end[word] - start[word], end[word + 1] - start[word + 1]
                middle = left + (right - left) * own / (own + other) if own > 0 else left
                start[word], end[word] = left, middle
                start[word + 1], end[word + 1] = middle, right
    return np.asarray(start), np.asarray(end)
