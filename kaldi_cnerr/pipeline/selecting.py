"""Choose speech by how wrong its transcript is expected to be."""

import logging
from dataclasses import dataclass

import numpy as np

from kaldi_cnerr.columns import ints, reduce_groups, runs, shifted
from kaldi_cnerr.errors import InputError, counted
from kaldi_cnerr.pipeline.applying import Scorer
from kaldi_cnerr.pipeline.corpus import Corpus
from kaldi_cnerr.scored import Scored
from kaldi_cnerr.scoring.metrics import ratio
from kaldi_cnerr.writers.data_dir import Piece, check_replaceable, write_data_dir

logger = logging.getLogger(__name__)

_RUN_MARGIN = 0.1
"""Seconds of the pause on each side that a run takes with it."""


@dataclass(frozen=True)
class Choice:
    max_wer: float | None = None
    min_wer: float | None = None
    hours: float | None = None
    least_reliable: bool = False
    by_runs: bool = False
    threshold: float | None = None
    min_words: int | None = None

    @property
    def least_confidence(self) -> float:
        """Of a word in a reliable run."""
        return (0.5 if self.least_reliable else 0.9) if self.threshold is None else self.threshold

    @property
    def fewest_words(self) -> int:
        usual = 0 if self.least_reliable else 3 if self.by_runs else 1
        return usual if self.min_words is None else max(self.min_words, not self.least_reliable)


@dataclass(frozen=True)
class Estimate:
    utterances: int
    hours: float
    words: int
    wer: float

    @staticmethod
    def of(pieces: list[Piece]) -> "Estimate":
        wer = 100 * ratio(sum(p.errors for p in pieces), sum(p.reference_words for p in pieces))
        hours = sum(piece.seconds for piece in pieces) / 3600
        return Estimate(len(pieces), hours, sum(len(piece.words) for piece in pieces), wer)


def select(
    corpus: Corpus, scorer: Scorer, choice: Choice, output: str
) -> tuple[Estimate, Estimate]:
    """Write a data directory. Return the estimates for what was kept and for the whole input."""
    data = corpus.data
    if data is None:
        raise InputError("--data", "is needed for the audio and speakers", "Give a data directory")
    check_replaceable(output, data)

    def pieces_of(scored: Scored) -> tuple[list[Piece], list[Piece]]:
        whole = _utterances(scored, data.durations)
        return whole, _runs(scored, choice) if choice.by_runs else whole

    batches = list(scorer.stream(corpus, pieces_of))
    everything, candidates = ([p for batch in batches for p in batch[side]] for side in (0, 1))
    if not choice.least_reliable and (wordless := sum(not piece.words for piece in everything)):
        logger.warning(f"{counted(wordless, 'utterance')} with no words cannot be selected")
    if not (kept := _chosen(candidates, choice)):
        count = counted(len(candidates), "run" if choice.by_runs else "utterance")
        raise InputError(output, f"none of the {count} qualifies", "Loosen the limits")
    write_data_dir(output, kept, data)
    return Estimate.of(kept), Estimate.of(everything)


def _chosen(pieces: list[Piece], choice: Choice) -> list[Piece]:
    low, high = choice.min_wer or 0, np.inf if choice.max_wer is None else choice.max_wer
    ranked = sorted(
        (p for p in pieces if low <= p.wer <= high and len(p.words) >= choice.fewest_words),
        key=lambda piece: (-piece.wer if choice.least_reliable else piece.wer, piece.key),
    )
    if choice.hours is None:
        return ranked
    if np.isnan(seconds := np.cumsum([piece.seconds for piece in ranked])).any():
        raise InputError(
            "--hours", "the input has no times", "Give --times, or a utt2dur in --data"
        )
    return ranked[: np.searchsorted(seconds, 3600 * choice.hours + 1e-6)]


def _utterances(scored: Scored, durations: dict[str, float]) -> list[Piece]:
    networks = scored.networks
    # An utterance with no words is taken to have lost one.
    errors, references = (
        reduce_groups(np.add, column, networks.word_offsets, 1).tolist()
        for column in scored.expected
    )
    seconds = [durations.get(*pair) for pair in zip(networks.keys, networks.duration, strict=True)]
    return list(map(Piece, networks.keys, networks.sentences(), seconds, errors, references))


def _runs(scored: Scored, choice: Choice) -> list[Piece]:
    networks, offsets = scored.networks, scored.networks.word_offsets
    if not networks.times_are_exact:
        cause = "runs are cut by word times, and this input has no exact ones"
        raise InputError(
            f"utterance {networks.keys[0]}", cause, "Give --mdl or --times, or drop --runs"
        )
    is_wanted = (scored.confidence >= choice.least_confidence) != choice.least_reliable
    start, end = scored.times
    duration = networks.duration[networks.word_utterances]
    is_wanted &= (start + end >= 0) & (start + end <= 2 * duration)  # A CTM's word may lie outside.
    # A reliable run also ends where words are probably missing.
    breaks = np.flatnonzero((scored.deletions > 0.5) & (not choice.least_reliable)) + 1
    firsts, stops = runs(is_wanted, ints(np.union1d(offsets, breaks)))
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
