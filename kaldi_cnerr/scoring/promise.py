"""The lowest threshold that keeps the share of wrong words among those accepted within a limit.

docs/scoring.md gives the method.
"""

import logging
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Floats
from kaldi_cnerr.core.errors import counted
from kaldi_cnerr.scoring.bounds import design_effects, grouped_bound, running_sums, upper_bound

logger = logging.getLogger(__name__)

RISK = 0.05
"""The chance that a bound is too low."""
_SPEAKER_SPREAD = 0.4
"""Speakers' error rates are taken to differ by at least this share of their mean.

A sample that lacks the rare bad speaker shows both too few errors and too little spread.
"""
_STARTS = 16
_SPARE_TESTS = 8
"""Stricter ones, for confidences that foresee their errors badly. They divide `_STARTS`."""
_SPARE_RISK = 0.005
_STEPS = 10_000
"""A CTM has four decimals."""
_LOOSER_LIMITS = (0.1, 0.2, 0.5, 1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50)
_LARGER_SAMPLES = (2, 3, 5, 10, 20)


@dataclass(frozen=True)
class Sample:
    """Words that were checked against references."""

    confidence: Floats
    is_wrong: Flags
    speaker: Column
    utterance: Column


class Promise(NamedTuple):
    threshold: float
    bound: float
    """On the percentage of accepted words that are wrong."""


def find_promise(sample: Sample, percent: float, source: str) -> Promise:
    """If the sample supports none, the figures are NaN, and a warning says what would."""
    speakers = len(np.unique(sample.speaker))
    if np.isnan(sample.confidence).any():
        reason = "Give every word a confidence"
    elif speakers < 2:
        reason = (
            "It takes the words of two speakers to see how speakers differ. Add more, or, for a "
            "promise about one speaker alone, make each utterance a speaker in utt2spk"
        )
    else:
        candidates = Candidates(sample)
        if (lowest := candidates.lowest_within(percent / 100)) is not None:
            bound = 100 * candidates.bounds(RISK)[lowest]
            return Promise(float(candidates.thresholds[lowest]), float(bound))
        reason = _what_would_do(candidates, percent, speakers)
    sizes = f"{counted(len(sample.is_wrong), 'word')} of {counted(speakers, 'speaker')}"
    logger.warning(
        f"{source}: no threshold: {sizes} cannot support a promise of at most {percent:g}% wrong "
        f"among those accepted. {reason}"
    )
    return Promise(math.nan, math.nan)


def _what_would_do(candidates: "Candidates", percent: float, speakers: int) -> str:
    more = "It would take far more words and speakers, or better confidences"
    for times in _LARGER_SAMPLES:
        if candidates.lowest_within(percent / 100, times) is not None:
            words = times * int(candidates.words[-1])
            more = f"About {words:,} words of {times * speakers:,} speakers might"
            break
    for limit in _LOOSER_LIMITS:
        if limit > percent and candidates.lowest_within(limit / 100) is not None:
            return f"{more}. These support `accept_error` {limit:g}"
    return more


class Candidates:
    """Each threshold that accepts different words, from the highest down."""

    def __init__(self, sample: Sample) -> None:
        # Down, so that the threshold accepts its own word; 0.57 * 10,000 is a hair under 5,700.
        steps = np.floor(sample.confidence * _STEPS + 1e-9)
        order = np.argsort(-steps, kind="stable")
        steps, is_wrong = steps[order], sample.is_wrong[order]
        self.words = np.flatnonzero(np.diff(steps, append=-1)) + 1
        self.thresholds = steps[self.words - 1] / _STEPS
        self.error = is_wrong.cumsum()[self.words - 1] / self.words
        # From the confidences and the overall error alone, so that it favours no lucky threshold.
        doubt = (1 - (steps - 0.5) / _STEPS).cumsum()
        self._foreseen = doubt[self.words - 1] / self.words * is_wrong.sum() / doubt[-1]
        speaker_sizes = running_sums(sample.speaker[order], np.ones(len(order)))
        self._speaker_size = (2 * speaker_sizes - 1).cumsum()[self.words - 1] / self.words
        self._clusterings = [
            design_effects(group[order], is_wrong, self.words)
            for group in (sample.speaker, sample.utterance)
        ]

    def bounds(self, risk: float, times: float = 1) -> Floats:
        """The widest of those by speaker, by utterance, and by the least spread of speakers.

        `times` foresees the bounds from that many times the speakers.
        """
        words = self.words * float(times)
        least_effect = 1 + _SPEAKER_SPREAD**2 * self.error * (self._speaker_size - 1)
        bounds = upper_bound(self.error, words / least_effect, risk)
        for effect, freedom in self._clusterings:
            grouped = grouped_bound(self.error, words, effect, times * (freedom + 1) - 1, risk)
            bounds = np.maximum(bounds, grouped)
        return bounds.clip(max=1)

    def lowest_within(self, limit: float, times: float = 1) -> int | None:
        """Taking the lowest of all that pass would give luck thousands of tries.

        So a test chosen beforehand must first show that some threshold is within the limit. Then
        the search goes down from the lowest of a few that pass, and stops before a failure.
        """
        is_within = self.bounds(RISK, times) <= limit
        likeliest = np.argmax((limit - self._foreseen) * np.sqrt(self.words))
        is_clearly_within = self.bounds(_SPARE_RISK, times)[self._spread(_SPARE_TESTS)] <= limit
        starts = np.append(self._spread(_STARTS), likeliest)
        if not (is_within[likeliest] or is_clearly_within.any()):
            return None
        start = starts[is_within[starts]].max()
        return int(start + np.append(is_within[start:], False).argmin() - 1)

    def _spread(self, count: int) -> Column:
        """The candidates that cut the words into that many equal parts."""
        return np.searchsorted(self.words, self.words[-1] * np.arange(1, count + 1) / count)
