"""Labels and figures against sclite and worked examples."""

import json
import random
import re
from pathlib import Path

import numpy as np
import pytest
from support import shell

from kaldi_cnerr.api.arguments import open_corpus
from kaldi_cnerr.cli.main import main
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.corpus.labeller import Labeller
from kaldi_cnerr.scoring.labels import label
from kaldi_cnerr.tasks.score import score


def test_ties_fall_as_in_sclite():
    assert label([["a"]], [["a", "a"]]).is_wrong.tolist() == [True, False]
    assert label([["a", "b"]], [["b", "a"]]).partner.tolist() == [1, -1]


def test_random_sentences_get_sclites_labels(sclite, tmp_path):
    rng = random.Random(0)
    sides = [[rng.choices("abc", k=rng.randrange(9)) for _ in range(600)] for _ in range(2)]
    for name, side in zip(("ref", "hyp"), sides, strict=True):
        lines = (f"{' '.join(words)} (s_{i:04})\n" for i, words in enumerate(side))
        (tmp_path / name).write_text("".join(lines))
    sgml = shell("sctk sclite -r ref -h hyp -i spu_id -o sgml stdout", cwd=tmp_path)
    tags = re.findall(r"(?:^|:)([CSID]),", sgml, re.MULTILINE)
    labels = label(*sides)
    ours = np.where(labels.partner < 0, "I", np.where(labels.is_wrong, "S", "C"))
    assert ours.tolist() == [tag for tag in tags if tag != "D"]
    assert labels.counts[1:].sum() == sum(tag != "C" for tag in tags)


def test_a_worked_score(cli):
    Path("text").write_text("u a b c d\nv e\n")
    words = ("a", 0.9), ("x", 0.6), ("c", 0.4), ("y", 0.2)
    Path("ctm").write_text("".join(f"u 1 {i} 1 {w} {c}\n" for i, (w, c) in enumerate(words)))
    run = cli("score", "ctm", "--ref=text", "--json")
    figures = json.loads(run.out)
    assert (figures["wer"], figures["cer"]) == (60, 50)
    assert figures["nce"] == pytest.approx(1 + np.log2(0.9 * 0.4 * 0.4 * 0.8) / 4, abs=1e-4)
    assert figures["ap_err"] == pytest.approx((1 + 2 / 3) / 2, abs=1e-4)
    assert "1 reference" in run.err
    assert (
        json.loads(cli("score", "ctm", "--ref=text", "--json", "--mode=present").out)["wer"] == 50
    )


def test_by_character_a_word_is_right_if_all_its_characters_are(tmp_path):
    ctm = tmp_path / "ctm"
    ctm.write_text("u 1 0 1 我喜 0.9\nu 1 1 1 欢 0.9\nu 1 2 1 北海 0.4\nu 1 3 1 KALDI 0.8\n")
    corpus, ref = open_corpus(ctm, None, None, None), {"u": "我 喜欢 北京kaldi"}
    (block,) = corpus.blocks()
    (networks,) = block.build()
    by_word = Labeller(corpus, ref=ref).label(networks)[0]
    by_character = Labeller(corpus, ref=ref, unit="char").label(networks)[0]
    assert by_word.is_wrong.all()
    assert by_character.is_wrong.tolist() == [False, False, True, False]
    with pytest.raises(InputError, match="not UTF-8"):
        Labeller(corpus, ref={"u": "\udcce\udcd2"}, unit="char")


def test_score_names_characters_as_such(tmp_path, capsys):
    (tmp_path / "ctm").write_text("u 1 0 1 我喜 0.9\nu 1 1 1 欢你 0.2\n")
    (tmp_path / "text").write_text("u 我喜欢他\n")
    main(["score", str(tmp_path / "ctm"), "--ref", str(tmp_path / "text"), "--unit", "char"])
    assert re.search(r"reference characters +4\n.*errors % +25.00", capsys.readouterr().out, re.S)
    assert score(tmp_path / "ctm", tmp_path / "text", unit="char").wer == 25
    with pytest.raises(InputError, match="unit"):
        score(tmp_path / "ctm", tmp_path / "text", unit="letter")
