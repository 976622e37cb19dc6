"""References as people type them give the labels of a clean file."""

import unicodedata
from pathlib import Path

import pytest

from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.corpus.labeller import Labeller

CLEAN = "u1 ÉTÉ A\u00a0B NAN\nu2 A NULL\n"
HEARD = "u1 1 0 1 ÉTÉ 1\nu1 1 1 1 A\u00a0B 1\nu1 1 2 1 NULL 1\nu2 1 0 1 A 1\nu2 1 1 1 <UNK> 1\n"


@pytest.fixture
def labels(cli):
    def mark(text, words="ÉTÉ A\u00a0B NAN A NULL <UNK>", **filters):
        Path("text").write_bytes(text if isinstance(text, bytes) else text.encode())
        Path("ctm").write_text(HEARD)
        Path("words.txt").write_text(
            "".join(f"{w} {i}\n" for i, w in enumerate(f"<eps> {words}".split(" ")))
        )
        corpus = Corpus("ctm", ".", ".")
        labeller = Labeller(corpus, **filters)
        heard = labeller.hear(*corpus.networks())
        truth = labeller.label(heard)[0]
        return truth.is_wrong[truth.is_scored].tolist()

    return mark


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" ", "\t ").replace("\n", " \n\n").rstrip(),
        "".join(reversed(CLEAN.splitlines(keepends=True))),
        unicodedata.normalize("NFD", CLEAN),
        CLEAN.lower(),
    ],
)
def test_variants(labels, text):
    assert labels(text) == [False, False, True, False, True]


def test_an_unused_entry_does_not_make_case_count(labels):
    assert not labels(CLEAN.replace("u2 A", "u2 a"), "ÉTÉ A\u00a0B a A NULL <UNK>")[3]


def test_references_in_another_encoding_than_the_words(labels):
    with pytest.raises(Exception, match="not UTF-8, unlike"):
        labels(CLEAN.encode("latin-1"))


def test_filters(labels):
    for name, rule in ("ref", "s/NAN/NULL/"), ("hyp", "s/<UNK>//"):
        Path(name).write_text(f"#!/bin/sed -f\n{rule}\n")
        Path(name).chmod(0o755)
    assert labels(CLEAN, ref_filter="ref", hyp_filter="hyp") == [False] * 4


def test_training_stops_when_nearly_every_word_is_wrong(cli, example):
    text = example / "data/train/text"
    rows = (line.split() for line in text.read_text().splitlines())
    text.write_text("".join(f"{row[0]} {'_x '.join(row[1:])}\n" for row in rows))
    command = "train", "example/exp/decode_train", "--lang=example/lang", "--data", text.parent
    cli(*command, "--lmwt=10", "-o", "model").fails_with("would be wrong", "_x", "and the decode")


@pytest.mark.parametrize(
    ("text", "phrase"), [("u1\u00a0A\n", "no-break space"), ("u1 \x1b[31mA\n", "colour codes")]
)
def test_ambiguous_references_are_refused(labels, text, phrase):
    with pytest.raises(Exception, match=phrase):
        labels(text)
