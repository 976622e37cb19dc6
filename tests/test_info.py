"""`info`."""

import json
from dataclasses import replace
from pathlib import Path

import kaldi_cnerr


def test_a_trained_model_is_described(cli, model):
    facts = json.loads(cli("info", model, "--json").out)
    (origin,) = facts["trained_on"]
    assert (origin["kind"], origin["frame_shift"]) == ("word-aligned Kaldi lattices", 0.03)
    assert facts["settings"] == {"lmwt": 10, "wip": 0, "beam": None, "decode_mbr": True}
    assert facts["needs"] == [] and facts["held_out"]["nce"] > 0.25
    text = cli("info", model).out
    assert "--lmwt 10" in text and next(iter(facts["strongest_features"])) in text


def test_a_model_of_format_1_is_described(cli):
    text = cli("info", Path(__file__).parent / "data/format-1-lm.model").out
    assert "does not record" in text and "ngram" in text


def test_what_a_model_needs_is_named_and_not_loaded(cli, model):
    trained = kaldi_cnerr.load_model(model)
    names = "opinion.agrees", "neural.word", "mine.x"
    curves = [replace(c, feature=n) for c, n in zip(trained.encoder.curves, names, strict=False)]
    encoder = replace(trained.encoder, curves=curves + trained.encoder.curves[3:])
    replace(trained, encoder=encoder, saved={"neural": {"name": "no/such"}}).save("model")
    text = cli("info", "model").out
    assert "--second-opinion" in text and "no/such" in text and "'mine', which is not" in text
