"""Every format gives the same confusion networks, or a plain reason why not."""

import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
import samples
import toy
from support import DECODE, EXAMPLE, LANG, MDL, TEXT, agreement, jsonl, kaldi_ctm, shell

import kaldi_cnerr

POSTERIOR = "--posterior", "-o", "-"
EXPECTED = "utt 1 0.100 0.200 a 0.7500\nutt 1 0.300 0.100 c 1.0000\n"


def read(cli, content, *options):
    Path("utt.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return cli("apply", "utt.txt", *options, "-o", "-")


@pytest.mark.parametrize("name", samples.SPELLED)
@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_one_utterance_in_each_format(cli, name, save):
    assert (
        read(cli, save(samples.SPELLED[name]), "--posterior", "--frame-shift=0.1").out == EXPECTED
    )


@pytest.mark.parametrize("name", samples.SPELLED)
def test_the_built_in_model_serves_each(cli, name):
    doubtful, sure = read(cli, samples.SPELLED[name], "--frame-shift=0.1").ctm
    assert 0 < doubtful.confidence < sure.confidence < 1


@pytest.mark.parametrize("name", samples.SPELLED)
def test_each_converts_to_sausages_and_back(cli, name):
    Path("utt.txt").write_text(samples.SPELLED[name])
    assert cli("convert", "utt.txt", "--frame-shift=0.1", "-o", "sau").status == 0
    back = "sau", "--times=sau.times", "--lang=sau.words.txt", "--frame-shift=0.1"
    assert cli("apply", *back, *POSTERIOR).out == EXPECTED


def test_htk_escapes_and_a_directory_of_files(cli):
    Path("lattices").mkdir()
    for name, word in ("one", r"I\'M"), ("two", r"\303\251"), ("three", "'em"):
        Path(f"lattices/{name}.lat").write_text(samples.HTK.replace("W=a", f"W={word}"))
    words = {line.file: line.word for line in cli("apply", "lattices", *POSTERIOR).ctm[::2]}
    assert words == {"one": "I'M", "two": "é", "three": "'em"}


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (samples.VOSK.replace("0.75", "0,75"), "decimal commas"),
        ('{"text": "a c"}', "SetWords"),
        (samples.HTK.rsplit("J=", 1)[0], "not what L= says"),
        (samples.HTK.replace("a=-2", "a=nan"), "NaN"),
        (samples.HTK_NETWORK.rsplit("W=", 1)[0], "N= and k="),
        (samples.MESH.replace("align 1 c 2", ""), "numaligns"),
        (samples.CTM.replace("0.75", "75"), "confidences are from 0 to 1"),
        (samples.CTM.encode("utf-16"), "UTF-16"),
        ("some notes of mine\n", "no format"),
    ],
)
def test_an_invalid_file_is_refused_with_its_cause(cli, content, phrase):
    read(cli, content, "--posterior").fails_with("utt.txt", phrase)


def test_without_times_all_but_the_ctm_works(cli):
    arguments = toy.write("utt [ 0 1 ] [ 2 0.25 1 0.75 ] [ 0 1 ]\nsilent [ 0 1 ]\n")
    cli("apply", *arguments, "-o", "-").fails_with("--times")
    spoken, silent = jsonl(cli("convert", *arguments, "--format=jsonl", "-o", "-"))
    assert spoken["slots"][1] == [["a", 0.75], ["b", 0.25]] and silent["words"] == []
    assert spoken["words"][0]["start"] is None


def test_a_ctm_keeps_its_channels_and_its_segments(cli):
    ctm = "call A 3.000 0.500 a 0.2000\ncall A 9.900 0.500 b 0.9000\ncall B 1.000 0.500 c 0.5000\n"
    assert read(cli, ctm, "--posterior").out == ctm
    Path("segments").write_text("u1 left 2 5\nu2 left 10 12\nu3 right 0 4\n")
    Path("reco2file_and_channel").write_text("left call A\nright call B\n")
    assert read(cli, ctm, "--posterior", "--data=.").out == ctm
    records = jsonl(read(cli, ctm, "--data=.", "--format=jsonl"))
    assert [(r["utterance"], r["words"][0]["word"]) for r in records] == [
        ("u1", "a"),
        ("u2", "b"),
        ("u3", "c"),
    ]


@pytest.mark.parametrize(("columns", "floor"), [(6, 0.2), (5, 0)])
def test_a_ctm_can_be_recalibrated(cli, columns, floor):
    for name in "train", "test":
        lines = cli("apply", EXAMPLE / f"exp/decode_{name}", "--lang", LANG, *POSTERIOR).out
        Path(name).write_text(
            "".join(" ".join(x.split()[:columns]) + "\n" for x in lines.splitlines())
        )
    assert cli("train", "train", "--data", EXAMPLE / "data/train", "-o", "model").status == 0
    cli("apply", "test", "--model=model", "-o", "ctm")
    assert kaldi_cnerr.score("ctm", TEXT).nce > floor


def test_a_model_of_lattices_refuses_poorer_input(cli, model):
    read(cli, samples.CTM, "--model", model).fails_with("trained on word-aligned")
    read(cli, "utt 1 0 1 a\n").fails_with("needs confidences")


def test_with_no_acoustic_model_the_words_are_still_scored(cli, example):
    (example / "exp/final.mdl").unlink()
    run = cli("apply", "example/exp/decode_test", "--lang", LANG, "-o", "ctm")
    assert "approximate" in run.err and kaldi_cnerr.score("ctm", TEXT).nce > 0
    (example / "exp/frame_subsampling_factor").unlink()
    cli("apply", "example/exp/decode_test", "--lang", LANG, "-o", "-").fails_with("--frame-shift")


