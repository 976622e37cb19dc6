"""`select` and `weights`."""

import json
import os
from pathlib import Path

import pytest
import toy
from support import DECODE, LANG, TEXT, shell

import kaldi_cnerr


def table(path):
    return dict(line.partition(" ")[::2] for line in Path(path).read_text().splitlines())


def validate(directory):
    """Kaldi's own check if KALDI_ROOT is set, and its main rules in any case."""
    paths = (path for path in Path(directory).iterdir() if path.name not in ("stm", "glm"))
    tables = {path.name: table(path) for path in paths}
    assert all(list(rows) == sorted(rows) for rows in tables.values())
    speakers = tables["utt2spk"]
    assert list(speakers.values()) == sorted(speakers.values())
    assert {u: s for s, us in tables["spk2utt"].items() for u in us.split()} == speakers
    assert list(tables["text"]) == list(tables.get("segments", tables["wav.scp"])) == list(speakers)
    if "segments" in tables:
        assert {row.split()[0] for row in tables["segments"].values()} == set(tables["wav.scp"])
    if root := os.environ.get("KALDI_ROOT"):
        shell(
            f"utils/validate_data_dir.sh --no-feats --non-print {Path(directory).resolve()}",
            cwd=f"{root}/egs/wsj/s5",
        )
    return tables


@pytest.fixture
def select(cli, example, model):
    data = example / "data/test"
    (data / "wav.scp").write_text("".join(f"{key} sox 'a  b/{key}' - |\n" for key in table(TEXT)))

    def run(*options):
        done = cli(
            "select",
            DECODE,
            "--lang",
            LANG,
            "--data",
            data,
            "--model",
            model,
            *options,
            "--json",
            "-o",
            "out",
        )
        return json.loads(done.out) if done.status == 0 else done

    return run


def true_wer(directory):
    heard = table(f"{directory}/text")
    Path("ctm").write_text(
        "".join(f"{k} 1 {t} 1 {w}\n" for k in heard for t, w in enumerate(heard[k].split()))
    )
    return kaldi_cnerr.score("ctm", TEXT, mode="present").wer


def test_by_hours_in_both_directions(select):
    best = select("--hours=0.02")
    assert 0.018 < best["kept"]["hours"] <= 0.02
    assert "'a  b/" in next(iter(validate("out")["wav.scp"].values()))
    low = true_wer("out")
    select("--hours=0.02", "--least-reliable")
    assert low + 10 < best["whole"]["wer"] < true_wer("out") - 10


def test_by_wer(select):
    everything = select("--max-wer=1000")
    assert everything["kept"] == pytest.approx(everything["whole"])
    assert everything["whole"]["wer"] == pytest.approx(true_wer("out"), abs=6)
    estimates = table("out/utt2wer")
    select("--max-wer=20")
    assert list(validate("out")["text"]) == [
        key for key, wer in estimates.items() if float(wer) <= 20
    ]
    select("--max-wer=0").fails_with("none of the 80")


def test_ids_that_do_not_sort_by_speaker_are_prefixed(select, example):
    (example / "data/test/utt2spk").write_text(
        "".join(f"{key} s{key[-1]}\n" for key in table(TEXT))
    )
    select("--hours=1")
    assert all(key.startswith(speaker) for key, speaker in validate("out")["utt2spk"].items())


@pytest.mark.parametrize(
    ("flags", "name"), [([], "the built-in model"), (["--posterior"], "the plain posterior")]
)
def test_without_a_trained_model_lattices_are_ranked_but_get_no_wer(cli, example, flags, name):
    command = "select", DECODE, "--lang", LANG, "--data", example / "data/test", *flags, "-o", "out"
    for limit in "--max-wer=20", "--min-wer=0":
        cli(*command, limit).fails_with("cannot know your recogniser's WER")
    assert not Path("out").exists()
    printed = cli(*command, "--hours=0.02", "--least-reliable").out
    assert name in printed and "WER %" not in printed
    high = true_wer("out")
    found = json.loads(cli(*command, "--hours=0.02", "--json").out)
    assert found["model"] == name
    assert found["kept"]["wer"] is found["whole"]["wer"] is None
    assert not Path("out/utt2wer").exists()
    assert true_wer("out") + 20 < high


def test_a_trained_model_is_named(select, model):
    assert select("--hours=1")["model"] == f"the model '{model}'"


def test_runs_are_cut_from_the_recording(cli):
    Path("segments").write_text("utt rec 10 11\n")
    Path("wav.scp").write_text("other o.wav\nrec r.wav\n")
    Path("ctm").write_text(
        "".join(f"utt 1 0.{t} 0.1 {w} {0.6 if w == 'c' else 1}\n" for t, w in enumerate("abcde"))
    )
    options = "--data=.", "--posterior", "--runs", "--min-words=2", "-o", "out"
    assert "whole set" in cli("select", "ctm", *options).out
    tables = validate("out")
    assert tables["text"] == {"utt-00000000": "a b", "utt-00000300": "d e"}
    assert list(tables["segments"].values()) == ["rec 10.000 10.200", "rec 10.300 10.600"]


def test_the_weight_of_each_frame(cli):
    import kaldiio

    lattice = "utt\n" + "".join(
        toy.arc(state, state + 1, word, probability, frames=2)
        for state, slot in enumerate(
            [{"<eps>": 0.9, "x": 0.1}, {"a": 0.6, "b": 0.4}, {"<eps>": 0.8, "y": 0.2}, {"c": 1}]
        )
        for word, probability in slot.items()
    )
    cli("weights", *toy.write(lattice + "4\n"), "--posterior", "-o", "weights.ark")
    assert kaldiio.load_scp("weights.scp")["utt"][::2] == pytest.approx([0.9, 0.6, 0.8, 1])


def test_estimates_on_real_speech(shared, cli):
    corpus = shared / "corpus"
    known = "--lang", corpus / "lang", "--data"
    cli(
        "train",
        corpus / "exp/nnet/decode_libri_train",
        *known,
        corpus / "data/libri_train",
        "-o",
        "model",
    )
    command = (
        "select",
        corpus / "exp/nnet/decode_libri_test",
        *known,
        corpus / "data/libri_test_chapters",
    )
    found = json.loads(cli(*command, "--model=model", "--runs", "--json", "-o", "out").out)
    assert found["whole"]["wer"] == pytest.approx(12.17, abs=1)
    validate("out")
