"""How well confidences tell right words from wrong ones. A figure that is undefined is NaN."""

import math

import numpy as np

from kaldi_cnerr.columns import Flags, Floats

_CLIP = 1e-7
"""As sclite clips."""


def cross_entropy(confidence: Floats, is_wrong: Flags) -> float:
    """In nats, over all the words."""
    return -np.log(np.where(is_wrong, 1 - confidence, confidence).clip(_CLIP, 1 - _CLIP)).sum()


def nce(confidence: Floats, is_wrong: Flags) -> float:
    """Normalised cross entropy: 0 for a constant at the true error rate, 1 for an oracle."""
    if is_wrong.all() or not is_wrong.any():
        return math.nan
    constant = np.full(len(is_wrong), 1 - is_wrong.mean())
    return float(1 - cross_entropy(confidence, is_wrong) / cross_entropy(constant, is_wrong))


def cer(confidence: Floats, is_wrong: Flags, threshold: float = 0.5) -> float:
    """Classification error rate, in percent."""
    return float(100 * ((confidence < threshold) != is_wrong).mean()) if len(is_wrong) else math.nan


def average_precision(confidence: Floats, is_wrong: Flags) -> float:
    """At finding the wrong words, with tied confidences taken together."""
    if not is_wrong.any():
        return math.nan
    _, level = np.unique(confidence, return_inverse=True)
    wrong, flagged = np.bincount(level, is_wrong), np.bincount(level)
    return float((wrong * wrong.cumsum() / flagged.cumsum()).sum() / wrong.sum())
