# cython: boundscheck=False
"""Align hypotheses with references as sclite does, ties and alternatives included.

A sentence with alternatives is a series of steps. A step is a word, which follows one earlier
step, or a join, where two alternatives meet. Step 0 is the start.
"""

from collections.abc import Callable
from typing import Any

import cython
import numpy as np
from cython.cimports.libc.string import memcmp
from cython.cimports.libcpp.vector import vector

from kaldi_cnerr.core.columns import Column, Flags, Ints
from kaldi_cnerr.core.errors import FormatError
from kaldi_cnerr.scoring import sentences
from kaldi_cnerr.scoring.sentences import MatchRules, Sentences

IntView: Any = cython.typedef(cython.int[::1])
ByteView: Any = cython.typedef(cython.uchar[::1])
FloatView: Any = cython.typedef(cython.double[::1])
TableView: Any = cython.typedef(cython.int[:, ::1])

MAX_WORD_PAIRS = 25_000**2
"""In one utterance. Each pair takes a byte."""

OPEN = cython.declare(cython.int, sentences.OPEN)
CLOSE = cython.declare(cython.int, sentences.CLOSE)
NULL_WORD = cython.declare(cython.int, sentences.NULL_WORD)
FRAGMENT = cython.declare(cython.int, sentences.FRAGMENT)
DIAGONAL = cython.declare(cython.uchar, 0)
INSERTION = cython.declare(cython.uchar, 1)
DELETION = cython.declare(cython.uchar, 2)
TIE_UNIT = cython.declare(cython.double, 2.0**-28)


@cython.final
@cython.cclass
class _Steps:
    """One sentence. A join has the word -1, and its second alternative is the step before it."""

    token: vector[cython.int]
    word: vector[cython.int]
    source: vector[cython.int]

    @cython.cfunc
    def load(self, tokens: IntView, start: cython.int, end: cython.int) -> cython.void:
        entries = cython.declare(vector[cython.int])
        exits = cython.declare(vector[cython.int])
        self.token.assign(1, -1)
        self.word.assign(1, -1)
        self.source.assign(1, 0)
        current: cython.int = 0
        for at in range(start, end):
            if tokens[at] >= 0:
                current = self.add(at, tokens[at], current)
            elif tokens[at] == OPEN:
                entries.push_back(current)
                exits.push_back(-1)
            else:
                if exits.back() >= 0:
                    current = self.add(at, -1, exits.back())
                exits.pop_back()
                if tokens[at] == CLOSE:
                    entries.pop_back()
                else:
                    exits.push_back(current)
                    current = entries.back()

    @cython.cfunc
    def add(self, token: cython.int, word: cython.int, source: cython.int) -> cython.int:
        self.token.push_back(token)
        self.word.push_back(word)
        self.source.push_back(source)
        return self.word.size() - 1


