"""All the figures of one CTM, for the whole and for each speaker, with their uncertainty."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.scoring.metrics import Tally, ratio, wer
from kaldi_cnerr.scoring.scored_alignment import ScoredAlignment
from kaldi_cnerr.scoring.span_metrics import SegmentFigures

RESAMPLES = 1000
_RESAMPLED = ("wer", "nce", "cer", "ap_err")


@dataclass(frozen=True)
class Score:
    """WER, CER and EER are percentages. A figure that is undefined is NaN."""

    reference_words: int
    correct: int
    substituted: int
    deleted: int
    inserted: int
    wer: float
    nce: float
    threshold: float
    """A word whose confidence is below it is flagged as wrong."""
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
    segments: SegmentFigures | None = field(default=None, repr=False)
    by_speaker: dict[str, "Score"] = field(default_factory=dict, repr=False)
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict, repr=False)
    """95% intervals, from resampling the speakers."""
    differences: dict[str, tuple[float, float]] = field(default_factory=dict, repr=False)
    """The same for this CTM's figure less that of the first CTM compared."""


def summarise(counts: Column, tally: Tally, threshold: float, accept_all: float) -> Score:
    correct, substituted, deleted, inserted = map(int, counts)
    references = correct + substituted + deleted
    flagged_right, flagged_wrong = tally.flagged(threshold)
    right, wrong = tally.right.sum(), tally.wrong.sum()
    precision = ratio(flagged_wrong, flagged_right + flagged_wrong)
    return Score(
        references,
        correct,
        substituted,
        deleted,
        inserted,
        wer=wer(counts),
        nce=_nce(counts, tally),
        threshold=threshold,
        cer=tally.cer(threshold),
        cer_accept_all=accept_all,
        precision_err=precision,
        recall_err=ratio(flagged_wrong, wrong),
        precision_correct=ratio(right - flagged_right, tally.words - flagged_right - flagged_wrong),
        recall_correct=ratio(right - flagged_right, right),
        false_alarms=1 - precision,
        misses=1 - ratio(flagged_wrong, wrong),
        auc_roc=tally.auc(),
        ap_err=tally.average_precision(),
        eer=tally.equal_error_rate(),
        ece=tally.calibration_error(),
    )


def _nce(counts: Column, tally: Tally) -> float:
    """sclite's baseline counts an optional word that was left out as correct."""
    return tally.nce(np.array([counts[0], counts[1] + counts[3]]))


def tally_of(judged: ScoredAlignment, words: Column | slice = slice(None)) -> Tally:
    """Empty unless every word has a confidence: figures of only some would mislead."""
    confidence, is_wrong = judged.confidence[words], judged.is_wrong[words]
    known = slice(0 if np.isnan(confidence).any() else None)
    return Tally.of(confidence[known], is_wrong[known])


def score_of(judged: ScoredAlignment, threshold: float, by_speaker: bool) -> Score:
    def of(counts: Column, words: Column | slice) -> Score:
        is_wrong = judged.is_wrong[words]
        accept_all = 100 * ratio(is_wrong.sum(), len(is_wrong))
        return summarise(counts, tally_of(judged, words), threshold, accept_all)

    total = of(judged.counts.sum(axis=0), slice(None))
    if not by_speaker:
        return total
    order = np.argsort(judged.speaker, kind="stable")
    groups = np.split(order, np.searchsorted(judged.speaker[order], range(1, len(judged.speakers))))
    scores = map(of, judged.counts, groups)
    return replace(total, by_speaker=dict(zip(judged.speakers, scores, strict=False)))


def with_intervals(scores: list[Score], judgements: list[ScoredAlignment]) -> list[Score]:
    """Every CTM is scored on the same draws of speakers, so that differences are paired."""
    speakers = sorted({speaker for judged in judgements for speaker in judged.speakers})
    if len(speakers) < 2:
        return scores
    samples = [
        _resample(judged, score.threshold, speakers)
        for judged, score in zip(judgements, scores, strict=True)
    ]
    return [
        replace(
            score,
            intervals=_middle(sample),
            differences={} if sample is samples[0] else _middle(sample - samples[0]),
        )
        for score, sample in zip(scores, samples, strict=True)
    ]


def _resample(judged: ScoredAlignment, threshold: float, speakers: list[str]) -> Column:
    """Draws by `_RESAMPLED`."""
    generator = np.random.default_rng(0)
    own = np.searchsorted(speakers, judged.speakers)
    levels = tally_of(judged).levels
    known = slice(None if len(levels) else 0)
    cell = 2 * np.searchsorted(levels, judged.confidence[known]) + judged.is_wrong[known]
    figures = []
    for _ in range(RESAMPLES):
        draw = generator.integers(len(speakers), size=len(speakers))
        times = np.bincount(draw, minlength=len(speakers)).astype(float)[own]
        cells = np.bincount(cell, times[judged.speaker[known]], 2 * len(levels))
        tally, counts = Tally(levels, cells[0::2], cells[1::2]), times @ judged.counts
        figures.append(
            (wer(counts), _nce(counts, tally), tally.cer(threshold), tally.average_precision())
        )
    return np.array(figures)


def _middle(samples: Column) -> dict[str, tuple[float, float]]:
    intervals = {}
    for name, values in zip(_RESAMPLED, samples.T, strict=True):
        defined = values[~np.isnan(values)]
        low, high = np.quantile(defined, [0.025, 0.975]) if len(defined) else (math.nan, math.nan)
        intervals[name] = float(low), float(high)
    return intervals
