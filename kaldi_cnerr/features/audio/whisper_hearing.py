"""Features from what Whisper expected, both when it wrote freely and when it followed our words.

The forced pass has our words for context, errors and all. The free pass has Whisper's own, so
each word is also looked up there, at the place that an alignment gives it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Floats, Ints, ints, offsets_of
from kaldi_cnerr.core.networks import NULL, ConfusionNetworks
from kaldi_cnerr.features.audio.whisper_text import find_words, fold, space_in, spelling
from kaldi_cnerr.features.audio.whisper_tokens import Heard, Steps, Tokens
from kaldi_cnerr.features.audio.whisper_windows import Passage
from kaldi_cnerr.features.table import Table, logit, slot_sums, weighed
from kaldi_cnerr.features.witness import Witness
from kaldi_cnerr.scoring.labels import label

_WORST = -20.0
_FLOOR = 1e-4


class Pass:
    """One kind of pass over all of a batch's windows, as a row for each step."""

    def __init__(self, windows: Sequence[Steps], tokens: Tokens) -> None:
        self.offsets = offsets_of([len(steps.token) for steps in windows])
        self.steps = steps = Steps(*map(np.concatenate, zip(*windows, strict=True)))
        self._tokens = tokens
        self._likeliest = tokens.caseless[steps.likeliest]
        # A word is not less likely because Whisper would have put a comma first.
        self._of_words = np.log(np.maximum(-np.expm1(steps.punctuation_score), _FLOOR))
        self._totals = np.append(0, steps.score.clip(_WORST).cumsum(dtype=float))

    def opening(self, rows: Column, token: Column) -> Floats:
        """The log-probability that a word starts with this token, in any case; or of the end."""
        steps, wanted = self.steps, self._tokens.caseless[token]
        scores = steps.likeliest_scores[rows]
        found = np.where(self._likeliest[rows] == wanted[:, None], scores, -np.inf)
        # A token that was not kept is less likely than the last that was.
        is_written = self._tokens.caseless[steps.token[rows]] == wanted
        least = np.where(is_written, steps.score[rows], scores[:, -1] - 2)
        word = np.maximum(np.logaddexp.reduce(found, axis=1), least) - self._of_words[rows]
        end = np.logaddexp(steps.end_score[rows], steps.punctuation_score[rows])
        return np.where(token == self._tokens.end, end, word).clip(_WORST, 0)

    def word(self, first: Column, stop: Column) -> Floats:
        """The log-probability of the words that were written in these rows."""
        rest = self._totals[stop] - self._totals[first + 1]
        return self.opening(first, self.steps.token[first]) + rest


class _OwnWord(NamedTuple):
    text: str
    first: int
    stop: int


class _Places(NamedTuple):
    """Each of our scored words, and after each window's the place at which its text ends."""

    word: Ints
    """Counted through the batch, or -1 for an end."""
    utterance: Ints
    row: Ints
    """Where it starts in the forced pass."""
    stop: Ints
    own_row: Ints
    """Where it would start in the free pass."""
    partner: Ints
    """Whisper's word that is aligned with it, or -1."""


