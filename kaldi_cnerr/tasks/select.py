"""Choose speech by how wrong its transcript is expected to be."""

import logging
from dataclasses import dataclass

import numpy as np

from kaldi_cnerr.core.columns import ints, runs, shifted
from kaldi_cnerr.core.errors import InputError, counted
from kaldi_cnerr.core.scored import Scored
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.model.predictor import Predictor
from kaldi_cnerr.scoring.metrics import ratio
from kaldi_cnerr.tasks.apply import score_corpus
from kaldi_cnerr.writers.data_dir import Piece, check_replaceable, write_data_dir

logger = logging.getLogger(__name__)

_RUN_MARGIN = 0.1
"""Seconds of the pause on each side that a run takes with it."""


@dataclass(frozen=True)
class SelectOptions:
    max_wer: float | None = None
    min_wer: float | None = None
    hours: float | None = None
    least_reliable: bool = False
    by_runs: bool = False
    threshold: float | None = None
    min_words: int | None = None

    @property
    def run_threshold(self) -> float:
        if self.threshold is not None:
            return self.threshold
        return 0.5 if self.least_reliable else 0.9

    @property
    def fewest_words(self) -> int:
        if self.least_reliable:
            return self.min_words or 0
        if self.min_words is None:
            return 3 if self.by_runs else 1
        return max(self.min_words, 1)  # An empty transcript is never a reliable one.


@dataclass(frozen=True)
class Totals:
    utterances: int
    hours: float
    words: int
    wer: float
    """An estimate, in percent, or NaN if there is none."""

    @staticmethod
    def of(pieces: list[Piece], with_wer: bool) -> "Totals":
        hours = sum(piece.seconds for piece in pieces) / 3600
        words = sum(len(piece.words) for piece in pieces)
        errors = sum(piece.errors for piece in pieces)
        reference_words = sum(piece.reference_words for piece in pieces)
        wer = 100 * ratio(errors, reference_words) if with_wer else np.nan
        return Totals(len(pieces), hours, words, wer)


def select(
    corpus: Corpus, predictor: Predictor, options: SelectOptions, output: str
) -> tuple[Totals, Totals]:
    """Write a data directory. Return the totals of what was kept and of the whole input."""
    data = corpus.data
    if data is None:
        raise InputError("`data`", "is needed for the audio and speakers", "Give a data directory")
    check_replaceable(output, data)

    utterances, candidates, with_wer = [], [], True
    for scored in score_corpus(corpus, predictor):
        if not scored.is_calibrated:
            _refuse_wer_limits(options, predictor)
            with_wer = False
        whole = _utterances(scored, data.durations)
        utterances += whole
        candidates += _runs(scored, options) if options.by_runs else whole
    wordless = sum(not utterance.words for utterance in utterances)
    if wordless and not options.least_reliable:
        logger.warning(f"{counted(wordless, 'utterance')} with no words cannot be selected")
    if not (kept := _within_limits(candidates, options)):
        count = counted(len(candidates), "run" if options.by_runs else "utterance")
        raise InputError(output, f"none of the {count} qualifies", "Loosen the limits")
    write_data_dir(output, kept, data, with_wer)
    return Totals.of(kept, with_wer), Totals.of(utterances, with_wer)


def _refuse_wer_limits(options: SelectOptions, predictor: Predictor) -> None:
    for name, limit in ("`max_wer`", options.max_wer), ("`min_wer`", options.min_wer):
        if limit is not None:
            cause = f"{predictor.name} can rank speech, but cannot know your recogniser's WER"
            raise InputError(name, cause, "Give a `model` trained on it, or select by `hours`")


def _within_limits(pieces: list[Piece], options: SelectOptions) -> list[Piece]:
    low = options.min_wer or 0
    high = np.inf if options.max_wer is None else options.max_wer
    ranked = sorted(
        (p for p in pieces if low <= p.wer <= high and len(p.words) >= options.fewest_words),
        key=lambda piece: (-piece.wer if options.least_reliable else piece.wer, piece.key),
    )
    if options.hours is None:
        return ranked
    seconds = np.cumsum([piece.seconds for piece in ranked])
    if np.isnan(seconds).any():
        raise InputError(
            "`hours`", "the input has no times", "Give `times`, or a utt2dur in `data`"
        )
    return ranked[: np.searchsorted(seconds, 3600 * options.hours + 1e-6)]


def _utterances(scored: Scored, durations: dict[str, float]) -> list[Piece]:
    networks = scored.networks
    errors, references = (column.tolist() for column in scored.expected_totals)
    seconds = [durations.get(*pair) for pair in zip(networks.keys, networks.duration, strict=True)]
    return list(map(Piece, networks.keys, networks.sentences(), seconds, errors, references))


def _runs(scored: Scored, options: SelectOptions) -> list[Piece]:
    networks, offsets = scored.networks, scored.networks.word_offsets
    if not networks.times_are_exact:
        cause = "runs are cut by word times, and this input has no exact ones"
        raise InputError(
            f"utterance {networks.keys[0]}", cause, "Give `mdl` or `times`, or drop `runs`"
        )
    is_reliable = scored.confidence >= options.run_threshold
    if options.least_reliable:
        is_wanted, breaks = ~is_reliable, offsets
    else:  # A reliable run also ends where words are probably missing.
        after_deletions = np.flatnonzero(scored.deletions > 0.5) + 1
        is_wanted, breaks = is_reliable, ints(np.union1d(offsets, after_deletions))
    start, end = scored.times
    duration = networks.duration[networks.word_utterances]
    is_wanted &= (start + end >= 0) & (start + end <= 2 * duration)  # A CTM's word may lie outside.
    firsts, stops = runs(is_wanted, breaks)
    # Each word takes the margin, but no more than half of the pause beside it.
    before, after = shifted(end, offsets, -1), shifted(start, offsets, 1, np.inf)
    after = np.minimum(after, duration)
    start = np.maximum(start - _RUN_MARGIN, (start + before) / 2).clip(0)
    end = np.minimum(end + _RUN_MARGIN, (end + after) / 2).clip(max=duration)
    spellings = networks.vocabulary.spell(networks.words)
    errors, references = (np.r_[0, column.cumsum()] for column in scored.expected)
    return [
        Piece(
            networks.keys[networks.word_utterances[first]],
            spellings[first:stop],
            max(end[stop - 1] - start[first], 0.01),
            errors[stop] - errors[first],
            references[stop] - references[first],
            start[first],
        )
        for first, stop in zip(firsts.tolist(), stops.tolist(), strict=True)
    ]
