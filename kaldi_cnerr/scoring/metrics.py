"""How well confidences tell right words from wrong ones. A figure that is undefined is NaN."""

import math
from dataclasses import dataclass

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Floats

CALIBRATION_BINS = 10
_CLIP = 1e-7
"""As sclite clips."""


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def wer(counts: Column) -> float:
    """In percent, from the correct, substituted, deleted and inserted words."""
    return 100 * ratio(counts[1:].sum(), counts[:3].sum())


@dataclass(frozen=True)
class Tally:
    """How many words are right and wrong at each confidence. Tallies add up.

    A word is *flagged* if its confidence is below the threshold.
    """

    levels: Floats
    """Rising."""
    right: Column
    wrong: Column

    @staticmethod
    def of(confidence: Floats, is_wrong: Flags) -> "Tally":
        levels, level = np.unique(confidence, return_inverse=True)
        return Tally(levels, np.bincount(level, ~is_wrong), np.bincount(level, is_wrong))

    def __add__(self, other: "Tally") -> "Tally":
        levels, level = np.unique(np.r_[self.levels, other.levels], return_inverse=True)
        right, wrong = np.r_[self.right, other.right], np.r_[self.wrong, other.wrong]
        return Tally(levels, np.bincount(level, right), np.bincount(level, wrong))

    @property
    def words(self) -> float:
        return self.right.sum() + self.wrong.sum()

    def cross_entropy(self) -> float:
        """In nats, over all the words."""
        levels = self.levels.clip(_CLIP, 1 - _CLIP)
        return -(self.right @ np.log(levels) + self.wrong @ np.log1p(-levels))

    def nce(self, totals: Column | None = None) -> float:
        """Normalised cross entropy: 0 for a constant at the true error rate, 1 for an oracle.

        `totals` are the right and wrong words that give that rate, if not those tallied.
        """
        totals = np.array([self.right.sum(), self.wrong.sum()]) if totals is None else totals
        if not (totals.all() and len(self.levels)):
            return math.nan
        return float(1 + self.cross_entropy() / (totals @ np.log(totals / totals.sum())))

    def flagged(self, threshold: float) -> tuple[float, float]:
        """How many right words and wrong words are."""
        if math.isnan(threshold):
            return math.nan, math.nan
        below = self.levels < threshold
        return self.right[below].sum(), self.wrong[below].sum()

    def cer(self, threshold: float = 0.5) -> float:
        """Classification error rate, in percent."""
        right, wrong = self.flagged(threshold)
        return 100 * ratio(right + self.wrong.sum() - wrong, self.words)

    def curve(self) -> tuple[Floats, Floats, Floats]:
        """Precision, recall and the share of right words flagged, as each level joins in."""
        right, wrong = self.right.cumsum(), self.wrong.cumsum()
        with np.errstate(invalid="ignore"):
            return wrong / (right + wrong), wrong / self.wrong.sum(), right / self.right.sum()

    def average_precision(self) -> float:
        """At finding the wrong words, with tied confidences taken together."""
        return ratio(float(np.nansum(self.wrong * self.curve()[0])), self.wrong.sum())

    def auc(self) -> float:
        """The chance that a wrong word has a lower confidence than a right one."""
        lower = self.wrong.cumsum() - self.wrong / 2
        return ratio(self.right @ lower, self.right.sum() * self.wrong.sum())

    def equal_error_rate(self) -> float:
        """In percent: where as large a share of wrong words pass as of right words are flagged."""
        if not (self.right.any() and self.wrong.any()):
            return math.nan
        recall, false_alarms = (np.r_[0, column] for column in self.curve()[1:])
        return float(100 * np.interp(1, recall + false_alarms, false_alarms))

    def reliability(self) -> tuple[Column, Column, Column]:
        """Per bin of equal width: its words, their summed confidence, and how many are right."""
        bins = np.minimum((self.levels * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
        sizes = self.right + self.wrong
        sums = sizes, sizes * self.levels, self.right
        words, confidence, right = (np.bincount(bins, x, CALIBRATION_BINS) for x in sums)
        return words, confidence, right

    def calibration_error(self) -> float:
        _, confidence, right = self.reliability()
        return ratio(np.abs(confidence - right).sum(), self.words)

    def threshold_for(self, precision: float | None, recall: float | None) -> float:
        """The one that finds most errors at the precision, or flags fewest words at the recall."""
        precisions, recalls, _ = self.curve()
        enough = np.flatnonzero((precisions >= (precision or 0)) & (recalls >= (recall or 0)))
        if not len(enough):
            return math.nan
        level = enough[recalls[enough].argmax() if recall is None else 0]
        return float(self.levels[level + 1]) if level + 1 < len(self.levels) else 1 + 1e-4
