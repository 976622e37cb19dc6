"""Error segments, deletions, second opinions, and the JSON Lines that hold them."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
import toy
from support import DECODE, EXAMPLE, LANG, TEXT, TRAIN, jsonl

import kaldi_cnerr
from kaldi_cnerr.core.columns import ints
from kaldi_cnerr.core.error_spans import CrfPosterior
from kaldi_cnerr.model.forward_backward import forward_backward


@pytest.mark.parametrize("seed", range(4))
def test_runs_and_best_patterns_against_enumeration(seed):
    rng = np.random.default_rng(seed)
    scores, transitions = rng.normal(size=(7, 2)), rng.normal(size=(2, 2))
    belief = CrfPosterior(*forward_backward(scores, transitions, ints([0, 7])), np.exp(transitions))
    patterns = np.array(list(itertools.product([0, 1], repeat=7)))
    mass = scores[range(7), patterns].sum(1) + transitions[patterns[:, :-1], patterns[:, 1:]].sum(1)
    mass = np.exp(mass) / np.exp(mass).sum()
    run = [False, True, True, False]
    assert belief.probability(2, run) == pytest.approx(mass[(patterns[:, 2:6] == run).all(1)].sum())
    probabilities, best = zip(*belief.best_patterns(0, 7, 9), strict=True)
    assert probabilities == pytest.approx(np.sort(mass)[::-1][:9])
    assert np.array_equal(best, patterns[np.argsort(-mass)[:9]])


def test_a_worked_record(cli):
    lattice = toy.paths((0.4, "a b c d"), (0.35, "a e f d"), (0.25, "a g h d i"))
    command = "apply", *toy.write(lattice), "--posterior", "-o", "-"
    (record,) = jsonl(cli(*command, "--format=jsonl", "--nbest=1"))
    assert record["words"][1]["rivals"] == [
        {"word": "e", "posterior": 0.35},
        {"word": "g", "posterior": 0.25},
    ]
    assert [word["deletion"] for word in record["words"]] == [0, 0, 0, 0.25]
    (segment,) = record["segments"]
    assert [segment[key] for key in ("start", "end", "probability")] == [0.1, 0.3, 0.36]
    assert record["segmentations"] == [{"probability": 0.36, "runs": [[1, 3]]}]
    assert cli(*command, "--format=collapsed").out == f"utt {record['collapsed']}\n"
    assert record["collapsed"] == "a <ERROR> d"


def test_a_models_records_agree_with_its_ctm(cli, model):
    command = "apply", DECODE, "--lang", LANG, "--model", model, "-o", "-"
    records = jsonl(cli(*command, "--format=jsonl"))
    words = [(r["utterance"], w["word"], w["confidence"]) for r in records for w in r["words"]]
    assert words == [(line.file, line.word, line.confidence) for line in cli(*command).ctm]
    kaldi_cnerr.apply(DECODE, lang=LANG, model=model).write_jsonl("api")
    assert list(map(json.loads, Path("api").read_text().splitlines())) == records
    segments = [segment for record in records for segment in record["segments"]]
    assert len(segments) > 50
    assert all(
        0 < s["exact_probability"] <= s["probability"] and 0 < s["oov"] < 1 for s in segments
    )


def test_the_papers_example_of_collapsing(cli):
    Path("text").write_text("u I saw that man at Izamni\n")
    words = zip(
        ["I", "saw", "that", "man", "at", "is", "on", "me"],
        [0.9] * 5 + [0.3, 0.3, 0.6],
        strict=True,
    )
    Path("ctm").write_text("".join(f"u 1 {t} 1 {w} {c}\n" for t, (w, c) in enumerate(words)))
    score = json.loads(cli("score", "ctm", "--ref=text", "--segments", "--json").out)
    found = score["segments"]
    assert (score["wer"], found["error_length"], found["fertility"]) == (50, 3, 3)
    wer = {point["threshold"]: round(point["collapsed_wer"], 1) for point in found["curve"]}
    assert (wer[0.2], wer[0.5], wer[0.8], round(found["oracle_wer"], 1)) == (50, 33.3, 16.7, 16.7)


def test_a_second_opinion_is_used_and_then_required(cli):
    """The other recogniser is a cheat: it has the true words, at made-up times."""
    for name in "train", "test":
        rows = (line.split() for line in (EXAMPLE / f"data/{name}/text").read_text().splitlines())
        lines = (f"{r[0]} 1 {t / 3} 0.3 {w.lower()}\n" for r in rows for t, w in enumerate(r[1:]))
        Path(name).write_text("".join(lines))
    assert cli("train", *TRAIN, "--second-opinion=train", "-o", "model").status == 0
    command = "apply", DECODE, "--lang", LANG, "--model=model", "-o", "ctm"
    cli(*command).fails_with("--second-opinion")
    cli(*command, "--second-opinion=train").fails_with("has no words for 80 utterances")
    assert not Path("ctm").exists()
    cli(*command, "--second-opinion=test")
    assert kaldi_cnerr.score("ctm", TEXT).nce > 0.9


def test_training_explains_itself(model):
    facts = kaldi_cnerr.load_model(model).training
    assert facts["nce"]["error"] > facts["posterior_nce"] > 0.1
    assert "posterior" in next(iter(facts["influence"]))
