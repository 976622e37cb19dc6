"""Metrics over all the input, from a few numbers for each word."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats, offsets_of
from kaldi_cnerr.report.shortlist import Labelled
from kaldi_cnerr.scoring.metrics import Tally, ratio

STEPS = 100
"""Of the threshold slider."""
MAX_SPEAKERS = 200
NO_SPEAKER = "(not in utt2spk)"
_LABELLED = np.dtype([("confidence", "f8"), ("posterior", "f8"), ("wrong", "?"), ("speaker", "i4")])


def first_step(confidence: Floats) -> Column:
    """The lowest position of the slider that flags each word."""
    return np.searchsorted(np.arange(STEPS + 1) / STEPS, confidence, side="right")


def _flagged_by_step(confidence: Floats) -> Column:
    return np.bincount(first_step(confidence), minlength=STEPS + 2).cumsum()


@dataclass(frozen=True)
class Group:
    """The words with references, of a speaker or of everyone."""

    name: str
    wer: float
    tallies: dict[str, Tally]
    """By the name of the score."""


class Metrics:
    def __init__(self, speakers: Mapping[str, str], has_model: bool) -> None:
        self.utterances = self.words = self.referenced = 0
        self.expected_errors = 0.0
        self.flagged = np.zeros(STEPS + 2, int)
        self._speakers = speakers
        self._scores = {"Confidence": "confidence"} if has_model else {}
        self._scores["Raw posterior"] = "posterior"
        self._numbers: dict[str, int] = {}
        self._errors: Counter[str] = Counter()
        self._ref_words: Counter[str] = Counter()
        self._labelled = [np.zeros(0, _LABELLED)]

    def add(self, batch: Labelled) -> None:
        networks, confidence, labels = batch.scored.networks, batch.scored.confidence, batch.truth
        self.utterances += len(networks.keys)
        self.words += len(confidence)
        self.expected_errors += float((1 - confidence).sum())
        self.flagged += _flagged_by_step(confidence)
        if labels is None:
            return
        self.referenced += int(batch.has_reference.sum())
        errors = np.diff(offsets_of(labels.is_wrong)[networks.word_offsets]) + labels.deleted_words
        speakers = np.zeros(len(networks.keys), int)
        for index in np.flatnonzero(batch.has_reference).tolist():
            name = self._speakers.get(networks.keys[index], NO_SPEAKER)
            speakers[index] = self._numbers.setdefault(name, len(self._numbers))
            self._errors[name] += int(errors[index])
            self._ref_words[name] += int(labels.reference_words[index])
        words = np.zeros(len(confidence), _LABELLED)
        words["confidence"], words["wrong"] = confidence, labels.is_wrong
        words["posterior"] = networks.posterior[networks.word_entries]
        words["speaker"] = speakers[networks.word_utterances]
        self._labelled.append(
            words[labels.is_scored & batch.has_reference[networks.word_utterances]]
        )
        if np.isnan(words["posterior"]).any():
            self._scores.pop("Raw posterior", None)

    @property
    def speakers(self) -> int:
        return len(self._numbers) if self._speakers else 0

    def overall(self) -> Group | None:
        if not self.referenced:
            return None
        return self._group("All", self._errors.total(), self._ref_words.total(), self._words())

    def by_speaker(self) -> list[Group]:
        """Those with the most errors."""
        if not self._speakers:
            return []
        words = self._words()
        return [
            self._group(
                name, errors, self._ref_words[name], words[words["speaker"] == self._numbers[name]]
            )
            for name, errors in self._errors.most_common(MAX_SPEAKERS)
        ]

    def slider(self) -> dict[str, list[int]]:
        """How many words each position flags. A last position flags them all."""
        words = self._words()
        return {
            "flagged": self.flagged.tolist(),
            "judged": _flagged_by_step(words["confidence"]).tolist(),
            "wrong": _flagged_by_step(words["confidence"][words["wrong"]]).tolist(),
        }

    def _words(self) -> Column:
        if len(self._labelled) > 1:
            self._labelled = [np.concatenate(self._labelled)]
        return self._labelled[0]

    def _group(self, name: str, errors: int, ref_words: int, words: Column) -> Group:
        tallies = {
            score: Tally.of(words[column], words["wrong"]) for score, column in self._scores.items()
        }
        return Group(name, ratio(errors, ref_words), tallies)
