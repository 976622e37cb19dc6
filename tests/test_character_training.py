"""Training on a language whose references have no spaces."""

import random

import pytest

import kaldi_cnerr as cnerr
from kaldi_cnerr.core.errors import InputError


@pytest.fixture
def unspaced(tmp_path):
    """A CTM of two-character words, references, and how many words have one wrong character."""
    rng, letters = random.Random(0), [chr(0x4E00 + at) for at in range(200)]
    lines, references, wrong = [], {}, 0
    for key in (f"u{number:02}" for number in range(60)):
        said = references[key] = "".join(rng.sample(letters, 16))
        for at in range(8):
            word, confidence = said[2 * at : 2 * at + 2], rng.uniform(0.5, 1)
            if rng.random() < 0.2:
                word, confidence, wrong = word[0] + "错", rng.uniform(0.1, 0.6), wrong + 1
            lines.append(f"{key} 1 {at} 1 {word} {confidence:.2f}\n")
    (tmp_path / "ctm").write_text("".join(lines))
    return tmp_path / "ctm", references, wrong


def test_only_words_with_a_wrong_character_are_wrong(unspaced):
    ctm, references, wrong = unspaced
    assert cnerr.train(ctm, ref=references, unit="char").training["wrong"] == wrong


def test_crossval_counts_errors_by_character(unspaced, tmp_path):
    ctm, references, wrong = unspaced
    text = tmp_path / "text"
    text.write_text("".join(f"{key} {said}\n" for key, said in references.items()))
    found = cnerr.crossval(ctm, ref=text, unit="char", preset="posterior", folds=2)["posterior"]
    assert (found.reference_words, found.substituted) == (960, wrong)
    assert found.nce > 0.5


def test_shifted_references_and_correction_are_refused(unspaced):
    ctm, references, _ = unspaced
    said = list(references.values())
    shifted = dict(zip(references, said[:40] + said[41:] + said[:1], strict=True))
    with pytest.raises(InputError, match="out of step"):
        cnerr.train(ctm, ref=shifted, unit="char")
    with pytest.raises(InputError, match="cannot go with"):
        cnerr.train(ctm, ref=references, unit="char", correct=True)
