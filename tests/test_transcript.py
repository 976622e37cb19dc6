"""Judging supplied words, with the decode as a witness."""

import gzip
import json
import random
import subprocess
from itertools import pairwise

import numpy as np
import pytest
from support import EXAMPLE

import kaldi_cnerr
from kaldi_cnerr import InputError, Reading
from kaldi_cnerr.scoring.metrics import Tally

LANG, TEST, TRAIN = EXAMPLE / "lang", EXAMPLE / "exp/decode_test", EXAMPLE / "exp/decode_train"
AT_10 = Reading(lmwt=10)
CTM = """\
u 1 0.50 0.30 the 0.9
u 1 0.80 0.40 cat 0.8
u 1 2.00 0.50 sat 0.7
u 1 2.50 0.50 down 0.6
v 1 0.00 0.50 yes 1.0
"""


def text_of(part):
    lines = (EXAMPLE / "data" / part / "text").read_text().splitlines()
    return {key: words for key, *words in map(str.split, lines)}


def spoiled(text):
    chance, words = random.Random(0), sorted({word for each in text.values() for word in each})
    return {
        key: [chance.choice(words) if chance.random() < 0.08 else word for word in sentence]
        for key, sentence in text.items()
    }


def trained(transcript, inputs=TRAIN, **options):
    data = EXAMPLE / "data/train"
    return kaldi_cnerr.train(
        inputs, lang=LANG, data=data, transcript=transcript, reading=AT_10, **options
    )


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    path = tmp_path_factory.mktemp("planted") / "model"
    trained(EXAMPLE / "data/train/text").save(path)
    return path


@pytest.fixture
def judge(cli, tmp_path):
    def run(text, decode=CTM):
        (tmp_path / "decode").write_text(decode)
        (tmp_path / "text").write_text(text)
        flags = "--transcript text --posterior --format jsonl -o -".split()
        run = cli("apply", "decode", *flags)
        return run, [json.loads(line) for line in run.out.splitlines()]

    return run


def column(utterance, name):
    return [word[name] for word in utterance["words"]]


def test_a_replaced_word_takes_the_times_of_what_was_heard_which_is_its_rival(judge):
    _, (u, _) = judge("u The DOG, sat down.\nv yes\n")
    assert column(u, "word") == ["The", "DOG,", "sat", "down."]
    assert column(u, "posterior") == [0.9, 0, 0.7, 0.6]
    assert column(u, "start") == [0.5, 0.8, 2, 2.5]
    assert u["words"][1]["rivals"][0] == {"word": "cat", "posterior": 0.8}


def test_a_dropped_word_is_a_deletion_and_an_added_one_lies_in_the_pause(judge):
    _, (u, _) = judge("u the cat down\nv yes\n")
    assert column(u, "deletion") == [0, 0.7, 0]
    _, (u, _) = judge("u the cat then just sat down\nv yes\n")
    assert column(u, "posterior") == [0.9, 0.8, 0, 0, 0.7, 0.6]
    assert column(u, "start")[2:4] == [1.3, 1.6]


def test_words_stay_in_order_and_inside_the_utterance_whatever_is_supplied(judge):
    chance = random.Random(0)
    for _ in range(25):
        words = chance.choices("the cat sat down x y".split(), k=chance.randrange(9))
        _, (u, _) = judge(f"u {' '.join(words)}\nv yes\n")
        assert column(u, "word") == words
        times = [0, *(word[edge] for word in u["words"] for edge in ("start", "end")), 3]
        assert all(early <= late + 0.011 for early, late in pairwise(times))


def test_words_are_kept_where_nothing_was_decoded(judge):
    _, (u,) = judge("u hello there\n", "name u\nnumaligns 1\nposterior 1\nalign 0 *DELETE* 1\n")
    assert (column(u, "word"), column(u, "posterior")) == (["hello", "there"], [0, 0])


