"""The most doubtful utterances of a stream, or a random sample of them, in bounded memory."""

import hashlib
import heapq
from dataclasses import dataclass, field

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags
from kaldi_cnerr.core.error_spans import CrfPosterior
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.core.scored import Scored
from kaldi_cnerr.core.text import encode
from kaldi_cnerr.scoring.labels import label
from kaldi_cnerr.scoring.targets import WordLabels

EXTRA_WORDS = 5
"""Added to an utterance's length when it is ranked, so that short ones do not fill the top."""


@dataclass(frozen=True)
class Labelled:
    """A batch, with the truth if there are references."""

    scored: Scored
    truth: WordLabels | None
    has_reference: Flags
    """Per utterance."""
    references: list[list[str]] = field(default_factory=list)
    """As they were compared, like the hypotheses."""
    hypotheses: list[list[str]] = field(default_factory=list)


@dataclass(frozen=True)
class Entry:
    """One utterance, in columns of its own so that its batch can be freed."""

    scored: Scored
    doubt: float
    is_wrong: Flags | None
    precedes_deletion: Flags | None
    deleted_words: int
    lacks_start: bool = False
    """Whether reference words are missing before its first word."""

    @property
    def key(self) -> str:
        return self.scored.networks.keys[0]


class Shortlist:
    """Keeps the top of the ranking, as far down as both limits allow, and one at least."""

    def __init__(self, max_utterances: int, max_words: int, at_random: bool) -> None:
        self._at_random = at_random
        self._max_utterances, self._max_words = max_utterances, max_words
        self._heap: list[tuple[float, int, Entry]] = []
        self._floor = -np.inf
        self._words = self._seen = 0

    def add(self, batch: Labelled) -> None:
        doubts = _doubts(batch.scored)
        keys = batch.scored.networks.keys
        priorities = np.array([*map(lot_of, keys)]) if self._at_random else doubts
        for index in np.argsort(-priorities, kind="stable").tolist():
            if priorities[index] <= self._floor:
                break
            entry = _entry(batch, index, float(doubts[index]))
            heapq.heappush(self._heap, (float(priorities[index]), -self._seen - index, entry))
            self._words += len(entry.scored.confidence)
            while len(self._heap) > (self._max_utterances if self._words <= self._max_words else 1):
                self._floor, _, dropped = heapq.heappop(self._heap)
                self._words -= len(dropped.scored.confidence)
        self._seen += len(doubts)

    def ranked(self) -> list[Entry]:
        """Ties are in the input's order."""
        return [entry for _, _, entry in sorted(self._heap, reverse=True)]


def lot_of(key: str) -> float:
    """From 0 to 1, as if drawn at random, but the same on every page and for any split."""
    return int.from_bytes(hashlib.sha256(encode(key)).digest()[:6], "big") / 2**48


def _doubts(scored: Scored) -> Column:
    """Per utterance: its expected errors for each word. One with no words has none to check."""
    errors, _ = scored.expected_totals
    words = np.diff(scored.networks.word_offsets)
    return np.where(words > 0, errors, 0) / (words + EXTRA_WORDS)


def _entry(batch: Labelled, index: int, doubt: float) -> Entry:
    scored, truth = batch.scored, batch.truth
    words = np.arange(*scored.networks.word_offsets[index : index + 2])
    confidence = scored.confidence[words]
    # The page finds error segments itself, so it needs no joint distribution.
    posterior = CrfPosterior.independent(1 - confidence)
    own = Scored(_alone(scored.networks, index), confidence, posterior, scored.deletions[words])
    if truth is None or not batch.has_reference[index]:
        return Entry(own, doubt, None, None, 0)
    deleted = int(truth.deleted_words[index])
    lacks_start = deleted > 0 and _lacks_start(batch.references[index], batch.hypotheses[index])
    return Entry(
        own, doubt, truth.is_wrong[words], truth.precedes_deletion[words], deleted, lacks_start
    )


def _lacks_start(reference: list[str], hypothesis: list[str]) -> bool:
    partners = label([reference], [[word for word in hypothesis if word]]).partner
    return 0 not in partners


def _alone(networks: ConfusionNetworks, index: int) -> ConfusionNetworks:
    key, (first, stop) = networks.keys[index], networks.slot_offsets[index : index + 2]
    offsets = networks.entry_offsets[first : stop + 1]
    entries = np.arange(offsets[0], offsets[-1])
    return ConfusionNetworks(
        keys=[key],
        vocabulary=networks.vocabulary,
        duration=networks.duration[[index]],
        slot_offsets=networks.slot_offsets[index : index + 2] - first,
        entry_offsets=offsets - offsets[0],
        chosen=networks.chosen[first:stop] - offsets[0],
        word=networks.word[entries],
        posterior=networks.posterior[entries],
        start=networks.start[entries],
        end=networks.end[entries],
        tracks={key: networks.tracks[key]} if key in networks.tracks else {},
        has_rivals=networks.has_rivals,
    )