@cython.final
@cython.cclass
class _Aligner:
    reference: _Steps
    hypothesis: _Steps
    key: IntView
    kind: IntView
    skip_cost: FloatView
    letters: ByteView
    letter_offsets: IntView
    moves: vector[cython.uchar]
    """At a join, `DIAGONAL` stands for the first alternative."""
    rows: vector[vector[cython.double]]
    prices: vector[cython.double]

    def __init__(self, vocabulary: MatchRules) -> None:
        self.reference, self.hypothesis = _Steps(), _Steps()
        self.key, self.kind, self.skip_cost = vocabulary.key, vocabulary.kind, vocabulary.skip_cost
        self.letters, self.letter_offsets = vocabulary.letters, vocabulary.letter_offsets

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def match(self, this: cython.int, that: cython.int) -> cython.bint:
        kinds: cython.int = self.kind[this] | self.kind[that]
        if not kinds & (NULL_WORD | FRAGMENT):
            return self.key[this] == self.key[that]
        if kinds & NULL_WORD:
            return False
        verdict: cython.int = self.completes(this, that)
        if verdict < 0:
            verdict = self.completes(that, this)
        return verdict if verdict >= 0 else self.key[this] == self.key[that]

    @cython.cfunc
    @cython.exceptval(check=False)
    def completes(self, part: cython.int, whole: cython.int) -> cython.int:
        """Whether `whole` ends as `-part` does or begins as `part-` does; -1 with no hyphen."""
        first, whole_first = self.letter_offsets[part], self.letter_offsets[whole]
        size: cython.int = self.letter_offsets[part + 1] - first - 1
        spare: cython.int = self.letter_offsets[whole + 1] - whole_first - size
        if size > 0 and self.letters[first] == ord("-"):
            first, whole_first = first + 1, whole_first + spare
        elif size <= 0 or self.letters[first + size] != ord("-"):
            return -1
        letters = cython.address(self.letters[0])
        return spare >= 0 and memcmp(letters + first, letters + whole_first, size) == 0

    @cython.cfunc
    def fill(self, tie_break: Any) -> cython.void:
        """Find the best move into each cell, keeping only the rows of costs still needed."""
        reference, hypothesis = self.reference, self.hypothesis
        height: cython.Py_ssize_t = reference.word.size()
        width: cython.Py_ssize_t = hypothesis.word.size()
        last_use = cython.declare(vector[cython.int])
        last_use.resize(height)
        for i in range(height):
            last_use[reference.source[i]] = i
        self.moves.resize(height * width)
        self.rows.resize(height)
        self.prices.resize(width)
        ties: TableView
        tie_row: IntView
        tie_column: IntView
        if tie_break is not None:
            these, tie_row = _distinct(reference.word)
            those, tie_column = _distinct(hypothesis.word)
            ties = tie_break(these, those)
        spare = cython.declare(vector[cython.double])
        for i in range(height):
            self.rows[i].swap(spare)
            self.rows[i].resize(width)
            word, source = reference.word[i], reference.source[i]
            if i > 0 and word < 0:
                self.join_rows(i, source)
                self.rows[i - 1].swap(spare)
                self.rows[i - 1] = vector[cython.double]()
            else:
                for j in range(1, width if i > 0 else 0):
                    if hypothesis.word[j] >= 0:
                        self.prices[j] = 4 * (not self.match(word, hypothesis.word[j]))
                        if tie_break is not None:
                            self.prices[j] += TIE_UNIT * ties[tie_row[i], tie_column[j]]
                self.word_row(i, source, tie_break is None)
            if i > 0 and last_use[source] == i:
                self.rows[source].swap(spare)
                self.rows[source] = vector[cython.double]()

    @cython.cfunc
    def join_rows(self, i: cython.Py_ssize_t, source: cython.Py_ssize_t) -> cython.void:
        width: cython.Py_ssize_t = self.prices.size()
        for j in range(width):
            first, second = self.rows[source][j], self.rows[i - 1][j]
            self.rows[i][j] = min(first, second)
            self.moves[i * width + j] = DELETION if second < first else DIAGONAL

    @cython.cfunc
    def word_row(
        self, i: cython.Py_ssize_t, source: cython.Py_ssize_t, is_single: cython.bint
    ) -> cython.void:
        """sclite adds in single precision, and with `@` the rounding decides ties."""
        width: cython.Py_ssize_t = self.prices.size()
        row, above, prices = self.rows[i].data(), self.rows[source].data(), self.prices.data()
        words, sources = self.hypothesis.word.data(), self.hypothesis.source.data()
        moves, skip_cost = self.moves.data() + i * width, cython.address(self.skip_cost[0])
        deletion: cython.double = skip_cost[self.reference.word[i]] if i > 0 else 0
        row[0], moves[0] = _rounded(above[0] + deletion, is_single) if i > 0 else 0, DELETION
        move: cython.uchar
        for j in range(1, width):
            best: cython.double = row[sources[j]]
            if words[j] < 0:
                move = INSERTION if row[j - 1] < best else DIAGONAL
                best = min(best, row[j - 1])
            else:
                best, move = _rounded(best + skip_cost[words[j]], is_single), INSERTION
                if i > 0:
                    deleted: cython.double = _rounded(above[j] + deletion, is_single)
                    paired: cython.double = _rounded(above[sources[j]] + prices[j], is_single)
                    if deleted < best:
                        best, move = deleted, DELETION
                    if paired <= best:
                        best, move = paired, DIAGONAL
            row[j], moves[j] = best, move

    @cython.cfunc
    def trace(self, partner: IntView, is_match: ByteView, is_deleted: ByteView) -> cython.void:
        reference, hypothesis = self.reference, self.hypothesis
        width: cython.Py_ssize_t = hypothesis.word.size()
        i: cython.Py_ssize_t = reference.word.size() - 1
        j: cython.Py_ssize_t = width - 1
        while i > 0 or j > 0:
            move = self.moves[i * width + j]
            if i > 0 and reference.word[i] < 0:
                i = reference.source[i] if move == DIAGONAL else i - 1
            elif j > 0 and hypothesis.word[j] < 0:
                j = hypothesis.source[j] if move == DIAGONAL else j - 1
            elif move == DELETION:
                is_deleted[reference.token[i]] = True
                i = reference.source[i]
            elif move == INSERTION:
                partner[hypothesis.token[j]] = -1
                j = hypothesis.source[j]
            else:
                partner[hypothesis.token[j]] = reference.token[i]
                is_match[hypothesis.token[j]] = self.match(reference.word[i], hypothesis.word[j])
                i, j = reference.source[i], hypothesis.source[j]


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _rounded(cost: cython.double, is_single: cython.bint) -> cython.double:
    return cython.cast(cython.float, cost) if is_single else cost


