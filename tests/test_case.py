"""The one rule for case."""

import random

import pytest

import kaldi_cnerr
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.corpus.labeller import Labeller
from kaldi_cnerr.readers.ctm import read_ctm
from kaldi_cnerr.readers.references import load_references
from kaldi_cnerr.scoring.case import case_counts, tells_case_apart
from kaldi_cnerr.scoring.scored_alignment import align_ctm

MANY = " ".join(f"W{number}" for number in range(300))
BUCKWALTER = "bisomi {ll~ahi maA xalaqa gaAsiqK <i*aA >aHadN"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Essen essen wir", True),
        (BUCKWALTER, True),
        ("THE CAT <unk> <UNK> [noise] [NOISE] !SIL !sil sil SIL", False),
        (f"{MANY} THE The", False),
        ("McCoy has an iPhone", False),
        ("\u00e9 e\u0301", False),
        ("", False),
    ],
)
def test_which_vocabularies_tell_case_apart(words, expected):
    assert tells_case_apart(words.split()) == expected


def test_case_counts_only_if_both_sides_use_it():
    words = BUCKWALTER.split()
    assert case_counts(words, words)
    assert not case_counts(words, [*BUCKWALTER.lower().split(), "<UNK>"])
    assert not case_counts(BUCKWALTER.lower().split(), words)


@pytest.mark.parametrize(("case_sensitive", "wer"), [(False, 0), (None, 50), (True, 100)])
def test_only_fold_case_folds_more_than_sclite_does(tmp_path, case_sensitive, wer):
    (tmp_path / "stm").write_text("r 1 s 0.0 2.0 ÉTÉ CAT\n")
    (tmp_path / "ctm").write_text("r 1 0 1 été 0.9\nr 1 1 1 cat 0.9\n")
    (found,) = kaldi_cnerr.compare(
        tmp_path / "ctm", tmp_path / "stm", case_sensitive=case_sensitive
    )
    assert found.wer == wer


@pytest.mark.parametrize("seed", range(24))
def test_trainings_labels_are_scores_however_the_jobs_are_split(tmp_path, seed):
    rng = random.Random(seed)
    styles = ["a b c <unk> <UNK>", "A B C <unk>", "a A b B c", BUCKWALTER, BUCKWALTER.lower()]
    said, heard = (
        [rng.choices(words.split(), k=rng.randint(1, 4)) for _ in range(6)]
        for words in (rng.choice(styles), rng.choice(styles))
    )
    (tmp_path / "text").write_text("".join(f"u{i} {' '.join(s)}\n" for i, s in enumerate(said)))
    jobs = [tmp_path / f"{i}.ctm" for i in range(6)]
    for i, words in enumerate(heard):
        jobs[i].write_text("".join(f"u{i} 1 {t} 1 {w} 0.5\n" for t, w in enumerate(words)))
    (whole := tmp_path / "all.ctm").write_text("".join(job.read_text() for job in jobs))
    references = load_references(tmp_path / "text", None)
    scored = align_ctm(
        read_ctm(whole), references, present_only=False, case_sensitive=None
    ).is_wrong.tolist()
    for inputs in whole, jobs:
        corpus = Corpus(inputs, data=tmp_path)
        labeller = Labeller(corpus)
        batches = list(map(labeller.hear, corpus.networks()))
        assert [flag for batch in batches for flag in labeller.label(batch)[0].is_wrong] == scored
