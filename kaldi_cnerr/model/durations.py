"""How long each phone usually lasts, and how far a word's phones stray from that."""

from functools import cached_property

import numpy as np

from kaldi_cnerr.core.columns import Column, Ints
from kaldi_cnerr.core.hashing import find_symbols, index_symbols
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
    def _columns(self) -> tuple[Column, Ints, Column, Column]:
        known = _as_hashes(np.array(self.codes))
        return known, index_symbols(known), np.array(self.mean), np.array(self.spread)

    def derive(self, timings: Column) -> Table:
        known, buckets, means, spreads = self._columns
        is_spoken = timings[..., 0] > 0
        spoken = np.flatnonzero(is_spoken)
        codes, durations = timings.reshape(-1, 2).take(spoken, axis=0).T
        phone = find_symbols(known, buckets, _as_hashes(codes))
        stretch = np.zeros(is_spoken.shape)
        stretch.put(spoken, (durations - means[phone]) / spreads[phone])
        stretch = stretch.T.copy()  # Phones by words, which reduces faster.
        padded = np.where(is_spoken.T, stretch, stretch[0])
        mean = stretch.sum(axis=0) / np.maximum(is_spoken.sum(axis=1), 1)
        return dict(zip(DERIVED, (padded.min(axis=0), padded.max(axis=0), mean), strict=True))


def _as_hashes(codes: Column) -> Column:
    """A code has 24 bits, which go where `find_symbols` looks first."""
    return codes.astype(np.uint64) << np.uint64(40)


def fit_durations(timings: Column) -> PhoneDurations:
    codes, durations = timings[timings[..., 0] > 0].T.astype(float)
    known, phone = np.unique(codes, return_inverse=True)
    weight = np.bincount(phone, minlength=len(known) + 1) + _PRIOR_PHONES

    def average(values: Column, prior: float) -> Column:
        return (np.bincount(phone, values, len(weight)) + _PRIOR_PHONES * prior) / weight

    mean = average(durations, durations.mean())
    variance = average((durations - mean[phone]) ** 2, durations.var() + 1e-6)
    return PhoneDurations(known.astype(int).tolist(), mean.tolist(), np.sqrt(variance).tolist())
