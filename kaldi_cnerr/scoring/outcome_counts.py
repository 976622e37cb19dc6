# cython: boundscheck=False
"""Count what `align` would find in sentences with no markup, 21 hypothesis words at a time.

With sclite's costs, the cheapest alignment is the one that earns most at 3 points for a match and
1 for a substitution. If each word `w` is written as the three symbols `$ w w`, those points are
the length of the longest common subsequence (Tiskin's blow-up), which integer addition finds for
many columns at once (Crochemore, Iliopoulos, Pinzon and Reid, 2001).
"""

from typing import Any

import cython
from cython.cimports.libcpp.vector import vector

from kaldi_cnerr.core.columns import Ints, ints
from kaldi_cnerr.scoring.sentences import MatchRules, Sentences

IntView: Any = cython.typedef(cython.int[::1])
Size: Any = cython.typedef(cython.Py_ssize_t)
Bits: Any = cython.typedef(cython.ulonglong)

# A block has three bits for each of its words, and the top bit for a carry.
BLOCK_WORDS = cython.declare(cython.int, 21)
ALL_SYMBOLS = cython.declare(cython.ulonglong, 0o777_777_777_777_777_777_777)
DOLLARS = cython.declare(cython.ulonglong, 0o111_111_111_111_111_111_111)
FIRST_WORD = cython.declare(cython.ulonglong, 0b110)


@cython.final
@cython.cclass
class _Table:
    """The points that the first `i` reference words earn with the first `j` hypothesis words."""

    blocks: Size
    bits: vector[cython.ulonglong]
    """Per row and block: 0 for each symbol that adds a point."""
    carries: vector[cython.uchar]
    """Per row and block: the points gained on the row above, where the block starts."""
    last_place: vector[cython.int]
    """Per word: where the hypothesis last has it, or -1."""

    def __init__(self, vocabulary_size: int) -> None:
        self.last_place.assign(cython.cast(cython.size_t, vocabulary_size), -1)

    @cython.cfunc
    def fill(self, reference: IntView, hypothesis: IntView) -> cython.void:
        self.blocks = hypothesis.shape[0] // BLOCK_WORDS + 1
        self.bits.assign((reference.shape[0] + 1) * self.blocks, ALL_SYMBOLS)
        self.carries.resize(self.bits.size())
        earlier_place = cython.declare(vector[cython.int])
        for j in range(hypothesis.shape[0]):
            earlier_place.push_back(self.last_place[hypothesis[j]])
            self.last_place[hypothesis[j]] = j
        matches = cython.declare(vector[cython.ulonglong])
        for i in range(reference.shape[0]):
            matches.assign(self.blocks, 0)
            place = self.last_place[reference[i]]
            while place >= 0:
                matches[place // BLOCK_WORDS] |= FIRST_WORD << 3 * (place % BLOCK_WORDS)
                place = earlier_place[place]
            self.fill_row(i + 1, matches.data())
        for j in range(hypothesis.shape[0]):
            self.last_place[hypothesis[j]] = -1

    @cython.cfunc
    def fill_row(self, i: Size, matches: cython.p_ulonglong) -> cython.void:
        blocks = self.blocks
        row, carries = self.bits.data() + i * blocks, self.carries.data() + i * blocks
        first: Bits = 0
        second: Bits = 0
        third: Bits = 0
        for block in range(blocks):
            carries[block] = (first >> 63) + (second >> 63) + (third >> 63)
            first = _add_symbol(row[block - blocks], DOLLARS, first >> 63)
            second = _add_symbol(first & ALL_SYMBOLS, matches[block], second >> 63)
            third = _add_symbol(second & ALL_SYMBOLS, matches[block], third >> 63)
            row[block] = third & ALL_SYMBOLS

    @cython.cfunc
    def gain_on_left(self, i: Size, j: Size) -> cython.int:
        block, word = (j - 1) // BLOCK_WORDS, (j - 1) % BLOCK_WORDS
        bits: Bits = self.bits[i * self.blocks + block] >> 3 * word
        return 3 - (bits & 1) - (bits >> 1 & 1) - (bits >> 2 & 1)

    @cython.cfunc
    def gain_on_above(self, i: Size, j: Size) -> cython.int:
        gain: cython.int = self.carries[i * self.blocks + j // BLOCK_WORDS]
        for column in range(j - j % BLOCK_WORDS + 1, j + 1):
            gain += self.gain_on_left(i, column) - self.gain_on_left(i - 1, column)
        return gain

    @cython.cfunc
    def trace(self, reference: IntView, hypothesis: IntView, counts: IntView) -> cython.void:
        """As in sclite, a tie goes to a pair of words, and then to an insertion."""
        i, j = reference.shape[0], hypothesis.shape[0]
        while i > 0 and j > 0:
            if reference[i - 1] == hypothesis[j - 1]:
                outcome, i, j = 0, i - 1, j - 1
            elif self.gain_on_above(i, j) + self.gain_on_left(i - 1, j) == 1:
                outcome, i, j = 1, i - 1, j - 1
            elif self.gain_on_left(i, j) > 0:
                outcome, i = 2, i - 1
            else:
                outcome, j = 3, j - 1
            counts[outcome] += 1
        counts[2] += i
        counts[3] += j


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _add_symbol(bits: Bits, matches: Bits, carry: Bits) -> Bits:
    return (bits + (bits & matches) + carry) | (bits & ~matches)


def have_markup(sentences: Sentences, rules: MatchRules) -> bool:
    """Whether there are alternatives, or words that are optional, null or fragments."""
    return bool((sentences.tokens < 0).any() or rules.kind[sentences.tokens].any())


def count_outcomes(references: Sentences, hypotheses: Sentences, rules: MatchRules) -> Ints:
    """Correct, substituted, deleted and inserted words."""
    counts = ints([0, 0, 0, 0])
    totals: IntView = counts
    said: IntView = rules.key[references.tokens]
    written: IntView = rules.key[hypotheses.tokens]
    rows: IntView = references.offsets
    columns: IntView = hypotheses.offsets
    table: _Table = _Table(int(rules.key.max(initial=0)) + 1)
    for utterance in range(rows.shape[0] - 1):
        reference: IntView = said[rows[utterance] : rows[utterance + 1]]
        hypothesis: IntView = written[columns[utterance] : columns[utterance + 1]]
        table.fill(reference, hypothesis)
        table.trace(reference, hypothesis, totals)
    return counts
