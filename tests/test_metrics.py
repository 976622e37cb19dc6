"""The figures of `score`, against their definitions."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from support import shell

from kaldi_cnerr.scoring.metrics import Tally


@pytest.mark.parametrize("seed", range(5))
def test_figures_against_their_definitions(seed):
    rng = np.random.default_rng(seed)
    confidence = rng.integers(1, 20, 300) / 20
    is_wrong = rng.random(300) > confidence
    tally, wrong, right = (
        Tally.of(confidence, is_wrong),
        confidence[is_wrong],
        confidence[~is_wrong],
    )
    assert tally.auc() == pytest.approx(((np.sign(right - wrong[:, None]) + 1) / 2).mean())
    precisions = [is_wrong[confidence <= level].mean() for level in wrong]
    assert tally.average_precision() == pytest.approx(np.mean(precisions))
    rates = [((right < t).mean(), (wrong >= t).mean()) for t in np.arange(21) / 20]
    assert max(map(min, rates)) <= tally.equal_error_rate() / 100 <= min(map(max, rates))
    bins = (confidence * 10).astype(int)
    gaps = [abs((confidence - ~is_wrong)[bins == index].sum()) for index in range(10)]
    assert tally.calibration_error() == pytest.approx(sum(gaps) / 300)


@pytest.fixture
def score(cli):
    """Ann has an error at 0.6 and Bob one at 0.2. `better` is a little more sure of the truth."""
    Path("text").write_text("u a b c\nv d e\n")
    Path("utt2spk").write_text("u ann\nv bob\n")
    words = ("u", "a", 0.9), ("u", "x", 0.6), ("u", "c", 0.4), ("v", "y", 0.2), ("v", "e", 0.8)
    for name, gain in ("ctm", 0), ("better", 0.05):
        lines = (
            f"{key} 1 {time} 1 {word} {level + (-gain if word in 'xy' else gain):.2f}\n"
            for time, (key, word, level) in enumerate(words)
        )
        Path(name).write_text("".join(lines))
    return lambda *options: json.loads(cli("score", *options, "--data=.", "--json").out)


def test_both_labels_at_a_threshold(score):
    figures = score("ctm", "--threshold=0.7")
    expected = {"cer": 20, "cer_accept_all": 40, "precision_err": 2 / 3, "recall_err": 1}
    expected |= {
        "precision_correct": 1,
        "recall_correct": 2 / 3,
        "false_alarms": 1 / 3,
        "misses": 0,
    }
    assert {name: figures[name] for name in expected} == pytest.approx(expected)


def test_suggested_thresholds(score):
    assert score("ctm", "--precision=0.9")["threshold"] == 0.4
    assert score("ctm", "--precision=0.6")["threshold"] == 0.8
    assert score("ctm", "--recall=0.5")["threshold"] == 0.4


def test_by_speaker(score):
    speakers = score("ctm", "--by-speaker")["by_speaker"]
    assert {name: round(own["wer"]) for name, own in speakers.items()} == {"ann": 33, "bob": 50}


def test_side_by_side_with_paired_intervals(score, cli):
    first, second = score("ctm", "better")["ctms"]
    assert first["intervals"]["wer"] == pytest.approx([100 / 3, 50])
    assert second["differences"]["wer"] == [0, 0] and second["differences"]["nce"][0] > 0
    assert "33.33 to 50.00" in cli("score", "ctm", "better", "--data=.").out


def test_a_ctm_without_confidences_has_a_wer_alone(score):
    Path("bare").write_text("u 1 0 1 a\nv 1 0 1 d\n")
    figures = score("bare")
    assert (figures["wer"], figures["nce"], figures["cer"]) == (60, None, None)


def test_nce_counts_an_omitted_optional_word_as_sclite_does(cli, sclite):
    Path("stm").write_text("r 1 s 0 9 a (uh) b (um) c\n")
    Path("ctm").write_text("r 1 1 1 a 0.9\nr 1 2 1 x 0.3\nr 1 3 1 y 0.6\nr 1 4 1 c 0.8\n")
    report = shell("sctk sclite -r stm stm -h ctm ctm -F -D -o rsum stdout")
    expected = float(re.search(r"Sum .* (\S+) +\|", report)[1])
    found = json.loads(cli("score", "ctm", "--ref=stm", "--json").out)["nce"]
    assert found == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize(
    ("said", "options", "wer"),
    [("THE THE", [], 0), ("the The", [], 100), ("the The", ["--fold-case"], 0)],
)
def test_case_counts_only_where_both_sides_use_it(cli, said, options, wer):
    Path("text").write_text(f"u {said}\n")
    Path("ctm").write_text("u 1 0 1 The\nu 1 1 1 the\n")
    assert json.loads(cli("score", "ctm", "--ref=text", "--json", *options).out)["wer"] == wer
