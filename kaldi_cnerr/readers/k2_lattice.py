"""A k2 lattice, as `k2.to_str` writes it.

An arc is a line: two states, a label, any other labels, any lists of labels in brackets, and a
score. Arcs into the final state have the label -1, and that state has the last line to itself.
"""

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Floats, ints, offsets_of, spans
from kaldi_cnerr.core.errors import FormatError, InputError
from kaldi_cnerr.core.networks import NULL
from kaldi_cnerr.kaldi.lang_dir import WRONG_LANG, Lang
from kaldi_cnerr.lattice.arrays import FINAL
from kaldi_cnerr.readers.content import utterance_id
from kaldi_cnerr.readers.htk_lattice import WordGraph

_LAST_LABEL = -1
_OPEN, _CLOSE = -2, -3
"""Stand for brackets, so that a whole file is one column of numbers."""
_MAX_NUMBER, _MAX_SCORE = 1 << 30, 1e12
_SCALES = 1.0, 0.0
"""A score is a log-probability, with the LM's weight in it already."""


def read_k2(text: bytes, file: str, lang: Lang | None) -> WordGraph:
    """It has no times: the text gives neither a frame rate nor where a word ends."""
    if lang is None:
        raise InputError(file, "its words are integer ids", WRONG_LANG)
    arcs = _Arcs(text, file)
    first_word, counts = arcs.word_fields()
    sizes = np.maximum(counts, 1)
    labels = np.where(counts.repeat(sizes) > 0, arcs.fields[spans(first_word, sizes)], NULL)
    ids, word = np.unique(ints(np.where(labels == _LAST_LABEL, NULL, labels)), return_inverse=True)
    if not (is_known := lang.has(ids)).all():
        cause = f"word id {ids[is_known.argmin()]} is not in the words.txt of {lang.path}"
        raise InputError(file, cause, WRONG_LANG)

    # An arc with several words becomes a chain through new states.
    chains = offsets_of(sizes)
    source = arcs.final + 1 + np.arange(len(word))
    target, cost = source + 1, np.zeros(len(word))
    source[chains[:-1]], target[chains[1:] - 1] = arcs.source, arcs.target
    cost[chains[:-1]] = -arcs.score
    columns = {
        "source": ints(np.r_[source, arcs.final]),
        "target": ints(np.r_[target, FINAL]),
        "word": np.r_[word + 1, 0],
        "graph": np.zeros(len(word) + 1),
        "acoustic": np.r_[cost, 0],
        "frames": np.zeros(len(word) + 1, np.int32),
    }
    is_possible = np.isfinite(columns["acoustic"])
    spellings = ["<eps>", *(lang.vocabulary.spelling(at) if at else "<eps>" for at in ids)]
    columns = {name: column[is_possible] for name, column in columns.items()}
    return WordGraph(utterance_id(file), _SCALES, spellings, columns)


class _Arcs:
    """A file's arcs, checked against k2's rules."""

    def __init__(self, text: bytes, file: str) -> None:
        self.fields = fields = _numbers(text)
        ends = np.flatnonzero(np.isnan(fields))
        starts = np.r_[0, ends[:-1] + 1]
        lines = np.flatnonzero(ends > starts)
        last, self._lines = lines[-1], lines[:-1]
        self._starts, self._scores = starts[self._lines], ends[self._lines] - 1
        is_closed = len(lines) > 1 and ends[last] - starts[last] == 1
        has_labels = self._scores - self._starts >= 2
        if not is_closed or _LAST_LABEL not in fields[self._starts[has_labels] + 2]:
            cause = "does not end as a k2 lattice does, with arcs labelled -1 and the final state"
            raise InputError(file, cause, "Write it whole with k2.to_str, and not as OpenFst")
        self._require(self._scores - self._starts >= 3, "is not an arc with a label and a score")

        is_whole = (fields == np.floor(fields)) & (fields >= _CLOSE) & (fields < _MAX_NUMBER)
        is_whole[ends] = is_whole[self._scores] = True
        is_sound = np.logical_and.reduceat(is_whole, self._starts)
        self._require(is_sound, "has a state or label that is out of range, or not an integer")
        self.source, self.target, label = (fields[self._starts + at] for at in range(3))
        self.final, self.score = int(fields[starts[last]]), fields[self._scores]
        lower, higher = np.minimum(self.source, self.target), np.maximum(self.source, self.target)
        self._require(
            (lower >= 0) & (higher <= self.final), f"has a state that is not from 0 to {self.final}"
        )
        self._require(
            ((label == _LAST_LABEL) == (self.target == self.final)) & (label >= _LAST_LABEL),
            "the label must be -1 into the final state, and negative nowhere else",
        )
        is_score = (np.abs(self.score) < _MAX_SCORE) | np.isneginf(self.score)
        self._require(is_score, "the score is beyond reason")
        is_like_label = np.where(label == _LAST_LABEL, self.score == _LAST_LABEL, self.score >= 0)
        if (is_like_label & (self.score == np.floor(self.score))).all():
            raise InputError(file, "its arcs have no scores", "Write it with k2.to_str")

    def word_fields(self) -> tuple[Column, Column]:
        """Per arc: where its words start among the fields, and how many they are.

        k2 writes attributes in order of name, so `aux_labels` is the first of its kind. It is
        taken to be ragged if any is, as in a lattice from an HLG graph that also has `tokens`.
        """
        opens, closes = (self._brackets(bracket) for bracket in (_OPEN, _CLOSE))
        has_lists = bool(opens.size or closes.size)
        if opens.shape != closes.shape:
            raise FormatError("its brackets are not in pairs")
        plain = (opens[:, 0] if has_lists else self._scores) - self._starts
        self._require(plain == plain[0], "has not as many labels as the first arc")
        if not has_lists:
            return self._starts + (3 if plain[0] > 3 else 2), np.ones_like(plain)
        following = np.c_[opens[:, 1:], self._scores]
        is_paired = ((opens < closes) & (closes + 1 == following)).all(axis=1)
        self._require(is_paired, "its brackets are not in pairs before the score")
        return opens[:, 0] + 1, closes[:, 0] - opens[:, 0] - 1

    def _brackets(self, bracket: int) -> Column:
        """Where they are, a row for each arc."""
        is_bracket = self.fields == bracket
        is_bracket[self._scores] = False
        found = np.flatnonzero(is_bracket)
        counts = found.searchsorted(self._scores) - found.searchsorted(self._starts)
        self._require(counts == counts[0], "has not as many lists of labels as the first arc")
        return found.reshape(len(counts), counts[0])

    def _require(self, holds: Flags, cause: str) -> None:
        if not holds.all():
            raise FormatError(cause, f"line {self._lines[holds.argmin()] + 1}")


def _numbers(text: bytes) -> Floats:
    """All the fields, with NaN at the end of each line."""
    if b"nan" in text.lower():
        raise FormatError("has a field that is NaN")
    spaced = (text + b"\n").replace(b"\n", b" nan ")
    spaced = spaced.replace(b"[", b" %d " % _OPEN).replace(b"]", b" %d " % _CLOSE)
    try:
        return np.array(spaced.split(), float)
    except ValueError as fault:
        raise FormatError(f"a field is malformed ({fault!s:.80})") from None