def _distinct(words: Any) -> tuple[Column, Ints]:
    distinct, index = np.unique(np.maximum(words, 0), return_inverse=True)
    return distinct, index.astype(np.int32)


def align(
    references: Sentences,
    hypotheses: Sentences,
    vocabulary: MatchRules,
    tie_break: Callable[[Column, Column], Ints] | None = None,
) -> tuple[Ints, Flags, Flags]:
    """Each hypothesis token's partner and whether they match; and which references are deleted.

    The partner is an index into `references.tokens`, -1 for an inserted word, or -2 for markup
    and the alternatives not taken. `tie_break` gives a table of penalties for pairing these
    reference words with those hypothesis words; among the cheapest alignments, the least sum wins.
    """
    heights, widths = np.diff(references.offsets), np.diff(hypotheses.offsets)
    for index in np.flatnonzero(heights.astype(np.int64) * widths > MAX_WORD_PAIRS):
        sizes = f"{heights[index]:,} reference words by {widths[index]:,} hypothesis words"
        raise FormatError(f"an utterance of {sizes} is past the limit of 25,000 by 25,000")
    partner = np.full(len(hypotheses.tokens), -2, np.int32)
    is_match, is_deleted = np.zeros(len(partner), bool), np.zeros(len(references.tokens), bool)
    partners: IntView = partner
    matches: ByteView = is_match.view(np.uint8)
    deletions: ByteView = is_deleted.view(np.uint8)
    reference: IntView = references.tokens
    hypothesis: IntView = hypotheses.tokens
    rows: IntView = references.offsets
    columns: IntView = hypotheses.offsets
    aligner: _Aligner = _Aligner(vocabulary)
    for utterance in range(rows.shape[0] - 1):
        aligner.reference.load(reference, rows[utterance], rows[utterance + 1])
        aligner.hypothesis.load(hypothesis, columns[utterance], columns[utterance + 1])
        aligner.fill(tie_break)
        aligner.trace(partners, matches, deletions)
    return partner, is_match, is_deleted
