"""All the metrics of one CTM, for the whole and for each speaker, with their uncertainty."""

import math
from dataclasses import InitVar, dataclass, field, replace

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.scoring.metrics import Tally, ratio, wer
from kaldi_cnerr.scoring.scored_alignment import ScoredAlignment
from kaldi_cnerr.scoring.span_metrics import SpanMetrics

RESAMPLES = 1000
_RESAMPLED = ("wer", "nce", "cer", "ap_err")
POOLED = "all"
WITH_CORRECTION = "+correct"
"""Follows a preset's name, in cross-validation."""


@dataclass(frozen=True)
class Sums:
    """All that a score is computed from. Unlike its metrics, these add up."""

    counts: Column
    """Correct, substituted, deleted and inserted words."""
    tally: Tally
    """Empty unless every word has a confidence."""
    words: Column
    """Right and wrong words of the hypothesis."""
    baseline: Column
    """The right and wrong words that give NCE its constant."""

    def __add__(self, other: "Sums") -> "Sums":
        tally, words = self.tally + other.tally, self.words + other.words
        if tally.words < words.sum():
            tally = Tally.of(np.zeros(0), np.zeros(0, bool))
        return Sums(self.counts + other.counts, tally, words, self.baseline + other.baseline)


@dataclass(frozen=True, repr=False)
class Score:
    """The metrics of words and their confidences, which docs/scoring.md defines.

    WER, CER, EER and the `accepted` figures are percentages. A metric that is undefined is NaN.
    Scores add up, with `+` or `sum`, to the score of all their words together, but with no
    `segments`, intervals or bound.

    Raises:
        InputError: On adding scores whose thresholds differ.

    Example:
        >>> halves = transcripts[:40], transcripts[40:]
        >>> sum(score(half, mode="present") for half in halves) == score(transcripts)
        True
    """

    reference_words: int
    correct: int
    substituted: int
    deleted: int
    inserted: int
    wer: float
    nce: float
    threshold: float
    """A word whose confidence is below it is flagged as wrong. NaN if none keeps `accept_error`."""
    cer: float
    cer_accept_all: float
    precision_err: float
    recall_err: float
    precision_correct: float
    recall_correct: float
    false_alarms: float
    """The share of flagged words that are right, as Béchet and Favre count them."""
    misses: float
    auc_roc: float
    ap_err: float
    eer: float
    ece: float
    accepted: float
    """The share of words that are not flagged."""
    accepted_error: float
    """The share of those that are wrong."""
    accepted_error_bound: float = math.nan
    """With `accept_error`: what that share is at most in such speech, with 95% confidence."""
    segments: SpanMetrics | None = field(default=None, repr=False)
    by_speaker: dict[str, "Score"] = field(default_factory=dict, repr=False)
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict, repr=False)
    """95% intervals, from resampling the speakers."""
    differences: dict[str, tuple[float, float]] = field(default_factory=dict, repr=False)
    """The same for this CTM's figure less that of the first CTM compared."""
    sums: InitVar[Sums | None] = None  # No field, so that `asdict` gives the metrics alone.

    def __post_init__(self, sums: Sums | None) -> None:
        object.__setattr__(self, "sums", sums)

    def __repr__(self) -> str:
        return (
            f"Score(wer={self.wer:.2f}, nce={self.nce:.3f}, ap_err={self.ap_err:.3f}, "
            f"cer={self.cer:.2f}, reference_words={self.reference_words})"
        )

    def __add__(self, other: "Score") -> "Score":
        sums = [getattr(each, "sums", None) for each in (self, other)]
        if sums[0] is None or sums[1] is None:
            return NotImplemented
        if not np.array_equal(self.threshold, other.threshold, equal_nan=True):
            cause = f"is {self.threshold:g} in one score and {other.threshold:g} in the other"
            raise InputError("`threshold`", cause, "Score both at the same one")
        by_speaker = {}
        if self.by_speaker and other.by_speaker:
            by_speaker = self.by_speaker | other.by_speaker
            for name in self.by_speaker.keys() & other.by_speaker.keys():
                by_speaker[name] = self.by_speaker[name] + other.by_speaker[name]
        return replace(summarise(sums[0] + sums[1], self.threshold), by_speaker=by_speaker)

    def __radd__(self, other: int) -> "Score":
        """`sum` starts from 0."""
        return self if other == 0 else NotImplemented


@dataclass(frozen=True, repr=False)
class CrossValidation:
    """What `crossval` returns. A preset's name gives its `Score` over all the corpora.

    Example:
        >>> crossval(transcripts, folds=2)
        CrossValidation(folds=2, nce={'posterior': ..., 'default': ...})
    """

    folds: int
    results: dict[str, dict[str, Score]]
    """By corpus and preset. Several corpora are also scored together, last, as "all"."""

    def __getitem__(self, preset: str) -> Score:
        return self._overall[preset]

    def __repr__(self) -> str:
        nce = {preset: round(score.nce, 3) for preset, score in self._overall.items()}
        return f"CrossValidation(folds={self.folds}, nce={nce})"

    @property
    def _overall(self) -> dict[str, Score]:
        return list(self.results.values())[-1]


