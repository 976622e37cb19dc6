"""How long each phone usually lasts, and how far a word's phones stray from that."""

from functools import cached_property

import numpy as np

from kaldi_cnerr.core.columns import Column, find_sorted
from kaldi_cnerr.core.records import record
from kaldi_cnerr.features.table import Table

SOURCE = "phones.timings"
DERIVED = ("phones.most_hurried", "phones.most_drawn_out", "phones.mean_stretch")
_PRIOR_PHONES = 3
"""A rare phone's figures are pulled toward those of all phones, as by this many more of it."""


@record
class PhoneDurations:
    """Of log durations. The last mean and spread are those of all phones, for unseen ones."""

    codes: list[int]
    mean: list[float]
    spread: list[float]

    @cached_property
    def _columns(self) -> tuple[Column, Column, Column]:
        return np.array(self.codes, np.float32), np.array(self.mean), np.array(self.spread)

    def derive(self, timings: Column) -> Table:
        known, means, spreads = self._columns
        is_spoken = timings[..., 0] > 0
        codes, durations = timings[is_spoken].T
        phone = find_sorted(known, codes)
        stretch = np.zeros(is_spoken.shape[::-1])  # Phones by words, which reduces faster.
        stretch.T[is_spoken] = (durations - means[phone]) / spreads[phone]
        padded = np.where(is_spoken.T, stretch, stretch[0])
        mean = stretch.sum(axis=0) / np.maximum(is_spoken.sum(axis=1), 1)
        return dict(zip(DERIVED, (padded.min(axis=0), padded.max(axis=0), mean), strict=True))


def fit_durations(timings: Column) -> PhoneDurations:
    codes, durations = timings[timings[..., 0] > 0].T.astype(float)
    known, phone = np.unique(codes, return_inverse=True)
    weight = np.bincount(phone, minlength=len(known) + 1) + _PRIOR_PHONES

    def average(values: Column, prior: float) -> Column:
        return (np.bincount(phone, values, len(weight)) + _PRIOR_PHONES * prior) / weight

    mean = average(durations, durations.mean())
    variance = average((durations - mean[phone]) ** 2, durations.var() + 1e-6)
    return PhoneDurations(known.astype(int).tolist(), mean.tolist(), np.sqrt(variance).tolist())
