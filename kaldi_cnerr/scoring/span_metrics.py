"""Béchet and Favre's measures of error segments: their tables 3 and 5, and figure 2."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kaldi_cnerr.core.columns import Flags, Floats, Ints, runs
from kaldi_cnerr.scoring.metrics import Tally, ratio

CURVE_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    false_alarms: float
    misses: float
    collapsed_wer: float
    """With each run of flagged words as one token, which is always wrong."""


@dataclass(frozen=True)
class SpanMetrics:
    error_length: float
    """The mean number of words in a run of wrong ones."""
    fertility: float
    """Wrong words written for each reference word that was replaced."""
    oracle_wer: float
    """With the truly wrong runs collapsed."""
    curve: list[OperatingPoint]


def span_metrics(
    confidence: Floats,
    is_wrong: Flags,
    offsets: Ints,
    substituted: int,
    threshold: float,
    collapsed_wer: Callable[[Flags], float],
) -> SpanMetrics:
    tally, curve = Tally.of(confidence, is_wrong), []
    if not np.isnan(confidence).any():
        own = [] if np.isnan(threshold) else [threshold]
        for level in sorted({*CURVE_THRESHOLDS, *own}):
            right, wrong = tally.flagged(level)
            false_alarms, misses = ratio(right, right + wrong), 1 - ratio(wrong, is_wrong.sum())
            wer = collapsed_wer(confidence < level)
            curve.append(OperatingPoint(level, false_alarms, misses, wer))
    length = ratio(is_wrong.sum(), len(runs(is_wrong, offsets)[0]))
    return SpanMetrics(length, ratio(is_wrong.sum(), substituted), collapsed_wer(is_wrong), curve)
