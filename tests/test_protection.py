"""No output replaces an input, another output, or a file that the user did not name."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import samples
import toy

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.output import open_output
from kaldi_cnerr.core.protection import protecting
from kaldi_cnerr.kaldi.tables import read_text

DECODE = "exp/decode_test", "--lang", "lang", "--data", "data/test"
LATTICE = toy.paths((0.6, "a b"), (0.4, "c b"))


@pytest.fixture
def recipe(cli, example, monkeypatch):
    monkeypatch.chdir(example)


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refuses(cli, arguments, *phrases):
    before = snapshot()
    cli(*arguments).fails_with(*phrases)
    assert snapshot() == before


@pytest.mark.parametrize("command", ["apply", "train", "convert", "part"])
@pytest.mark.parametrize(
    "victim",
    [
        "exp/decode_test/lat.2.gz",
        "exp/decode_test/num_jobs",
        "exp/final.mdl",
        "data/test/spk2utt",
        "lang/../lang/oov.txt",
        "lang/phones/silence.csl",
    ],
)
def test_an_input_is_never_replaced(cli, recipe, command, victim):
    refuses(cli, [command, *DECODE, "-o", victim], victim, "would replace the input")


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_nor_through_a_link(cli, recipe, link):
    link("data/test/text", "out")
    refuses(cli, ["apply", *DECODE, "-o", "out"], "data/test/text")


def test_nor_the_model(cli, recipe, model):
    shutil.copy(model, "model")
    refuses(cli, ["apply", *DECODE, "--model", "model", "-o", "./model"], "the input")


@pytest.mark.parametrize("name", ["scp:lat.scp", "ark:cat lat.t* |", "ark:lat.txt:0"])
def test_nor_what_an_rspecifier_leads_to(cli, name):
    _, *options = toy.write(LATTICE)
    Path("lat.scp").write_text("utt lat.txt:4\n")
    assert cli("apply", name, *options, "--posterior", "-o", "-").ctm
    refuses(cli, ["apply", name, *options, "-o", "lat.txt"], "the input")


def test_nor_through_a_wspecifier(cli):
    for output in (
        "ark,scp:new/dir/w.ark,lat.txt",
        "ark,scp:lat.txt,new/w.scp",
        "ark:| cat >lat.txt",
    ):
        refuses(cli, ["weights", *toy.write(LATTICE), "-o", output], "the input")


def test_nor_standard_input(cli):
    _, *options = toy.write(LATTICE)
    with open("lat.txt") as stream:
        command = ["kaldi-cnerr", "apply", "-", *options, "-o", "lat.txt"]
        assert subprocess.run(command, stdin=stream).returncode == 1
    assert Path("lat.txt").read_text() == LATTICE


def test_outputs_differ_and_appear_together(cli):
    arguments = toy.write(LATTICE)
    refuses(cli, ["weights", *arguments, "-o", "ark,scp:a/x,a/../a/x"], "another of the outputs")
    refuses(cli, ["convert", *arguments, "-o", "x", "--write-times=./x"], "another of the outputs")
    assert cli("part", *arguments, "--posterior", "-o", "part").status == 0
    refuses(cli, ["merge", "part", "--posteriors=new/x", "-o", "new/x"], "another of the outputs")
    refuses(cli, ["merge", "part", "-o", "part"], "the input")


def test_a_selection_does_not_replace_the_directory_of_an_input(cli, recipe):
    refuses(cli, ["select", *DECODE, "--hours=1", "-o", "exp"], "holds the input")


@pytest.mark.parametrize(
    ("options", "side_file"),
    [
        (["weights", "-o", "x.ark"], "x.scp"),
        (["weights", "-o", "x.scp"], "x.ark"),
        (["convert", "--format=features", "-o", "x.ark"], "x.scp"),
        (["convert", "--format=features", "-o", "x.ark"], "x.ark.columns"),
        (["convert", "-o", "x"], "x.times"),
        (["convert", "-o", "x"], "x.words.txt"),
    ],
)
def test_a_side_file_is_replaced_only_if_it_is_ours(cli, options, side_file):
    Path("in.ctm").write_text(samples.CTM)
    command = [*options, "in.ctm"]
    assert cli(*command).status == cli(*command).status == 0
    if side_file != "x.ark":
        os.remove(options[-1])
        assert cli(*command).status == 0
    for theirs in "notes\n", "utt /elsewhere/mfcc.ark:4\n":
        Path(side_file).write_text(theirs)
        refuses(cli, command, side_file, "not from an earlier run")
    os.remove(options[-1])
    refuses(cli, command, side_file, "not from an earlier run")


def test_a_rerun_works_among_the_inputs_and_after_a_move(cli, recipe):
    for output in "data/test/w.ark", "exp/decode_test/w.ark", "lang/w.ark":
        assert [cli("weights", *DECODE, "-o", output).status for _ in range(2)] == [0, 0]
    shutil.copytree("lang", "moved")
    assert cli("weights", *DECODE, "-o", "moved/w.ark").status == 0
    assert "/moved/w.ark:" in Path("moved/w.scp").read_text()


def test_protection_ends_with_its_scope(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with protecting() as inputs:
        read_text(path)
    with pytest.raises(InputError, match="the input"), protecting(inputs), open_output(path):
        pass
    with open_output(path) as stream:
        stream.write(b"new")
    assert path.read_text() == "new"


@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_streams_do_no_harm(cli, closed):
    command = ["apply", *toy.write(LATTICE), "--posterior", "-o"]
    shell = ["bash", "-c", f'exec "$@" {closed}', "-", "kaldi-cnerr", *command]
    assert subprocess.run([*shell, "out"]).returncode == 0
    assert Path("out").read_text() == cli(*command, "-").out != ""
    assert subprocess.run([*shell, "-"]).returncode == (0 if closed == "2>&-" else 1)