def right_and_wrong(is_wrong: Flags) -> Column:
    return np.bincount(is_wrong, minlength=2)


def summarise(sums: Sums, threshold: float) -> Score:
    counts, tally = sums.counts, sums.tally
    correct, substituted, deleted, inserted = map(int, counts)
    references = correct + substituted + deleted
    flagged_right, flagged_wrong = tally.flagged(threshold)
    right, wrong = tally.right.sum(), tally.wrong.sum()
    accepted = tally.words - flagged_right - flagged_wrong
    precision = ratio(flagged_wrong, flagged_right + flagged_wrong)
    return Score(
        references,
        correct,
        substituted,
        deleted,
        inserted,
        wer=wer(counts),
        nce=tally.nce(sums.baseline),
        threshold=threshold,
        cer=tally.cer(threshold),
        cer_accept_all=100 * ratio(sums.words[1], sums.words.sum()),
        precision_err=precision,
        recall_err=ratio(flagged_wrong, wrong),
        precision_correct=ratio(right - flagged_right, accepted),
        recall_correct=ratio(right - flagged_right, right),
        false_alarms=1 - precision,
        misses=1 - ratio(flagged_wrong, wrong),
        auc_roc=tally.auc(),
        ap_err=tally.average_precision(),
        eer=tally.equal_error_rate(),
        ece=tally.calibration_error(),
        accepted=100 * ratio(accepted, tally.words),
        accepted_error=100 * ratio(wrong - flagged_wrong, accepted),
        sums=sums,
    )


def _baseline(counts: Column) -> Column:
    """sclite's baseline counts an optional word that was left out as correct."""
    return np.array([counts[0], counts[1] + counts[3]])


def tally_of(aligned: ScoredAlignment, words: Column | slice = slice(None)) -> Tally:
    """Empty unless every word has a confidence: metrics of only some would mislead."""
    confidence, is_wrong = aligned.confidence[words], aligned.is_wrong[words]
    known = slice(0 if np.isnan(confidence).any() else None)
    return Tally.of(confidence[known], is_wrong[known])


def score_of(aligned: ScoredAlignment, threshold: float, by_speaker: bool) -> Score:
    def of(counts: Column, words: Column | slice) -> Score:
        tally, outcomes = tally_of(aligned, words), right_and_wrong(aligned.is_wrong[words])
        return summarise(Sums(counts, tally, outcomes, _baseline(counts)), threshold)

    total = of(aligned.counts.sum(axis=0), slice(None))
    if not by_speaker:
        return total
    order = np.argsort(aligned.speaker, kind="stable")
    groups = np.split(
        order, np.searchsorted(aligned.speaker[order], range(1, len(aligned.speakers)))
    )
    scores = map(of, aligned.counts, groups)
    return replace(total, by_speaker=dict(zip(aligned.speakers, scores, strict=False)))


def with_intervals(scores: list[Score], alignments: list[ScoredAlignment]) -> list[Score]:
    """Every CTM is scored on the same draws of speakers, so that differences are paired."""
    speakers = sorted({speaker for aligned in alignments for speaker in aligned.speakers})
    if len(speakers) < 2:
        return scores
    samples = [
        _resample(aligned, score.threshold, speakers)
        for aligned, score in zip(alignments, scores, strict=True)
    ]
    return [
        replace(
            score,
            intervals=_middle(sample),
            differences={} if sample is samples[0] else _middle(sample - samples[0]),
        )
        for score, sample in zip(scores, samples, strict=True)
    ]


def _resample(aligned: ScoredAlignment, threshold: float, speakers: list[str]) -> Column:
    """Draws by `_RESAMPLED`."""
    generator = np.random.default_rng(0)
    own = np.searchsorted(speakers, aligned.speakers)
    levels = tally_of(aligned).levels
    known = slice(None if len(levels) else 0)
    cell = 2 * np.searchsorted(levels, aligned.confidence[known]) + aligned.is_wrong[known]
    metrics = []
    for _ in range(RESAMPLES):
        draw = generator.integers(len(speakers), size=len(speakers))
        times = np.bincount(draw, minlength=len(speakers)).astype(float)[own]
        cells = np.bincount(cell, times[aligned.speaker[known]], 2 * len(levels))
        tally, counts = Tally(levels, cells[0::2], cells[1::2]), times @ aligned.counts
        nce = tally.nce(_baseline(counts))
        metrics.append((wer(counts), nce, tally.cer(threshold), tally.average_precision()))
    return np.array(metrics)


def _middle(samples: Column) -> dict[str, tuple[float, float]]:
    intervals = {}
    for name, values in zip(_RESAMPLED, samples.T, strict=True):
        defined = values[~np.isnan(values)]
        low, high = np.quantile(defined, [0.025, 0.975]) if len(defined) else (math.nan, math.nan)
        intervals[name] = float(low), float(high)
    return intervals
