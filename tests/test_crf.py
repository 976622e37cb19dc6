"""Our inference against CRFsuite's, and what training makes of little data."""

from dataclasses import replace

import numpy as np
import pycrfsuite
import pytest
from support import DECODE, EXAMPLE, LANG

import kaldi_cnerr
from kaldi_cnerr.core.columns import ints
from kaldi_cnerr.features.templates import FeatureTemplate
from kaldi_cnerr.model import regularisation
from kaldi_cnerr.model.crfsuite import CrfsuiteTrainer
from kaldi_cnerr.model.crfsuite_items import items_of
from kaldi_cnerr.model.encoding import fit_encoder
from kaldi_cnerr.model.logistic import LogisticTrainer
from kaldi_cnerr.model.taught_words import TaughtWords


@pytest.mark.parametrize("label_count", [2, 4])
def test_marginals_are_the_taggers(tmp_path, label_count):
    rng = np.random.default_rng(label_count)
    real, codes = rng.normal(-5, 2, 200), rng.integers(3, size=200)
    labels = (real + codes + rng.normal(size=200)).astype(int) % label_count
    table = {"real": real, "symbol": codes.astype(np.uint64)}
    encoder = fit_encoder(
        [FeatureTemplate("real", (-1, 0, 1)), FeatureTemplate("symbol", (-1, 0), 2)],
        table,
        labels > 0,
    )
    design = encoder.encode(table, 200)
    words = TaughtWords.of(encoder, design, ints([0, 200]), labels, np.zeros(1, int))
    trainer = CrfsuiteTrainer(words, label_count)
    crf = trainer.train_into(tmp_path / "crf", c2=0.5)

    tagger = pycrfsuite.Tagger()
    tagger.open(str(tmp_path / "crf"))
    tagger.set(items_of(words, trainer.names, 0, 200))
    expected = [[tagger.marginal(str(y), t) for y in range(label_count)] for t in range(200)]
    assert np.abs(crf.posterior(design, ints([0, 200])).marginals - expected).max() < 1e-4


def nce_on_test(tmp_path, **how):
    kaldi_cnerr.apply(DECODE, lang=LANG, **how).write_ctm(tmp_path / "ctm")
    return kaldi_cnerr.score(tmp_path / "ctm", EXAMPLE / "data/test/text").nce


def train(data=EXAMPLE / "data/train"):
    reading = kaldi_cnerr.Reading(lmwt=10)
    return kaldi_cnerr.train(EXAMPLE / "exp/decode_train", lang=LANG, data=data, reading=reading)


def test_models_beat_the_posterior(tmp_path, model):
    assert nce_on_test(tmp_path, posterior=True) < 0
    assert nce_on_test(tmp_path, model=model) > 0.25
    assert nce_on_test(tmp_path) > 0


def test_three_hundred_words_give_a_sane_model(tmp_path):
    lines = (EXAMPLE / "data/train/text").read_text().splitlines(keepends=True)
    (tmp_path / "text").write_text("".join(lines[::10]))
    model = train(tmp_path)
    assert model.training["words"] < 350
    for head, crf in model.heads.items():
        assert crf.weights.any() == (head not in model.training.get("constant_heads", ()))
    assert nce_on_test(tmp_path, model=model) > 0.2


def test_averaged_shards_are_nearly_as_good_as_one(tmp_path, monkeypatch, model):
    monkeypatch.setattr(regularisation, "SHARD_WORDS", 1600)
    assert nce_on_test(tmp_path, model=train()) > nce_on_test(tmp_path, model=model) - 0.03


def test_a_model_knows_words_by_spelling_not_by_id(cli, model):
    """Saved networks number their words afresh."""
    cli("convert", DECODE, "--lang", LANG, "--format=networks", "-o", "networks")
    expected = cli("apply", DECODE, "--lang", LANG, "--model", model, "-o", "-").ctm
    assert cli("apply", "networks", "--model", model, "-o", "-").ctm == expected


def test_pooled_corpora_bind_the_settings_that_they_share(cli, example):
    pooled = []
    for name, lmwt in ("train", 9), ("test", 12):
        (example / f"exp/decode_{name}/wer_{lmwt}").write_text("%WER 30.0\n")
        pooled += "--corpus", example / f"exp/decode_{name}", LANG, example / f"data/{name}"
    cli("train", *pooled, "--beam=6", "--preset=posterior", "-o", "model")
    run = cli("apply", example / "exp/decode_test", "--lang", LANG, "--model=model", "-o", "ctm")
    assert "lmwt 12 (wer_12); wip 0, beam 6, decode-mbr true (the model)" in run.err


def test_the_archives_of_a_decode_share_one_lm_weight():
    archives = sorted(EXAMPLE.glob("exp/decode_train/lat.*.gz"))
    model = kaldi_cnerr.train(archives, lang=LANG, data=EXAMPLE / "data/train", preset="posterior")
    assert 5 < model.settings["lmwt"] < 25


def noisy_words():
    """Thirty utterances in three folds, whose errors come in runs."""
    rng = np.random.default_rng(0)
    real, codes = rng.normal(size=300), rng.integers(3, size=300)
    noise = rng.normal(size=100).repeat(3)
    labels = (real + np.roll(codes, 1) + noise > 1.5).astype(int)
    labels[::7] = -1
    table = {"real": real, "symbol": codes.astype(np.uint64)}
    templates = [FeatureTemplate("real", (-1, 0, 1)), FeatureTemplate("symbol", (-1, 0), 2)]
    encoder, offsets = fit_encoder(templates, table, labels > 0), ints(np.arange(0, 301, 10))
    design = encoder.encode(table, 300)
    return TaughtWords.of(encoder, design, offsets, labels, np.arange(30) % 3), design, offsets


def test_logistic_regression_is_crfsuites_on_lone_words():
    words, design, offsets = noisy_words()
    folds = words.folds.repeat(np.diff(words.offsets))
    lone = replace(words, offsets=ints(np.arange(len(folds) + 1)), folds=folds)
    ours, oracle = LogisticTrainer(words), CrfsuiteTrainer(lone, 2)
    for c2, without in (6, 1), (1.5, 1), (1.5, -1):
        found, expected = (
            each.train(c2, without).probabilities(design, offsets) for each in (ours, oracle)
        )
        assert np.abs(found - expected).max() < 0.01


@pytest.mark.parametrize("without", [-1, 2])
def test_given_crfsuites_transitions_we_find_its_state_weights(without):
    words, design, offsets = noisy_words()
    expected = CrfsuiteTrainer(words, 2).train(1.5, without)
    assert np.ptp(expected.transitions) > 0.3
    found = LogisticTrainer(words).train(1.5, without, expected.transitions)
    difference = found.probabilities(design, offsets) - expected.probabilities(design, offsets)
    assert np.abs(difference).max() < 0.01
