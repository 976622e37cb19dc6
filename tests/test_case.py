"""The one rule for case."""

import pytest

import kaldi_cnerr
from kaldi_cnerr.scoring.case import case_counts, tells_case_apart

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
