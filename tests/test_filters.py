"""Filters whose rules take several words, such as those that join sub-word units."""

from pathlib import Path

import pytest

import kaldi_cnerr
from kaldi_cnerr import InputError
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.corpus.labeller import Labeller
from kaldi_cnerr.kaldi.filters import WordFilter
from kaldi_cnerr.writers.ctm import CtmWords

JOIN = "s/@@ //g"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = "un@@ lock it re@@ do@@ ne".split()
    Path("ctm").write_text("".join(f"u 1 {t} 1 {w} 0.{9 - t}\n" for t, w in enumerate(words)))
    Path("text").write_text("u unlock the it redo\n")


def program(rule):
    Path("filter").write_text(f"#!/bin/sed -f\n{rule}\n")
    Path("filter").chmod(0o755)
    return "filter"


@pytest.mark.parametrize(
    ("rule", "sentence", "pieces"),
    [
        (JOIN, "un@@ lock lock", [(2, "unlock"), (1, "lock")]),
        (JOIN, "a@@ b@@ c " * 50, [(3, "abc")] * 50),
        ("s/ +//g", "walk +ing +s on", [(3, "walkings"), (1, "on")]),
        ("s/+ +//g", "re+ +do it", [(2, "redo"), (1, "it")]),
        ("s/new york city/nyc/", "in new york city", [(1, "in"), (3, "nyc")]),
        ("s/a m /a. m. /", "a m a", [(1, "a."), (1, "m."), (1, "a")]),
        ("s/<unk>//", "<unk> a <unk>", [(1, ""), (1, "a"), (1, "<unk>")]),
        ("s/-/ /g", "a-b c", [(1, "a b"), (1, "c")]),
    ],
)
def test_each_word_is_traced(rule, sentence, pieces):
    found, empty = WordFilter(program(rule))([sentence.split(), []])
    assert ([(size, " ".join(words)) for size, words in found], empty) == (pieces, [])


def test_a_filter_that_cannot_be_traced_is_refused():
    with pytest.raises(InputError, match="cannot be told apart"):
        WordFilter(program("s/ $/ stop /"))([list("abcdefghij")])


def test_units_share_their_words_label():
    corpus = Corpus("ctm", data=".")
    labeller = Labeller(corpus, hyp_filter=program(JOIN))
    heard = labeller.hear(*corpus.networks())
    truth = labeller.label(heard)[0]
    assert truth.is_wrong.tolist() == [False] * 3 + [True] * 3
    assert (truth.precedes_deletion.nonzero()[0].tolist(), truth.errors) == ([1], 2)


def test_units_that_nothing_joins_are_refused():
    corpus = Corpus("ctm", data=".")
    with pytest.raises(InputError, match="sub-word units such as un@@"):
        Labeller(corpus).hear(*corpus.networks())


def test_a_joined_word_has_its_units_span_and_lowest_confidence():
    (scored,) = kaldi_cnerr.apply("ctm", posterior=True).batches
    batch = CtmWords.of(scored).rewritten(WordFilter(program(f"{JOIN};s/it/i t/")))
    assert batch.vocabulary.spell(batch.word) == ["unlock", "i", "t", "redone"]
    assert (batch.start.tolist(), batch.end[-1]) == ([0, 2000, 2500, 3000], 6000)
    assert batch.confidence.tolist() == [8000, 7000, 7000, 4000]
