import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from kaldi_cnerr import load_model
from kaldi_cnerr.api.scorer import Scorer
from kaldi_cnerr.core.columns import ints
from kaldi_cnerr.core.error_spans import CrfPosterior
from kaldi_cnerr.core.utterances import utterances
from kaldi_cnerr.model.forward_backward import forward_backward
from kaldi_cnerr.model.origin import CostScale

CTM = "u 1 0 1 a 0.9\nu 1 1 1 b 0.5\n"


@pytest.mark.parametrize("labels", [2, 4])
def test_all_right_is_the_share_of_the_path_with_no_error(labels):
    random, offsets = np.random.default_rng(0), ints([0, 3, 3, 4, 6])
    scores, transitions = random.normal(size=(6, labels)), random.normal(size=(labels, labels))
    posterior = CrfPosterior(*forward_backward(scores, transitions, offsets), np.exp(transitions))
    expected = [
        posterior.probability(a, [False] * (b - a)) if b > a else 1 for a, b in pairwise(offsets)
    ]
    assert posterior.all_right(offsets) == pytest.approx(expected)


def test_a_worked_example():
    (scored,) = Scorer(posterior=True)(CTM).batches
    scored = replace(scored, deletion=np.array([0.2, 0]), words_per_gap=2, insertion_share=0.5)
    (utterance,) = utterances(scored)
    assert utterance.confidence == pytest.approx(0.9 * 0.5 * 0.8 * 0.9)
    assert utterance.expected_errors == pytest.approx(0.1 + 0.5 + 0.4)
    assert utterance.expected_wer == pytest.approx(100 / (2 - 0.3 + 0.4))


def test_the_built_in_model_gives_only_a_confidence(tmp_path):
    Scorer()(CTM).write_jsonl(tmp_path / "out")
    record = json.loads((tmp_path / "out").read_text())
    assert (record["expected_errors"], record["expected_wer"]) == (None, None)
    assert 0 < record["confidence"] <= min(word["confidence"] for word in record["words"])


@pytest.mark.parametrize(("seen", "right", "confidence"), [(0, 0, 0.1), (9, 8, 0.81)])
def test_an_utterance_with_no_words_is_right_as_often_as_in_training(
    model, seen, right, confidence
):
    model = load_model(model)
    model = replace(model, training=model.training | {"wordless": seen, "wordless_right": right})
    (utterance,) = Scorer(model, any_recogniser=True)({"text": ""})
    assert utterance.confidence == pytest.approx(confidence)
    assert (utterance.expected_errors, utterance.expected_wer) == (1, 100)


def test_costs_may_stray_further_in_a_few_words():
    trained = CostScale(1, 1)
    assert not CostScale(0.2, 0.2).is_unlike(trained, words=6)
    assert CostScale(0.2, 0.2).is_unlike(trained, words=10)
    assert CostScale(0.1, 0.1).is_unlike(trained, words=6)
