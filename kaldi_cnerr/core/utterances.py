"""Scored batches an utterance at a time, for people and programs that want objects."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kaldi_cnerr.core.columns import runs
from kaldi_cnerr.core.error_spans import collapse, runs_in
from kaldi_cnerr.core.scored import Scored

LEAST_RIVAL = 0.001
_LEAST_CONFIDENCE = 0.01
"""Of a rival that is shown though it has too little posterior."""


class _Pair(NamedTuple):
    word: str | None
    posterior: float


class Rival(_Pair):
    """Another entry of a word's slot, as the pair `(word, posterior)`. None is "no word"."""

    confidence: float | None = None
    """The probability that it is what was said, if the model was trained with `correct`."""

    def __repr__(self) -> str:
        return repr(tuple(self))


@dataclass(frozen=True, slots=True)
class Word:
    """A word of a transcript. Its `confidence` is the probability that it is right.

    Example:
        >>> 0 < transcripts[0].words[0].confidence < 1
        True
    """

    text: str
    start: float
    """Seconds into the utterance, or NaN if the input has no times."""
    end: float
    confidence: float
    posterior: float
    deletion: float
    """The probability that words are missing after it."""
    rivals: list[Rival]
    """The other words of its slot with their posteriors, best first. None is "no word"."""


@dataclass(frozen=True, slots=True)
class ErrorSegment:
    """A run of words whose confidence is below the threshold: `words[first:stop]`.

    Example:
        >>> utterance = next(each for each in transcripts if each.segments)
        >>> segment = utterance.segments[0]
        >>> all(word.confidence < 0.5 for word in utterance.words[segment.first : segment.stop])
        True
    """

    first: int
    stop: int
    start: float
    end: float
    probability: float
    """That all its words are wrong."""
    exact_probability: float
    """That they are, and that the words on each side are right."""
    oov: float | None
    """Given that it is wrong, the probability that it hides a word outside the vocabulary."""


@dataclass(frozen=True, slots=True)
class Segmentation:
    probability: float
    runs: list[tuple[int, int]]
    """The first and stop of each run of wrong words."""


@dataclass(frozen=True, slots=True, repr=False)
class Utterance:
    """One utterance of `Transcripts`, with its words and error segments.

    Example:
        >>> transcripts[0]
        Utterance(id='...', words=..., confidence=...)
    """

    id: str
    duration: float
    words: list[Word]
    segments: list[ErrorSegment]
    collapsed: list[str]
    """The transcript with each segment as one token."""
    segmentations: list[Segmentation]
    """The likeliest, if some were asked for."""
    confidence: float
    """The probability that it has no error at all."""
    expected_errors: float | None
    """Wrong and missing words. None if the confidences only rank, as the built-in model's do."""
    expected_wer: float | None
    """In percent, or None likewise."""

    def __repr__(self) -> str:
        words = len(self.words)
        return f"Utterance(id={self.id!r}, words={words}, confidence={self.confidence:.3f})"


def utterances(scored: Scored, threshold: float = 0.5, nbest: int = 0) -> Iterator[Utterance]:
    networks, is_flagged = scored.networks, scored.confidence < threshold
    words, flagged = _words(scored), is_flagged.tolist()
    starts, stops = runs(is_flagged, networks.word_offsets)
    first_run = np.searchsorted(starts, networks.word_offsets).tolist()
    spans = list(zip(starts.tolist(), stops.tolist(), strict=True))
    confidence = scored.utterance_confidence.tolist()
    errors, ref_words = (column.tolist() for column in scored.expected_totals)
    for index, (begin, end) in enumerate(pairwise(networks.word_offsets.tolist())):
        own = spans[first_run[index] : first_run[index + 1]]
        best = scored.posterior.best_patterns(begin, end, nbest) if nbest else []
        yield Utterance(
            networks.keys[index],
            float(networks.duration[index]),
            words[begin:end],
            [_segment(scored, words, first, stop, begin, end) for first, stop in own],
            collapse([word.text for word in words[begin:end]], flagged[begin:end]),
            [Segmentation(probability, runs_in(pattern)) for probability, pattern in best],
            confidence[index],
            errors[index] if scored.is_calibrated else None,
            100 * errors[index] / ref_words[index] if scored.is_calibrated else None,
        )


def _words(scored: Scored) -> list[Word]:
    networks = scored.networks
    is_shown, confidence = networks.posterior >= LEAST_RIVAL, scored.entry_confidence
    if confidence is not None:
        is_shown |= confidence >= _LEAST_CONFIDENCE
    is_shown &= networks.has_rivals
    is_shown[networks.chosen] = False
    shown = np.flatnonzero(is_shown)
    shown = shown[np.lexsort((-networks.posterior[shown], networks.entry_slots[shown]))]
    spellings = networks.vocabulary.spellings
    texts = [spellings[word] if word else None for word in networks.word[shown].tolist()]
    rivals = list(map(Rival, texts, networks.posterior[shown].tolist()))
    if confidence is not None:
        for rival, own in zip(rivals, confidence[shown].tolist(), strict=True):
            rival.confidence = own
    bounds = np.searchsorted(networks.entry_slots[shown], networks.word_slots[:, None] + [0, 1])
    posterior = networks.posterior[networks.word_entries]
    columns = (*scored.times, scored.confidence, posterior, scored.deletions)
    return list(
        map(
            Word,
            networks.vocabulary.spell(networks.words),
            *(column.tolist() for column in columns),
            (rivals[first:stop] for first, stop in bounds.tolist()),
        )
    )


def _segment(
    scored: Scored, words: list[Word], first: int, stop: int, begin: int, end: int
) -> ErrorSegment:
    wrong = [True] * (stop - first)
    bounded = [False] * (first > begin) + wrong + [False] * (stop < end)
    return ErrorSegment(
        first - begin,
        stop - begin,
        words[first].start,
        words[stop - 1].end,
        scored.posterior.probability(first, wrong),
        scored.posterior.probability(max(first - 1, begin), bounded),
        None if scored.oov is None else float(scored.oov[first:stop].mean()),
    )
