"""Error segments: runs of wrong words, and how probable they are under a CRF."""

from itertools import pairwise

import numpy as np

from kaldi_cnerr.core.columns import (
    Column,
    Flags,
    Floats,
    Ints,
    floats,
    ints,
    reduce_groups,
    runs,
    shifted,
)
from kaldi_cnerr.core.records import record

COLLAPSED = "<ERROR>"
"""The one token that stands for a run."""


@record
class CrfPosterior:
    """A CRF's distribution over labellings, as a Markov chain. Odd labels mean a wrong word."""

    marginals: Floats
    messages: Floats
    transitions: Floats

    @staticmethod
    def independent(error_probability: Floats) -> "CrfPosterior":
        marginals = np.column_stack((1 - error_probability, error_probability))
        return CrfPosterior(marginals, marginals, np.ones((2, 2)))

    @property
    def probabilities(self) -> Floats:
        return self.marginals[:, 1::2].sum(axis=1)

    def probability(self, first: int, pattern: list[bool]) -> float:
        """That the words from `first` on are wrong and right just so."""
        mass = self.marginals[first] * self._agreeing[int(pattern[0])]
        for word, is_wrong in enumerate(pattern[1:], first + 1):
            mass = mass @ self._step(word) * self._agreeing[int(is_wrong)]
        return float(mass.sum())

    def given_previous(self, labels: Column, offsets: Ints) -> Floats:
        """Per word: the probability of its label, given that of the word before."""
        joint = self.transitions[shifted(labels, offsets, -1)] * self.messages
        firsts = offsets[:-1][offsets[1:] > offsets[:-1]]
        joint[firsts] = self.marginals[firsts]
        return joint[np.arange(len(labels)), labels] / sum(joint.T)

    def all_right(self, offsets: Ints) -> Floats:
        """Per utterance: the probability that none of its words is wrong."""
        if len(self.transitions) > 2:  # With label pairs, many paths mean that.
            bounds = pairwise(offsets.tolist())
            return floats(
                [self.probability(a, [False] * (b - a)) if b > a else 1 for a, b in bounds]
            )
        stays_right = self.given_previous(np.zeros(len(self.marginals), int), offsets)
        return reduce_groups(np.multiply, stays_right, offsets, 1)

    def best_patterns(self, first: int, stop: int, count: int) -> list[tuple[float, Flags]]:
        """An utterance's likeliest patterns of wrong words, with their probabilities."""
        if first == stop:
            return [(1.0, np.zeros(0, bool))]
        mass, ending, log_scale = self.marginals[first][None], np.zeros(1, int), 0.0
        history = []
        for word in range(first, stop):
            mass = mass @ self._step(word) if word > first else mass
            mass = (mass[:, None] * self._agreeing).reshape(-1, mass.shape[1])
            # Patterns with the same last two words have the same future, so only the best matter.
            ending = (ending[:, None] % 2 * 2 + [0, 1]).ravel()
            order = np.lexsort((-mass.sum(axis=1), ending))
            kept = order[
                np.arange(len(order)) - np.searchsorted(ending[order], ending[order]) < count
            ]
            history.append(kept)
            log_scale += np.log(mass.max())
            mass, ending = mass[kept] / mass.max(), ending[kept]
        best = np.argsort(-mass.sum(axis=1), kind="stable")[:count]
        probabilities, patterns = mass.sum(axis=1)[best] * np.exp(log_scale), []
        for kept in reversed(history):
            best, is_wrong = np.divmod(kept[best], 2)
            patterns.append(is_wrong > 0)
        return list(zip(probabilities.tolist(), np.array(patterns[::-1]).T, strict=True))

    @property
    def _agreeing(self) -> Column:
        """Which labels mean right, and which wrong."""
        return np.arange(len(self.transitions)) % 2 == np.arange(2)[:, None]

    def _step(self, word: int) -> Floats:
        """The distribution of a word's label, given each label of the word before."""
        joint = self.transitions * self.messages[word]
        return joint / joint.sum(axis=1, keepdims=True)


def runs_in(is_wrong: Flags) -> list[tuple[int, int]]:
    """The start and stop of each run in one utterance."""
    starts, stops = runs(is_wrong, ints([0, len(is_wrong)]))
    return list(zip(starts.tolist(), stops.tolist(), strict=True))


def collapse(words: list[str], is_wrong: list[bool]) -> list[str]:
    return [
        COLLAPSED if wrong else word
        for word, wrong, follows_wrong in zip(words, is_wrong, [False, *is_wrong], strict=False)
        if not (wrong and follows_wrong)
    ]
