"""The library gives what the commands give, from objects as well as paths."""

import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from support import DECODE, EXAMPLE, LANG, TEXT, TRAIN

import kaldi_cnerr as cnerr
from kaldi_cnerr.corpus.utterance_references import utterance_references
from kaldi_cnerr.kaldi.data_dir import DataDir, read_references

DATA = EXAMPLE / "data/test"


@pytest.fixture(scope="module")
def transcripts(model):
    return cnerr.apply(DECODE, lang=LANG, data=DATA, model=model)


def test_the_package_lists_its_names_without_loading_them():
    check = "import kaldi_cnerr as k, sys; assert 'apply' in dir(k) and 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True, cwd=EXAMPLE)
    names = {}
    exec("from kaldi_cnerr import *", names)
    assert names.keys() - {"__builtins__"} == set(cnerr.api.__all__)


def test_indexing(transcripts, model):
    every = list(transcripts)
    assert [transcripts[each.id] for each in every] == every
    assert transcripts[-1] == every[-1] and every[0].id in transcripts
    for part in slice(5, 70), slice(None, None, -7), slice(0):
        assert list(transcripts[part]) == every[part]
    again = cnerr.apply(transcripts[5:70], model=model).columns()["confidence"]
    assert again == pytest.approx(transcripts[5:70].columns()["confidence"])
    with pytest.raises(IndexError):
        transcripts[80]
    with pytest.raises(KeyError):
        transcripts["nobody"]


def test_scores_match_the_ctm_and_add_up(transcripts, tmp_path):
    transcripts.write_ctm(tmp_path / "ctm")
    whole, references = cnerr.score(tmp_path / "ctm", TEXT), read_references(TEXT)
    assert cnerr.score(transcripts, references) == whole
    stm = "".join(f"{key} 1 s 0.0 99.0 {' '.join(references[key])}\n" for key in sorted(references))
    (tmp_path / "stm").write_text(stm)
    assert cnerr.score(transcripts, tmp_path / "stm") == whole
    parts = [cnerr.score(transcripts[first::3], mode="present") for first in range(3)]
    assert sum(parts) == whole
    with pytest.raises(cnerr.InputError, match="`threshold`"):
        whole + cnerr.score(transcripts, threshold=0.9)


def test_training_on_objects_gives_the_same_model(model, tmp_path):
    dev = cnerr.apply(TRAIN[0], lang=LANG, posterior=True)
    data = EXAMPLE / "data/train"
    cnerr.train(dev, data=data, ref=read_references(data / "text")).save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == model.read_bytes()


def test_crossval_matches_the_command(cli):
    printed = json.loads(cli("crossval", *TRAIN, "--preset=posterior", "--folds=2", "--json").out)
    corpus, reading = [(TRAIN[0], LANG, TRAIN[4])], cnerr.Reading(lmwt=10)
    found = cnerr.crossval(corpus=corpus, preset="posterior", folds=2, reading=reading)
    (scores,) = printed["results"].values()
    assert scores["posterior"].keys() == asdict(found["posterior"]).keys()
    assert scores["posterior"]["nce"] == found["posterior"].nce


def test_labels_are_those_that_score_counts(transcripts):
    table, found = cnerr.extract_features(transcripts), cnerr.score(transcripts)
    assert table["is_wrong"].sum() == found.substituted + found.inserted
    assert {column.shape for column in table.values()} == {table["word"].shape}
    first = transcripts[0]
    table = cnerr.extract_features(transcripts, ref={first.id: "X"})
    assert (~np.isnan(table["is_wrong"])).sum() == len(first.words)


def test_methods_write_what_the_commands_write(cli, transcripts, model):
    source = DECODE, "--lang", LANG, "--data", DATA
    transcripts.write_weights("ours.ark")
    transcripts.convert("ours.sau")
    transcripts.convert("ours.feats.ark", "features")
    transcripts.select("ours.dir", max_wer=20)
    cli("weights", *source, "--model", model, "-o", "its.ark")
    cli("convert", *source, "-o", "its.sau")
    cli("convert", *source, "--format=features", "-o", "its.feats.ark")
    cli("select", *source, "--model", model, "--max-wer=20", "-o", "its.dir")
    for name in "ark", "sau", "feats.ark", "dir/text":
        assert Path(f"ours.{name}").read_bytes() == Path(f"its.{name}").read_bytes()


def test_the_report(transcripts, tmp_path, extra):
    extra("jinja2"), extra("matplotlib")
    transcripts[:3].write_report(tmp_path / "page")
    page = (tmp_path / "page").read_text()
    assert transcripts.ids[2] in page and transcripts.ids[3] not in page


def test_no_output_replaces_an_input(example, monkeypatch):
    monkeypatch.chdir(example)
    model = cnerr.train("exp/decode_train", lang="lang", data="data/train", preset="posterior")
    model.save("model")
    loaded = cnerr.load_model("model")
    found = cnerr.apply("exp/decode_test", lang="lang", data="data/test", model=loaded)[:5]
    monkeypatch.chdir("exp")
    for write, path in (
        (model.save, "../data/train/text"),
        (found.write_ctm, "../model"),
        (found.write_jsonl, "decode_test/lat.1.gz"),
        (found.convert, "../data/test/text"),
        (found.write_collapsed, "final.mdl"),
    ):
        with pytest.raises(cnerr.InputError, match="would replace the input"):
            write(path)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("inputs", lambda found: cnerr.apply(3)),
        ("model", lambda found: cnerr.apply(found, model=3)),
        ("lmwt", lambda found: cnerr.apply(found, lmwt=3)),
        ("ref", lambda found: cnerr.score(found, ["a b"])),
        ("ref", lambda found: cnerr.score(found, {"a": None})),
        ("labelling", lambda found: cnerr.train(found, labelling="x")),
        ("folds", lambda found: cnerr.crossval(found, folds=2.5)),
        ("threshold", lambda found: found.utterances(threshold=50)),
    ],
)
def test_an_error_names_the_parameter(transcripts, name, call):
    with pytest.raises(cnerr.InputError, match=f"^`{name}`"):
        call(transcripts)


def from_stm(directory, stm, segments=None):
    (directory / "stm").write_text(";; comment\n" + stm)
    if segments:
        (directory / "segments").write_text(segments)
    return utterance_references(directory / "stm", DataDir(directory) if segments else None)


def test_an_stm_is_shared_among_the_segments(tmp_path, caplog):
    stm = "r A x 0 1 a\nr A x 1 2 b\nr A y 2.02 4 <o> c\nr A y 4 5 (uh) d\nr A y 8 9 e\n"
    found = from_stm(tmp_path, stm, "u r 0 2\nv r 2 4\nw r 4 5\n")
    assert found.words == {"u": ["a", "b"], "v": ["c"]}
    assert found.speakers == {"u": "x", "v": "y"}
    assert "1 utterance with" in caplog.text and "left out 1 line" in caplog.text


def test_an_stm_that_cannot_be_shared_is_refused(tmp_path):
    assert from_stm(tmp_path, "r 1 x 1 2 b\nr 1 x 0 1 a\n").words == {"r": ["a", "b"]}
    with pytest.raises(cnerr.InputError, match="several channels"):
        from_stm(tmp_path, "r A x 0 1 a\nr B y 0 1 b\n")
    with pytest.raises(cnerr.InputError, match="only some of its words"):
        from_stm(tmp_path, "r 1 x 0 4 a b\n", "u r 0 2\nv r 2 4\n")
