"""`--correct`, as users meet it. The other recogniser has the true words, less some noise."""

import json
import pickle
import random

import numpy as np
import pytest
from support import DECODE, EXAMPLE, LANG

import kaldi_cnerr
from kaldi_cnerr import InputError, Reading

TEXT = EXAMPLE / "data/test/text"
TRAIN = EXAMPLE / "exp/decode_train"


def write_opinion(path, name):
    draw, lines = random.Random(0), []
    for row in map(str.split, (EXAMPLE / f"data/{name}/text").read_text().splitlines()):
        for at, word in enumerate(row[1:]):
            heard, sure = ("blah", 0.3) if draw.random() < 0.1 else (word.lower(), 0.9)
            lines.append(f"{row[0]} 1 {at / 3:.2f} 0.3 {heard} {sure}\n")
    path.write_text("".join(lines))
    return path


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("correction")
    decoded = kaldi_cnerr.apply(
        TRAIN, lang=LANG, data=EXAMPLE / "data/train", posterior=True, reading=Reading(lmwt=10)
    )
    opinion = write_opinion(home / "train.ctm", "train")
    kaldi_cnerr.train(decoded[::2], second_opinion=opinion, correct=True).save(home / "model")
    write_opinion(home / "test.ctm", "test")
    return home


def applied(home, **options):
    opinion, data = home / "test.ctm", EXAMPLE / "data/test"
    return kaldi_cnerr.apply(
        DECODE, lang=LANG, data=data, model=home / "model", second_opinion=opinion, **options
    )


def flags(home):
    return DECODE, "--lang", LANG, "--model", home / "model", "--second-opinion", home / "test.ctm"


def test_correction_beats_both_systems_and_stays_calibrated(home):
    before, after = (kaldi_cnerr.score(applied(home, correct=on)) for on in (False, True))
    assert after.wer < 0.7 * min(before.wer, kaldi_cnerr.score(home / "test.ctm", TEXT).wer)
    assert after.ece < 0.03 and after.nce > 0.2


def test_without_the_flag_no_word_changes(home, cli):
    plain = cli("apply", DECODE, "--lang", LANG, "--lmwt=10", "--posterior", "-o-").ctm
    assert [line[:5] for line in cli("apply", *flags(home), "-o-").ctm] == [x[:5] for x in plain]


def test_corrected_words_are_in_order_and_in_the_decodes_case(home):
    for utterance in applied(home, correct=True):
        times = [time for word in utterance.words for time in (word.start, word.end)]
        assert np.diff([0, *times, utterance.duration]).min() > -1e-6
        assert all(word.end > word.start and word.text.isupper() for word in utterance.words)


@pytest.mark.parametrize("correct", [False, True])
def test_rivals_have_confidences_and_are_still_pairs(home, cli, correct):
    transcripts = applied(home, correct=correct)
    words = [word for utterance in transcripts for word in utterance.words]
    assert all(w.confidence + sum(r.confidence for r in w.rivals) < 1 + 1e-9 for w in words)
    rival = max((rival for w in words for rival in w.rivals), key=lambda each: each.confidence)
    assert rival == (rival.word, rival.posterior) and rival.confidence > 0.2
    assert pickle.loads(pickle.dumps(rival)).confidence == rival.confidence

    lines = cli("apply", *flags(home), *["--correct"] * correct, "--format=jsonl", "-o-").out
    last = json.loads(lines.splitlines()[-1])
    written = [rival["confidence"] for word in last["words"] for rival in word["rivals"]]
    held = [rival.confidence for word in transcripts[-1].words for rival in word.rivals]
    assert written and written == pytest.approx(held, abs=1e-4)


def test_other_models_neither_correct_nor_rate_rivals(cli, model):
    command = "apply", DECODE, "--lang", LANG, "-o-"
    for which in [], ["--posterior"], ["--model", model]:
        cli(*command, *which, "--correct").fails_with("--correct", "trained with it")
    first = json.loads(cli(*command, "--model", model, "--format=jsonl").out.splitlines()[0])
    assert {key for word in first["words"] for rival in word["rivals"] for key in rival} == {
        "word",
        "posterior",
    }


def test_every_command_writes_the_same_corrected_words(home, cli, tmp_path):
    transcripts = applied(home, correct=True)
    expected = {each.id: [word.text for word in each.words] for each in transcripts}
    data = "--data", EXAMPLE / "data/test"
    assert cli("select", *flags(home), *data, "--correct", "--hours=9", "-o", "kept").status == 0
    rows = list(map(str.split, (tmp_path / "kept/text").read_text().splitlines()))
    assert {row[0]: row[1:] for row in rows} == expected
    assert cli("weights", *flags(home), "--correct", "-o", "weights.ark").status == 0
    transcripts.write_weights(tmp_path / "held.ark")
    assert (tmp_path / "held.ark").read_bytes() == (tmp_path / "weights.ark").read_bytes()
    assert "held-out WER" in cli("info", home / "model").out


def test_a_scorer_corrects_one_best_input_even_if_it_has_no_words(tmp_path):
    words = "one two three four five six".split()
    draw, ours, theirs, references = random.Random(1), [], [], {}
    for key in (f"u{number:03}" for number in range(120)):
        references[key] = said = draw.sample(words, 5)
        for at, word in enumerate(said):
            heard = draw.choices([word, "oops", None], [7, 2, 1])[0]
            ours += [f"{key} 1 {at} 0.9 {heard} {draw.random():.2f}\n"] if heard else []
            theirs.append(f"{key} 1 {at} 0.9 {word}\n")
    (tmp_path / "ours").write_text("".join(ours))
    (opinion := tmp_path / "theirs").write_text("".join(theirs))
    options = {"ref": references, "second_opinion": opinion, "correct": True}
    model = kaldi_cnerr.train(tmp_path / "ours", **options)
    scorer = kaldi_cnerr.Scorer(model, correct=True, second_opinion=opinion)
    for content in "u007 1 1 0.9 oops 0.5\n", {"text": ""}:
        assert [w.text for w in scorer(content, id="u007")[0].words] == references["u007"]
    assert not scorer({"text": ""}, id="silent")[0].words

    found = kaldi_cnerr.crossval(tmp_path / "ours", preset="default", folds=2, **options)
    assert found["default+correct"].wer < 2 and found["default"].wer > 20


def test_with_nothing_to_gain_no_word_changes(cli, tmp_path):
    draw, lines, references = random.Random(2), [], {}
    for key in (f"u{number:03}" for number in range(60)):
        references[key] = [draw.choice("aaaz") for _ in range(8)]
        sure = [draw.uniform(0, 0.6) + 0.4 * (word == "a") for word in references[key]]
        lines += [f"{key} 1 {at} 0.9 a {sure[at]:.2f}\n" for at in range(8)]
    (ours := tmp_path / "ours").write_text("".join(lines))
    model = kaldi_cnerr.train(ours, ref=references, correct=True, preset="posterior")
    model.save(tmp_path / "model")
    run = cli("apply", ours, "--model=model", "--correct", "-o-")
    assert run.out == cli("apply", ours, "--model=model", "-o-").out
    assert "changes no word" in run.err
    with pytest.raises(InputError, match="one utterance"):
        (tmp_path / "one").write_text("".join(f"u 1 {t} 1 a 0.{t}\n" for t in range(1, 30)))
        kaldi_cnerr.train(tmp_path / "one", ref={"u": list("aaz" * 10)}, correct=True)
