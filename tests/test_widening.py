"""The parts of correction, against worked examples and brute force."""

import random
from functools import cache

import numpy as np
import pytest
from support import DECODE, LANG

from kaldi_cnerr.core.columns import floats, ints, offsets_of
from kaldi_cnerr.core.networks import Vocabulary
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.features.correction.widening import widen
from kaldi_cnerr.features.lm_edits import Edits
from kaldi_cnerr.features.ngram.arpa import read_arpa
from kaldi_cnerr.features.witness import Witness
from kaldi_cnerr.model.lbfgs import minimise
from kaldi_cnerr.scoring.slot_alignment import PricedSlots, align_with_slots


@pytest.mark.parametrize("seed", range(40))
def test_the_alignment_is_the_cheapest(seed):
    draw = random.Random(seed)
    slots = [
        {key: draw.random() for key in [0, *draw.sample(range(1, 5), draw.randrange(3))]}
        for _ in range(draw.randrange(6))
    ]
    words = [draw.randrange(1, 6) for _ in range(draw.randrange(6))]

    @cache
    def least(i, j):
        ways = [least(i - 1, j) + slots[i - 1][0]] if i else []
        ways += [least(i, j - 1) + 1.2] if j else []
        ways += [least(i - 1, j - 1) + slots[i - 1].get(words[j - 1], 1)] if i and j else []
        return min(ways, default=0)

    unknown = np.full(len(slots), np.nan)
    priced = PricedSlots(
        ints([0, len(slots)]),
        offsets_of(list(map(len, slots))),
        ints([key for slot in slots for key in slot]),
        floats([cost for slot in slots for cost in slot.values()]),
        np.ones(len(slots)),
        1.2,
        unknown,
        unknown,
    )
    place, is_extra = align_with_slots(
        priced, ints([0, len(words)]), ints(words), np.zeros(len(words))
    )
    taken = dict(zip(place[~is_extra], np.array(words)[~is_extra], strict=True))
    cost = 1.2 * is_extra.sum() + sum(s.get(taken.get(i, 0), 1) for i, s in enumerate(slots))
    assert cost == pytest.approx(least(len(slots), len(words)))


def witness_of(sentences):
    return Witness(offsets_of(list(map(len, sentences))), [w for s in sentences for w in s])


def test_every_witness_can_be_read_off_the_widened_networks():
    draw, corpus = random.Random(0), Corpus(DECODE, LANG)
    networks = next(corpus.networks())

    def garbled(sentence):
        return [new for w in sentence for new in draw.choice(edits(w))]

    def edits(word):
        return [word.lower()], [word], [], ["zz"], ["x", "y", "z", word]

    heard = {name: list(map(garbled, networks.sentences())) for name in "ab"}
    widened = widen(networks, {n: witness_of(s) for n, s in heard.items()}, networks.vocabulary)
    wide = widened.networks
    assert wide.sentences() == networks.sentences()
    assert (wide.posterior[widened.original] == networks.posterior).all()
    assert np.add.reduceat(wide.posterior, wide.entry_offsets[:-1]) == pytest.approx(1, abs=1e-3)
    assert (wide.end - wide.start)[wide.word != 0].min() > 0
    for name, sentences in heard.items():
        said, witness = widened.said[name], witness_of(sentences)
        assert wide.vocabulary.spell(wide.word[said]) == [word.upper() for word in witness.words]
        assert (np.diff(wide.entry_slots[said]) > 0).all()
        assert (wide.entry_slots[said].searchsorted(wide.slot_offsets) == witness.offsets).all()


def test_an_insertions_gain_is_the_difference_between_two_sentences(tmp_path):
    (tmp_path / "lm").write_text(
        "\\data\\\nngram 1=4\nngram 2=3\nngram 3=1\n\n\\1-grams:\n-1 <s> -0.1\n-0.9 </s>\n"
        "-0.5 a -0.2\n-0.7 b -0.3\n\n\\2-grams:\n-0.2 <s> a\n-0.1 a b -0.4\n-0.6 b a\n\n"
        "\\3-grams:\n-0.05 a b a\n\n\\end\\\n"
    )
    model, vocabulary = read_arpa(tmp_path / "lm"), Vocabulary(["<eps>", "a", "b"])

    def rated(words, *edit):
        edit = edit or (ints([]), ints([]))
        return model.rate(Edits(vocabulary, ints(words), ints([0, len(words)]), *edit))

    words = [1, 1, 2, 1, 1]
    gains = rated(words, ints([0, 1, 2]), ints([2, 2, 2]), np.ones(3, bool)).gain
    longer = [rated([*words[:at], 2, *words[at:]]).word.sum() for at in range(3)]
    assert gains == pytest.approx(longer - rated(words).word.sum())


def test_the_minimum_of_a_quadratic_is_found():
    draw = np.random.default_rng(0)
    matrix, wanted = draw.normal(size=(60, 20)), draw.normal(size=60)

    def loss(point):
        miss = matrix @ point - wanted
        return miss @ miss, 2 * matrix.T @ miss

    best = np.linalg.lstsq(matrix, wanted, rcond=None)[0]
    assert minimise(loss, np.zeros(20)) == pytest.approx(best, abs=0.01)
