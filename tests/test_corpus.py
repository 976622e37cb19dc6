"""Floors on real speech. These need the evaluation corpus."""

import json
import sys

import pytest
from support import agreement, kaldi_ctm, shell

import kaldi_cnerr


@pytest.mark.parametrize(
    ("decode", "lmwt", "shift"),
    [
        ("nnet/decode_libri_test", 10, 0.03),
        ("nnet/decode_libri_test_raw", 10, 0.03),
        ("nnet/decode_libri_test_rescored", 10, 0.03),
        ("gmm/decode_libri_test", 15, 0.01),
    ],
)
def test_kaldis_answer(kaldi, shared, cli, decode, lmwt, shift):
    decode, lang = shared / "corpus/exp" / decode, shared / "corpus/lang"
    ours = cli("apply", decode, "--lang", lang, "--posterior", "-o", "-").ctm
    assert agreement(kaldi_ctm(decode, lang, lmwt, shift), ours, shift) >= 0.985


@pytest.mark.parametrize(
    ("system", "name", "floor"),
    [("nnet", "libri", 0.405), ("gmm", "libri", 0.33), ("nnet", "cv", 0.42)],
)
def test_the_default_model_beats_kaldis_calibration(sclite, shared, tmp_path, system, name, floor):
    corpus, ctm = shared / "corpus", tmp_path / "ctm"
    decode, lang = f"{corpus}/exp/{system}/decode_{name}", corpus / "lang"
    model = kaldi_cnerr.train(f"{decode}_train", lang=lang, data=corpus / f"data/{name}_train")
    kaldi_cnerr.apply(f"{decode}_test", lang=lang, model=model).write_ctm(ctm)
    text = corpus / f"data/{name}_test/text"
    graded = json.loads(shell(f"{sys.executable} {shared}/tools/grade.py {text} {ctm}"))
    assert graded["nce"] >= floor
    assert kaldi_cnerr.score(ctm, text).nce == pytest.approx(graded["nce"], abs=0.001)
