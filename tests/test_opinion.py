"""A second opinion must be of the same speech, and of all of it."""

from pathlib import Path

import numpy as np
import pytest
from support import DECODE, EXAMPLE, LANG

import kaldi_cnerr
from kaldi_cnerr import InputError
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.features.opinion.comparison import compare
from kaldi_cnerr.features.opinion.ctm_opinion import CtmOpinion
from kaldi_cnerr.features.opinion.same_speech import SameSpeech
from kaldi_cnerr.readers.ctm import read_ctm


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("words.txt").write_text("".join(f"{w} {i}\n" for i, w in enumerate(["<eps>", *"abcde"])))


def consulted(theirs, utterances=200, lacking=()):
    for name, words, skipped in ("ours", "a b c d e", ()), ("theirs", theirs, lacking):
        keys = [key for key in range(utterances) if key not in skipped]
        lines = (f"u{k:03} 1 {t} 1 {w} 0.9\n" for k in keys for t, w in enumerate(words.split()))
        Path(name).write_text("".join(lines))
    corpus = Corpus("ours", "words.txt")
    check = SameSpeech("theirs", "Give it all", "Give the same")
    opinion = CtmOpinion(read_ctm("theirs"), None, corpus.lang)
    for networks in corpus.networks():
        compare(networks, opinion.witness(networks.keys), check)
    return check


@pytest.mark.parametrize("theirs", ["a b c d a", "1 2 3 4 1", "<s> A B C D </s>"])
def test_words_ids_and_capitals_agree_alike(theirs):
    assert consulted(theirs).agreement == 0.8


@pytest.mark.parametrize("lacking", [range(50, 60), range(0, 200, 4)])
def test_a_missing_job_is_refused(lacking):
    with pytest.raises(InputError, match=f"no words for {len(lacking)} utterances"):
        consulted("a b c d e", lacking=lacking).conclude()


def test_a_few_empty_hypotheses_are_sound():
    opinion = consulted("a b c d e", lacking=range(0, 200, 40))
    opinion.conclude(0.9)
    assert opinion.agreement == 0.975


def test_agreement_is_held_to_trainings_given_enough_words():
    with pytest.raises(InputError, match="only 20% of the decoded words, against 90%"):
        consulted("a x x x x").conclude(0.9)
    consulted("a x x x x").conclude(0.3)
    consulted("a x x x x").conclude()
    consulted("x x x x x", utterances=3).conclude(0.9)
    with pytest.raises(InputError, match="only 0%"):
        consulted("x x x x x").conclude()


def features(ours, theirs):
    Path("ours").write_text(ours)
    Path("theirs").write_text(theirs)
    corpus = Corpus("ours", "words.txt")
    (networks,) = corpus.networks()
    witness = CtmOpinion(read_ctm("theirs"), None, corpus.lang).witness(networks.keys)
    return compare(networks, witness, SameSpeech("theirs", "", ""))


def test_time_features_measure_the_overlap():
    table = features(
        "u 1 0 1 a 0.9\nu 1 1 1 b 0.9\nu 1 2 1 c 0.9\nv 1 0 1 d 0.9\n",
        "u 1 0 0.8 a 0.9\nu 1 1.25 0.5 e 0.8\nu 1 2 2 c 0.6\nv 1 0.75 0.25 d 0.7\n",
    )
    assert table["overlap_for"] == pytest.approx([0.8, 0, 0.5, 0.25])
    assert table["overlap_against"] == pytest.approx([0, 0.5, 0, 0])
    # Their d starts after the middle of ours, and their c belongs to another utterance.
    assert table["same_at_time"] == pytest.approx([0.8, 0, 0.5, 0])
    assert table["confidence_at_time"] == pytest.approx(np.log([9, 1 / 4, 1.5, 1]), abs=0.01)


def test_support_is_our_posterior_of_their_word():
    table = features(
        "name u\nnumaligns 3\nalign 0 a 0.9 b 0.1\nalign 1 b 0.6 c 0.3 a 0.1\nalign 2 d 1\n",
        "u 1 0 1 a\nu 1 1 1 c\nu 1 2 1 e\n",
    )
    assert table["our_support"] == pytest.approx(np.log1p([0, 1000 * 0.3, 0]))


MESH = "name u\nnumaligns 3\nalign 0 a 0.9 b 0.1\nalign 1 b 0.6 c 0.4\nalign 2 d 1\n"


def extracted(*opinions, **options):
    Path("ours").write_text(MESH)
    return kaldi_cnerr.extract_features("ours", second_opinion=list(opinions), **options)


def test_each_opinion_has_its_features_and_its_rivals_count():
    Path("ctm").write_text("u 1 0 1 a\nu 1 1 1 b\nu 1 2 1 e\n")
    Path("mesh").write_text(MESH.replace("b 0.6 c 0.4", "C 0.8 B 0.2"))
    table = extracted("ctm", "mesh")
    assert table["opinion.agrees"].tolist() == [1, 1, 0]
    assert table["opinion.agrees_2"].tolist() == [1, 0, 1]
    assert table["opinion.their_support_2"] == pytest.approx(np.log1p([0, 200, 0]))
    assert "opinion.their_support" not in table


def test_ids_are_spelled_by_the_opinions_own_lang():
    Path("own.txt").write_text("<eps> 0\nd 1\nb 2\na 3\n")
    Path("ctm").write_text("u 1 0 1 3\nu 1 1 1 2\nu 1 2 1 1\n")
    assert extracted("ctm", second_lang="own.txt")["opinion.agrees"].all()
    with pytest.raises(InputError, match="given 2 times, for 1 second opinion"):
        extracted("ctm", second_lang=["own.txt"] * 2)


def test_a_decode_directory_is_an_opinion_and_their_number_is_fixed(cli):
    ours = DECODE, "--lang", LANG, "--second-opinion", DECODE
    data = "--data", EXAMPLE / "data/test"
    assert cli("train", *ours, *data, "--lmwt=3", "-o", "model").status == 0
    assert kaldi_cnerr.load_model("model").saved["opinion"]["lmwt"] == 10
    command = "apply", *ours, "--model=model", "-o-"
    assert cli(*command).ctm
    cli(*command, "--second-opinion", DECODE).fails_with("trained with 1 opinion, not 2")
    cli(*command, "--second-lang=words.txt").fails_with("--second-lang")