def test_words_are_kept_where_the_lattice_is_empty(tmp_path):
    (tmp_path / "lat").write_text("u\n0\n\n")
    how = {"lang": LANG, "reading": Reading(mdl=EXAMPLE / "exp/final.mdl"), "posterior": True}
    judged = kaldi_cnerr.apply(tmp_path / "lat", transcript={"u": "a b"}, **how)
    assert judged.columns()["posterior"].tolist() == [0, 0]


def test_utterances_that_either_side_lacks_are_named(judge):
    run, utterances = judge("u the cat sat down\nw no\n")
    assert [each["utterance"] for each in utterances] == ["u"]
    assert "1 decoded utterance that it lacks: v" in run.err
    assert "1 utterance with no decode: w" in run.err
    run, _ = judge("w no\n")
    assert run.status and "has none of the decoded utterances" in run.err


def test_other_speech_is_named_or_refused(judge):
    run, _ = judge("u quite some other words\nv yes\n")
    assert not run.status and "may be of other speech: u" in run.err
    text = text_of("test")
    moved = dict(zip(text, reversed(text.values()), strict=True))
    with pytest.raises(InputError, match="words were heard"):
        kaldi_cnerr.apply(TEST, lang=LANG, transcript=moved, posterior=True)


def test_the_decode_supplied_to_itself_keeps_its_posteriors():
    own = kaldi_cnerr.apply(TEST, lang=LANG, posterior=True)
    text = {each.id: [word.text for word in each.words] for each in own}
    for inputs in TEST, own:
        again = kaldi_cnerr.apply(inputs, lang=LANG, transcript=text, posterior=True).columns()
        assert (abs(again["posterior"] - own.columns()["posterior"]) < 0.01).mean() > 0.97


def test_posteriors_are_those_of_lattice_to_ctm_conf(kaldi, tmp_path):
    text = spoiled(text_of("test"))
    ids = dict(map(str.split, (LANG / "words.txt").read_text().splitlines()))
    lines = [" ".join([key, *(ids.get(w, "99999") for w in words)]) for key, words in text.items()]
    (tmp_path / "best").write_text("\n".join(lines) + "\n")
    lattices = b"".join(gzip.decompress(p.read_bytes()) for p in sorted(TEST.glob("lat.*.gz")))
    align = "lattice-align-words", LANG / "phones/word_boundary.int", EXAMPLE / "exp/final.mdl"
    score = "lattice-to-ctm-conf --decode-mbr=false --acoustic-scale=0.1 ark:-".split()
    for command in [*align, "ark:-", "ark:-"], [*score, f"ark,t:{tmp_path}/best", "-"]:
        lattices = subprocess.run(command, input=lattices, capture_output=True, check=True).stdout
    theirs = np.array([float(line.split()[5]) for line in lattices.splitlines()])
    ours = kaldi_cnerr.apply(TEST, lang=LANG, transcript=text, posterior=True, reading=AT_10)
    assert (abs(ours.columns()["posterior"] - theirs) <= 0.01).mean() >= 0.98


def test_models_find_replaced_words_better_than_the_posterior(planted):
    true = text_of("test")
    text = spoiled(true)
    for model, kind in (planted, "planted"), (trained(spoiled(text_of("train"))), "supplied"):
        judged = kaldi_cnerr.apply(TEST, lang=LANG, transcript=text, model=model)
        pairs = [pair for key in judged.ids for pair in zip(true[key], text[key], strict=True)]
        is_wrong = np.array([said != written for said, written in pairs])
        ours, plain = (
            Tally.of(judged.columns()[name], is_wrong).average_precision()
            for name in ("confidence", "posterior")
        )
        assert ours > plain + 0.1
        loaded = judged.predictor.models[0]
        assert (loaded.transcript, "lexical" in loaded.families) == (kind, kind == "supplied")


def test_case_and_punctuation_change_neither_training_nor_confidences():
    bare = spoiled(text_of("train"))
    prose = {key: [f"{word.title()}," for word in words] for key, words in bare.items()}
    results = []
    for text in bare, prose:
        model = trained(text)
        results.append(kaldi_cnerr.apply(TRAIN, lang=LANG, transcript=text, model=model).columns())
    assert results[1]["word"][0].endswith(",")
    assert results[0]["confidence"].tolist() == results[1]["confidence"].tolist()


