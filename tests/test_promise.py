"""`accept_error`: the bound, its coverage, and what the commands say."""

import json
import math

import numpy as np
import pytest

import kaldi_cnerr as cnerr
from kaldi_cnerr.scoring.bounds import design_effects, grouped_bound, upper_bound
from kaldi_cnerr.scoring.promise import Sample, find_promise


def simulate(random, speakers, words, chance):
    """Speakers differ in size and error rate, and so do their utterances, with a mean of 1."""
    sizes = (words * random.lognormal(0, 0.7, speakers)).astype(int) + 1
    speaker = np.repeat(range(speakers), sizes)
    utterance = np.arange(len(speaker)) // 12 + speaker
    confidence = random.random(len(speaker)).round(4)
    factor = random.lognormal(-0.125, 0.5, speakers)[speaker]
    factor *= random.gamma(2, 0.5, utterance[-1] + 1)[utterance]
    is_wrong = random.random(len(speaker)) < factor * chance(confidence)
    return Sample(confidence, is_wrong, speaker, utterance)


def thresholds(speakers, words, chance):
    random = np.random.default_rng(7)
    samples = (simulate(random, speakers, words, chance) for _ in range(300))
    return np.array([find_promise(sample, 5, "sample").threshold for sample in samples])


@pytest.mark.parametrize(("speakers", "words"), [(2, 800), (5, 400), (20, 150), (100, 20)])
def test_coverage(speakers, words):
    # Of the words from 0.5 up, 5% are wrong. 8% is 5% and the noise of 300 trials.
    found = thresholds(speakers, words, lambda confidence: 0.2 * (1 - confidence))
    assert np.mean(found < 0.5) <= 0.08
    assert np.nanmedian(found) < 0.85


def test_the_search_finds_no_luck_in_useless_confidences():
    found = thresholds(20, 150, lambda confidence: 0.051)
    assert np.mean(~np.isnan(found)) <= 0.08


@pytest.mark.parametrize(("wrong", "words"), [(0, 150), (1, 40), (5, 100), (40, 1000)])
def test_the_bound_is_the_binomial_one(wrong, words):
    p = float(upper_bound(np.array(wrong / words), np.array(words), 0.05))
    tail = sum(math.comb(words, k) * p**k * (1 - p) ** (words - k) for k in range(wrong + 1))
    assert tail == pytest.approx(0.05, abs=0.002)


@pytest.mark.parametrize(("freedom", "student"), [(1, 6.314), (4, 2.132), (30, 1.697)])
def test_few_groups_add_students_margin(freedom, student):
    share, words = np.array(0.5), np.array(2500)
    margin = grouped_bound(share, words, np.array(1), freedom, 0.05) - upper_bound(
        share, words, 0.05
    )
    assert margin / 0.01 == pytest.approx(student - 1.645, abs=0.005)


def test_the_design_effect_of_equal_groups():
    group, is_wrong = np.tile(range(4), 50), np.random.default_rng(0).random(200) < 0.3
    effect, freedom = design_effects(group, is_wrong, np.array([100, 200]))
    for index, words in enumerate((100, 200)):
        rates = is_wrong[:words].reshape(-1, 4).mean(axis=0)
        independent = rates.mean() * (1 - rates.mean()) / words
        assert effect[index] == pytest.approx(rates.var(ddof=1) / 4 / independent)
    assert freedom == pytest.approx([3, 3])


def flawless(speakers, words, confidence=0.57):
    rows = np.arange(words)
    return Sample(np.full(words, confidence), np.zeros(words, bool), rows % speakers, rows)


@pytest.mark.parametrize("confidence", [0.57, 0.57009])
def test_a_threshold_has_four_decimals_and_accepts_its_own_words(confidence):
    threshold, bound = find_promise(flawless(20, 1000, confidence), 2, "sample")
    assert threshold == 0.57
    assert 0.29 < bound < 0.35  # The rule of three.


@pytest.mark.parametrize(
    ("sample", "advice"),
    [
        (flawless(20, 100), "About 200 words of 40 speakers might. These support `accept_error` 4"),
        (flawless(1, 5000), "two speakers"),
        (flawless(1, 0), "two speakers"),
        (flawless(20, 1000, math.nan), "every word a confidence"),
    ],
)
def test_no_promise_without_the_data(sample, advice, caplog):
    assert np.isnan(find_promise(sample, 2, "sample")).all()
    assert advice in caplog.text


@pytest.fixture
def test_ctm(example, model, tmp_path):
    path = tmp_path / "test.ctm"
    cnerr.apply(example / "exp/decode_test", lang=example / "lang", model=model).write_ctm(path)
    return path


def test_the_printed_threshold_gives_the_same_figures(cli, example, test_ctm):
    command = "score", test_ctm, "--data", example / "data/test"
    found = json.loads(cli(*command, "--accept-error", 25, "--json").out)
    assert found["accepted_error"] < found["accepted_error_bound"] <= 25
    table = cli(*command, "--accept-error", 25).out.splitlines()
    printed = next(line.split()[1] for line in table if line.startswith("threshold"))
    again = json.loads(cli(*command, "--threshold", printed, "--json").out)
    assert again == found | {"accepted_error_bound": None}
    confidences = np.loadtxt(test_ctm, usecols=5)
    assert found["accepted"] == pytest.approx(100 * np.mean(confidences >= float(printed)))
    score = cnerr.score(test_ctm, data=example / "data/test", accept_error=25)
    assert score.threshold == found["threshold"]


def test_a_refusal_has_no_figure_of_a_threshold(cli, example, test_ctm):
    ref = example / "data/test/text"
    run = cli("score", test_ctm, "--ref", ref, "--accept-error", 0.1, "--json", "--segments")
    found = json.loads(run.out)
    assert {found[key] for key in ("threshold", "accepted", "accepted_error", "cer")} == {None}
    assert found["nce"] > 0
    assert "cannot support" in run.err
    assert "no utt2spk" in run.err


def test_crossval_gives_each_preset_a_threshold(example):
    inputs = {"lang": example / "lang", "data": example / "data/train"}
    found = cnerr.crossval(example / "exp/decode_train", **inputs, folds=2, accept_error=15)
    assert found["posterior"].threshold != found["default"].threshold
    for score in found["posterior"], found["default"]:
        assert score.accepted_error < score.accepted_error_bound <= 15


@pytest.mark.parametrize("options", [{"accept_error": 101}, {"accept_error": 2, "recall": 0.5}])
def test_wrong_arguments(options):
    with pytest.raises(cnerr.InputError, match="accept_error"):
        cnerr.compare("test.ctm", "text", **options)
