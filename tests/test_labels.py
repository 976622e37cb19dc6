"""Labels and figures against sclite and worked examples."""

import json
import random
import re
from pathlib import Path

import numpy as np
import pytest
from support import shell

from kaldi_cnerr.scoring.labels import label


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
