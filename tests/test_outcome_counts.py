"""The quick counts behind collapsed WERs, against the aligner."""

import numpy as np
import pytest

from kaldi_cnerr.core.columns import ints, offsets_of
from kaldi_cnerr.scoring.labels import label
from kaldi_cnerr.scoring.outcome_counts import count_outcomes, have_markup
from kaldi_cnerr.scoring.sentences import CLOSE, OPEN, OR, Sentences, plain_rules, sclite_rules


def sentences(lists):
    return Sentences(ints(np.concatenate(lists)), offsets_of(list(map(len, lists))))


@pytest.mark.parametrize("vocabulary", [1, 2, 3, 6, 40])
def test_counts_are_the_aligners_ties_included(vocabulary):
    rng = np.random.default_rng(vocabulary)
    words = np.array([f"w{number}" for number in range(vocabulary)])
    for _ in range(200):
        sides = [[rng.integers(vocabulary, size=n) for n in rng.integers(90, size=2)] for _ in "rh"]
        expected = label(*([words[sentence] for sentence in side] for side in sides)).counts
        found = count_outcomes(*map(sentences, sides), plain_rules(words))
        assert found.tolist() == expected.tolist()


def test_markup_is_known():
    rules = sclite_rules(["a", "(b)", "c-", "@"])
    assert not have_markup(sentences([[0, 0]]), rules)
    for tokens in [0, 1], [2], [3], [OPEN, 0, OR, 0, CLOSE]:
        assert have_markup(sentences([tokens]), rules)
