"""Training from a few corrected utterances, which starts from the built-in model."""

import json
from dataclasses import replace

import numpy as np
import pytest
from support import DECODE, EXAMPLE, LANG

import kaldi_cnerr
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.corpus.lm_weight import LM_WEIGHTS, LmWeightTrials
from kaldi_cnerr.features.extractor import Extractor
from kaldi_cnerr.model import start
from kaldi_cnerr.model.model import DELETION, ERROR, load_built_in
from kaldi_cnerr.model.presets import find_presets
from kaldi_cnerr.tasks.train import fit_model
from kaldi_cnerr.tasks.train_options import TrainOptions
from kaldi_cnerr.tasks.training_data import ExampleMaker

TRAIN = EXAMPLE / "exp/decode_train"
LINES = (EXAMPLE / "data/train/text").read_text().splitlines(keepends=True)
PRESET = find_presets("default")["default"]
READING = kaldi_cnerr.Reading(lmwt=10)


def examples_of(decode, ref):
    options = TrainOptions(ref=ref)
    extractor = options.extractor({"default": PRESET})
    return ExampleMaker(Corpus(decode, LANG, reading=READING), extractor, options).read().examples


@pytest.fixture(scope="module")
def examples():
    return examples_of(TRAIN, EXAMPLE / "data/train/text")


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text").write_text("".join(LINES[::20]))
    return tmp_path / "text"


def log_odds(model, examples):
    design = model.encoder.encode(examples.table, len(examples))
    return np.diff(model.heads[ERROR].scores(design, examples.offsets))[:, 0]


def test_the_model_is_the_mean_of_the_built_in_one_and_the_samples_own(examples):
    sample = examples.take(np.arange(0, 280, 10))
    model = fit_model(sample, "default", PRESET, False, "")
    own = fit_model(sample, "default", replace(PRESET, starts_from_built_in=False), False, "")
    share = 35 / (35 + model.training["wrong"])
    mean = share * log_odds(load_built_in()[0], examples) + (1 - share) * log_odds(own, examples)
    assert np.ptp(log_odds(model, examples) - mean) < 1e-9
    assert DELETION in model.heads


def test_a_large_sample_leaves_the_built_in_model_out(model):
    facts = kaldi_cnerr.load_model(model).training
    assert facts["wrong"] > start.ENOUGH and "start" not in facts


def test_more_right_words_raise_the_confidences(examples):
    flawless = np.flatnonzero(examples.utterances["errors"] == 0)
    built_in = load_built_in()[0]
    odds = [log_odds(built_in, examples).mean()]
    for count in 1, len(flawless):
        model = fit_model(examples.take(flawless[:count]), "default", PRESET, False, "")
        assert model.training["wrong"] == 0
        assert model.insertion_share == built_in.insertion_share
        odds.append(log_odds(model, examples).mean())
    assert odds[0] > odds[1] > odds[2]


@pytest.mark.parametrize("flags", [(), ("--label-pairs",), ("--preset=portable",), ("--correct",)])
@pytest.mark.parametrize("sample", ["few", "flawless"])
def test_a_small_sample_gives_a_model_that_applies(cli, examples, text, sample, flags):
    if sample == "flawless":
        keys = set(examples.utterances["key"][examples.utterances["errors"] == 0][:3])
        text.write_text("".join(line for line in LINES if line.split()[0] in keys))
    run = cli("train", TRAIN, "--lang", LANG, "--lmwt=10", "--ref", text, "-o", "model", *flags)
    assert run.err.count("no reference") == 1 and "the built-in model makes up" in run.err
    assert json.loads(cli("info", "model", "--json").out)["words"] < 200
    cli("apply", DECODE, "--lang", LANG, "--model=model", "-o", "ctm")
    assert kaldi_cnerr.score("ctm", EXAMPLE / "data/test/text").ap_err > 0.6


def test_the_papers_presets_start_from_zero(text):
    model = kaldi_cnerr.train(TRAIN, lang=LANG, ref=text, preset="bechet-favre-posterior")
    assert "start" not in model.training


@pytest.mark.parametrize("is_converted", [False, True])
def test_only_utterances_with_references_get_features(
    cli, monkeypatch, examples, text, is_converted
):
    decode, extract, seen = TRAIN, Extractor.extract, []
    if is_converted:
        decode = "networks"
        cli("convert", TRAIN, "--lang", LANG, "--lmwt=10", "--format=networks", "-o", decode)
    monkeypatch.setattr(Extractor, "extract", lambda e, n: seen.extend(n.keys) or extract(e, n))
    found, expected = examples_of(decode, text), examples.take(np.arange(0, len(LINES), 20))
    assert sorted(seen) == expected.utterances["key"].tolist()
    for name, column in expected.table.items():
        assert np.allclose(found.table[name], column, atol=1e-4), name


@pytest.mark.parametrize(("words", "helped", "chosen"), [(300, 4, 10), (300, 5, 15), (5000, 1, 15)])
def test_on_few_words_only_a_clear_gain_changes_the_lm_weight(words, helped, chosen):
    errors = np.ones((len(LM_WEIGHTS), 8), int)
    errors[LM_WEIGHTS.index(15), :helped] = 0
    assert LmWeightTrials(list(LM_WEIGHTS), list("abcdefgh"), errors, words).best() == chosen