@pytest.mark.parametrize("form", ["ark", "ark,t"])
@pytest.mark.parametrize("by_word", ["true", "false"])
def test_kaldis_sausages(kaldi, cli, form, by_word):
    shell(
        f"gunzip -c {DECODE}/lat.*.gz"
        f" | lattice-align-words {LANG}/phones/word_boundary.int {MDL} ark:- ark:-"
        f" | lattice-mbr-decode --acoustic-scale=0.1 --one-best-times={by_word} ark:- ark:/dev/null"
        f" ark:/dev/null {form}:sau {form}:times"
    )
    found = cli(
        "apply", "sau", "--times=times", "--lang", LANG, "--frame-shift=0.03", *POSTERIOR
    ).ctm
    expected = kaldi_ctm(DECODE, LANG, 10, 0.03)
    assert [line.word for line in found] == [line.word for line in expected]
    assert agreement(expected, found, 0.011 if by_word == "true" else math.inf) == 1


def test_kaldi_reads_our_sausages_and_features(kaldi, cli):
    expected = cli("apply", DECODE, "--lang", LANG, *POSTERIOR).ctm
    cli("convert", DECODE, "--lang", LANG, "-o", "sau")
    shell("copy-post ark:sau ark:copied")
    back = "copied", "--times=sau.times", "--lang", LANG, "--frame-shift=0.03"
    assert agreement(expected, cli("apply", *back, *POSTERIOR).ctm, 0.002) == 1
    cli("convert", DECODE, "--lang", LANG, "--format=features", "-o", "feats.ark")
    lengths = shell("feat-to-len scp:feats.scp ark,t:-").split()[1::2]
    assert sum(map(int, lengths)) == len(expected)


@pytest.mark.parametrize("form", ["pitch.ark", "scp:pitch.scp", "pitch.scp", "text.ark"])
def test_frame_features_are_pooled_over_each_word(cli, form):
    import kaldiio

    matrix = {"utt": np.arange(40, dtype=np.float32).reshape(20, 2)}
    kaldiio.save_ark("pitch.ark", matrix, scp="pitch.scp")
    kaldiio.save_ark("text.ark", matrix, text=True)
    arguments = toy.write(toy.paths((1, "a b")))
    run = cli("convert", *arguments, "--format=features", "--frame-features", form, "-o", "out.ark")
    assert run.status == 0, run.err
    table = dict(
        zip(
            Path("out.ark.columns").read_text().split(),
            kaldiio.load_scp("out.scp")["utt"].T,
            strict=True,
        )
    )
    assert table["frames.mean_2_of_2"].tolist() == [10, 30]
    assert table["frames.excess_1_of_2"].tolist() == [-10, 10]


def test_a_model_trained_with_frame_features_needs_them(cli):
    import kaldiio

    rng = np.random.default_rng(0)
    records = jsonl(cli("apply", DECODE, "--lang", LANG, "--format=jsonl", *POSTERIOR))
    kaldiio.save_ark("f.ark", {r["utterance"]: rng.random(round(r["end"] * 100)) for r in records})
    data = DECODE, "--lang", LANG, "--data", TEXT.parent
    assert cli("train", *data, "--lmwt=10", "--frame-features=f.ark", "-o", "model").status == 0
    cli("apply", *data, "--model=model", "-o", "-").fails_with("--frame-features")
    assert cli("apply", *data, "--model=model", "--frame-features=f.ark", "-o", "-").ctm


def test_nothing_is_unpickled(cli):
    class Trap:
        def __reduce__(self):
            return open, ("sprung", "w")

    Path("trap.ark").write_bytes(b"utt PKL" + pickle.dumps(Trap()))
    command = "convert", *toy.write(toy.paths((1, "a"))), "--format=features", "-o", "out.ark"
    cli(*command, "--frame-features=trap.ark").fails_with("trap.ark", "not a whole Kaldi matrix")
    assert not Path("sprung").exists() and not Path("out.ark").exists()


def test_words_in_another_encoding_pass_through(cli):
    word = "été".encode("latin-1")
    Path("in").write_bytes(b"utt 1 0.000 1.000 " + word + b" 0.5000\n")
    cli("apply", "in", "--posterior", "-o", "ctm")
    assert Path("ctm").read_bytes() == Path("in").read_bytes()
    cli("apply", "in", "--format=jsonl", "-o", "json")
    text = json.loads(Path("json").read_text())["words"][0]["word"]
    assert text.encode(errors="surrogateescape") == word


def test_a_doubtful_one_best_word_survives_sausages(cli):
    Path("ctm").write_text("utt 1 0.000 1.000 a 0.1000\n")
    cli("convert", "ctm", "-o", "sau")
    back = "sau", "--times=sau.times", "--lang=sau.words.txt", "--frame-shift=0.01"
    assert cli("apply", *back, *POSTERIOR).out == Path("ctm").read_text()


def test_a_word_outside_every_segment_is_named_and_joins_no_run(cli):
    Path("segments").write_text("u r 10 12\n")
    Path("ctm").write_text("r 1 7 1 early 1\nr 1 10 1 a 1\nr 1 30 1 late 1\n")
    run = cli("select", "ctm", "--data=.", "--posterior", "--runs", "--min-words=1", "-o", "out")
    assert "2 words outside" in run.err
    assert Path("out/text").read_text() == "u-00000000 a\n"


@pytest.mark.parametrize("output", ["ark,t:-", "ark,t,scp:a,b", "ark:| gzip > x"])
def test_a_wspecifier_never_becomes_a_file_name(cli, output):
    Path("ctm").write_text(samples.CTM)
    cli("apply", "ctm", "-o", output).fails_with("Give a file name")
    assert [path.name for path in Path().iterdir()] == ["ctm"]