class WhisperHearing:
    def __init__(
        self,
        networks: ConfusionNetworks,
        passages: Sequence[Passage],
        heard: Sequence[Heard],
        tokens: Tokens,
        language: str,
    ) -> None:
        self._networks, self._tokens, self._language = networks, tokens, language
        self._free = Pass([window.own for window in heard], tokens)
        self._forced = Pass([window.ours for window in heard], tokens)
        by_window = list(map(self._own_words, passages, heard, self._free.offsets.tolist()))
        own = [word for words in by_window for word in words]
        self._own_scores = self._free.word(
            ints([w.first for w in own]), ints([w.stop for w in own])
        )
        first_windows = np.searchsorted(
            [passage.utterance for passage in passages], np.arange(len(networks.keys) + 1)
        )
        offsets = offsets_of([len(words) for words in by_window])[first_windows]
        self.witness = Witness(offsets, [word.text for word in own], np.exp(self._own_scores))
        self._places = places = self._find_places(passages, heard, by_window)
        self._token = np.where(places.word < 0, tokens.end, self._forced.steps.token[places.row])
        """Per place: the one that it starts with."""

    def _own_words(self, passage: Passage, heard: Heard, first_row: int) -> list[_OwnWord]:
        text = heard.own.text
        prose, ends = self._tokens.decode(text), self._tokens.text_ends(text)
        words = []
        for start, stop in find_words(prose, set(passage.spellings), self._language):
            first, last = bisect_right(ends, start), bisect_left(ends, stop)
            words.append(_OwnWord(fold(prose[start:stop]), first_row + first, first_row + last + 1))
        return words

    def _find_places(
        self, passages: Sequence[Passage], heard: Sequence[Heard], own: Sequence[list[_OwnWord]]
    ) -> _Places:
        ours = [p.spellings[: len(h.spans)] for p, h in zip(passages, heard, strict=True)]
        aligned = label([[word.text for word in words] for words in own], ours, by_spelling=True)
        partners, places = iter(aligned.partner.tolist()), []
        for window, passage in enumerate(passages):
            base, first_own = self._forced.offsets[window], aligned.reference_offsets[window]
            theirs, utterance = own[window], passage.utterance
            own_end = theirs[-1].stop if theirs else self._free.offsets[window]
            # A text that was cut short has no step after its last word.
            own_rows = [
                *(w.first for w in theirs),
                min(own_end, self._free.offsets[window + 1] - 1),
            ]
            following, stop = 0, base
            for word, (first, stop) in zip(passage.words, heard[window].spans + base, strict=False):
                partner = next(partners)
                at = following if partner < 0 else partner - first_own
                following = following if partner < 0 else at + 1
                places.append((word, utterance, first, stop, own_rows[at], partner))
            places.append((-1, utterance, stop, stop + 1, own_rows[following], -1))
        return _Places(*ints(places).T)

    def word_features(self) -> Table:
        """`skip_gain` is for the next word in this one's place; `likeness` is to Whisper's word."""
        networks, places, forced = self._networks, self._places, self._forced
        scored = np.flatnonzero(places.word >= 0)
        word, _, row, stop, own_row, partner = (column[scored] for column in places)
        token, following = self._token[scored], self._token[scored + 1]
        spellings = map(spelling, networks.vocabulary.spell(networks.words[word]))
        theirs = [*self.witness.words, ""]
        likeness = [
            SequenceMatcher(None, ours, theirs[other]).ratio()
            for ours, other in zip(spellings, partner.tolist(), strict=True)
        ]
        columns = {
            "forced": _odds(forced.word(row, stop) / (stop - row)),
            "skip_gain": forced.opening(row, following) - forced.opening(row, token),
            "free": _odds(self._free.opening(own_row, token)),
            "likeness": np.array(likeness),
        }
        count = len(networks.words)
        table = {name: _spread(values, word, count) for name, values in columns.items()}
        table["is_unspellable"] = 1 - _spread(1, word, count)
        if networks.has_rivals:
            table["posterior"] = _rescored(networks, self.entry_features(networks)["forced_gain"])
        return table

    def entry_features(self, networks: ConfusionNetworks) -> Table:
        """Entries are judged by their first tokens, and a null arc by that of the next word."""
        slots, is_null = networks.entry_slots, networks.word == NULL
        place, holds_word = (column[slots] for column in self._slot_places(networks))
        skipped = self._token[place + holds_word]
        lower, capital, count = self._spell(networks)
        # The rivals of a word that was not scored have nothing to be compared with.
        is_placed = holds_word | is_null[networks.chosen][slots]
        is_scored = is_placed & (is_null | (count > 0))
        table: Table = {"is_unspellable": 1.0 * ~is_scored, "tokens": np.log1p(count)}
        for name, each, rows in (
            ("forced", self._forced, self._places.row[place]),
            ("free", self._free, self._places.own_row[place]),
        ):
            score = np.maximum(
                *(each.opening(rows, np.where(is_null, skipped, way)) for way in (lower, capital))
            )
            table[name] = is_scored * _odds(score)
            table[f"{name}_gain"] = is_scored * (score - score[networks.chosen][slots])
        return table

    def _slot_places(self, networks: ConfusionNetworks) -> tuple[Column, Flags]:
        """Per slot: its word's place or else the next in its utterance, and which it is."""
        places = self._places
        is_word = networks.word[networks.chosen] != NULL
        words_before = is_word.cumsum() - is_word
        utterance = np.repeat(np.arange(len(networks.keys)), np.diff(networks.slot_offsets))
        is_last = np.append(np.diff(places.utterance) > 0, True)
        usable = np.flatnonzero((places.word >= 0) | is_last)
        # With the utterance added, the end of one comes before the first word of the next.
        position = np.where(is_last, networks.word_offsets[places.utterance + 1], places.word)
        order = (position + places.utterance)[usable]
        place = usable[np.searchsorted(order, words_before + utterance)]
        return place, is_word & (places.word[place] == words_before)

    def _spell(self, networks: ConfusionNetworks) -> Ints:
        """Per entry: its first token, that with a capital, and its tokens (0 if unspellable)."""
        distinct, inverse = np.unique(networks.word, return_inverse=True)
        space, rows = space_in(self._language), []
        for word in networks.vocabulary.spell(distinct):
            if word in networks.vocabulary.fillers or not (text := spelling(word)):
                rows.append((0, 0, 0))
                continue
            lower, capital = (self._tokens.encode(space + way) for way in (text, text.capitalize()))
            rows.append((lower[0], capital[0], min(len(lower), len(capital))))
        return ints(rows).reshape(-1, 3)[inverse].T


def _odds(score: Column) -> Floats:
    """Of a log-probability. Near certainty matters as much as near impossibility."""
    return score.clip(_WORST) - np.log(_FLOOR - np.expm1(np.minimum(score, 0)))


def _spread(values: Column | int, words: Column, count: int) -> Floats:
    """Words that were not scored get 0, which says nothing either way."""
    column = np.zeros(count)
    column[words] = values
    return column


def _rescored(networks: ConfusionNetworks, gain: Floats) -> Floats:
    """The log-odds of each word, when its rivals' flattened posteriors are moved by their gains."""
    mass = weighed(networks, "fifth") * np.exp(gain / 2)
    return logit(
        mass[networks.word_entries] / np.maximum(slot_sums(networks, mass), _FLOOR), _FLOOR
    )