def test_planting_does_not_depend_on_the_order_of_jobs(planted, tmp_path):
    jobs = [TRAIN / "lat.2.gz", TRAIN / "lat.1.gz"]
    trained(text_of("train"), jobs).save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == planted.read_bytes()


def test_a_model_serves_one_purpose(cli, model, planted):
    text = "--transcript", EXAMPLE / "data/test/text"
    for flags, cause in (
        (text, "the built-in model judges a decode's own words"),
        ((*text, "--model", model, "--any-recogniser"), "judges a decode's own words"),
        (("--model", planted), "judges a supplied transcript"),
        ((*text, "--model", planted, "--correct"), "kept as supplied"),
    ):
        run = cli("apply", TEST, "--lang", LANG, *flags, "-o", "out")
        assert run.status and cause in run.err
    with pytest.raises(InputError, match="kept as supplied"):
        trained(text_of("train"), correct=True)
    assert "planted errors" in cli("info", planted).out


def test_select_keeps_the_supplied_text(cli, planted, tmp_path):
    data = EXAMPLE / "data/test"
    flags = "--data", data, "--transcript", data / "text", "--model", planted, "--max-wer", 10
    assert not cli("select", TEST, "--lang", LANG, *flags, "-o", "kept").status
    kept = set((tmp_path / "kept/text").read_text().splitlines())
    assert kept and kept < set((data / "text").read_text().splitlines())


def test_crossval_plants_errors_too(cli):
    data = EXAMPLE / "data/test"
    flags = "--data", data, "--transcript", data / "text", "--folds", 2, "--preset", "posterior"
    run = cli("crossval", TEST, "--lang", LANG, *flags)
    assert not run.status and "errors are planted" in run.err


def test_saved_networks_remember_that_their_words_were_supplied(tmp_path, model, planted):
    text = spoiled(text_of("test"))
    judged = kaldi_cnerr.apply(TEST, lang=LANG, transcript=text, model=planted)
    judged.convert(tmp_path / "networks", "networks")
    again = kaldi_cnerr.apply(tmp_path / "networks", model=planted)
    assert again.columns()["confidence"] == pytest.approx(judged.columns()["confidence"])
    with pytest.raises(InputError, match="supplied"):
        kaldi_cnerr.apply(tmp_path / "networks", model=model)


def test_a_job_may_have_none_of_the_transcribed_utterances(cli, tmp_path):
    key = kaldi_cnerr.apply(TEST / "lat.2.gz", lang=LANG, posterior=True).ids[0]
    (tmp_path / "text").write_text(f"{key} {' '.join(text_of('test')[key])}\n")
    flags = "--lang", LANG, "--data", EXAMPLE / "data/test", "--transcript=text", "--posterior"
    for job in 1, 2:
        assert cli("part", TEST / f"lat.{job}.gz", *flags, "-o", f"part.{job}").status == 0
    assert cli("merge", "part.1", "part.2", "-o", "ctm").status == 0
    assert [line.split()[4] for line in (tmp_path / "ctm").read_text().splitlines()] == text_of(
        "test"
    )[key]
    (tmp_path / "text").write_text("stranger a b\n")
    cli("part", TEST / "lat.1.gz", *flags, "-o", "part.1").fails_with("none of the decoded")


def test_a_text_is_no_reference_for_itself_in_python_either(extra, tmp_path):
    for module in "jinja2", "matplotlib", "soundfile", "soxr":
        extra(module)
    data = EXAMPLE / "data/test"
    for text, has_figures in (text_of("test"), False), (spoiled(text_of("test")), True):
        judged = kaldi_cnerr.apply(TEST, lang=LANG, data=data, transcript=text, posterior=True)
        judged.write_report(tmp_path / "page.html")
        assert ('"reference":"' in (tmp_path / "page.html").read_text()) == has_figures
