"""Kaldi's rspecifiers, wspecifiers and script files."""

from pathlib import Path

import numpy as np
import pytest
import toy
from support import DECODE, LANG, MDL, shell

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.kaldi.matrices import read_matrices
from kaldi_cnerr.kaldi.specifiers import (
    Rspecifier,
    Wspecifier,
    parse_rspecifier,
    parse_wspecifier,
)

ONE, TWO = (toy.paths((0.6, "a b"), (0.4, "c b"), key=key) for key in ("one", "two"))


def apply(cli, name, lattices=ONE + TWO):
    return cli("apply", name, *toy.write(lattices)[1:], "--posterior", "-o", "-")


def utterances(run):
    return sorted({line.file for line in run.ctm})


def test_options_come_in_any_order_and_the_last_counts():
    assert parse_rspecifier("s,cs,scp,p:a:b") == Rspecifier("a:b", True, True)
    assert parse_rspecifier("p,ark,bg,np:") == Rspecifier("-", False, False)
    assert parse_wspecifier("t,ark,f,scp:a,b,c") == Wspecifier("a", "b,c", True)
    assert parse_wspecifier("ark,t,b:| gzip") == Wspecifier("| gzip", None, False)
    assert parse_rspecifier("lark:1") is parse_wspecifier("x.ark") is None


@pytest.mark.parametrize("name", ["scp,ark:a,b", "ark,scp:a", "scp:a", "ark,cs:a"])
def test_what_cannot_be_written(name):
    with pytest.raises(InputError):
        parse_wspecifier(name)


def test_an_offset(cli):
    assert utterances(apply(cli, f"ark:lat.txt:{len(ONE)}")) == ["two"]


def test_a_permissive_script_counts_what_it_skips(cli):
    Path("s").write_text(f"gone gone.ark:3\none lat.txt:4\nfails false |\npast lat.txt:{10**6}\n")
    apply(cli, "scp:s").fails_with("gone.ark")
    run = apply(cli, "scp,p:s")
    assert utterances(run) == ["one"]
    assert "skipped 3 of 4 lattices" in run.err


def test_a_permissive_archive_is_read_up_to_the_damage(cli):
    apply(cli, "ark:lat.txt", ONE + TWO[:30]).fails_with("utterance two")
    run = apply(cli, "ark,p:lat.txt", ONE + TWO[:30])
    assert utterances(run) == ["one"]
    assert "skipped all after 1 utterance" in run.err


@pytest.mark.parametrize(
    ("part", "expected"),
    [("1:2", [[3, 4], [5, 6]]), (":,1:1", [[2], [4], [6]]), ("2:5,0:0", [[5]])]
    + [(part, None) for part in ("2:6", "2:1", "0:1,0:2", "3:3", "1", "")],
)
def test_ranges(tmp_path, part, expected):
    (tmp_path / "two  spaces").write_text("rec [\n 1 2\n 3 4\n 5 6 ]\n")
    (tmp_path / "s").write_text(f"u {tmp_path}/two  spaces:4[{part}]\n")
    fetch = read_matrices(f"scp:{tmp_path}/s")["u"]
    if expected:
        assert fetch().tolist() == expected
    else:
        with pytest.raises(InputError, match="not a range"):
            fetch()


@pytest.mark.parametrize("command", [["weights"], ["convert", "--format=features"]])
def test_each_wspecifier_gives_the_same_matrices(cli, command):
    arguments = *command, *toy.write(ONE + TWO), "-o"
    tables = {
        "ark:b": "b",
        "ark,t:t": "t",
        "ark,scp,t:u,u.scp": "scp:u.scp",
        "ark:| gzip > z": "z",
        "ark,scp:v,| sort -r > v.scp": "scp:v.scp",
    }
    for wspecifier, rspecifier in tables.items():
        assert cli(*arguments, wspecifier).status == 0
        assert np.allclose(read_matrices(rspecifier)["two"](), read_matrices("b")["two"]())
    assert Path("t").read_text().startswith("one  [")
    cli(*arguments, "ark:| false | cat").fails_with("status 1")
    cli(*arguments, "ark,scp:-,s").fails_with("not a file")


def test_binary_sausages_read_back_as_text_ones_do(cli):
    lattices, *options = toy.write(ONE + TWO)
    found = []
    for kind in "ark", "ark,t":
        run = cli("convert", lattices, *options, "-o", f"{kind}:s", f"--write-times={kind}:t")
        assert run.status == 0
        assert (b"\0B" in Path("s").read_bytes()) == (kind == "ark")
        found.append(cli("apply", "s", "--times=t", *options, "--posterior", "-o", "-").ctm)
    assert found[0] == found[1] == apply(cli, lattices).ctm


def test_a_script_file_of_sausages_is_refused(cli):
    assert cli("convert", *toy.write(ONE), "-o", "ark,scp:a,s").status == 0
    apply(cli, "scp,p:s").fails_with("Give the archive itself")


def test_kaldi_reads_what_is_written(cli, kaldi):
    for options, copy in ([], "copy-post"), (["--format=features"], "copy-feats"):
        copies = []
        for kind in "ark,scp", "ark,scp,t":
            assert cli("convert", DECODE, "--lang", LANG, *options, "-o", f"{kind}:a,s").status == 0
            words = shell(f"{copy} scp:s ark,t:-").split()
            copies.append([float(word) for word in words if word[-1].isdigit() and "_" not in word])
        assert len(copies[0]) > 1000
        assert np.allclose(*copies, rtol=1e-5)


def test_lattices_with_an_arc_for_each_frame_agree_with_their_compact_copy(cli, kaldi):
    shell(f"gunzip -c {DECODE}/lat.1.gz | lattice-copy --write-compact=false ark:- ark:frames")
    shell("lattice-copy ark:frames ark:compact")
    for options in ["--frame-shift=0.03"], ["--mdl", MDL]:
        frames, compact = (
            cli("apply", name, "--lang", LANG, *options, "--posterior", "-o", "-").ctm
            for name in ("frames", "compact")
        )
        assert [line[:5] for line in frames] == [line[:5] for line in compact] != []
        assert np.allclose([a[5] for a in frames], [b[5] for b in compact], atol=1e-3)
