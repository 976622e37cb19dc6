"""A feature family from outside the package."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from support import DECODE, EXAMPLE, LANG, TEXT, TRAIN

import kaldi_cnerr as cnerr
from kaldi_cnerr.features.registry import FAMILIES

# It reads the answers, so a model that uses it is nearly perfect.
FAMILY = """
import kaldi_cnerr as cnerr

class Crib(cnerr.Family):
    name = "crib"
    options = (cnerr.Option("crib", "TEXT", "what was said", comes_with_speech=True),)

    def extract(self, networks):
        with open(self.given["crib"]) as lines:
            refs = {line.split()[0]: line.split()[1:] for line in lines}
        pairs = zip(networks.keys, networks.sentences())
        return {"has_word": [word in refs[key] for key, words in pairs for word in words]}
"""
TRAIN_TEXT = EXAMPLE / "data/train/text"


def test_in_python(tmp_path, model):
    (tmp_path / "crib.py").write_text(FAMILY)
    cnerr.register_family(runpy.run_path(tmp_path / "crib.py")["Crib"])
    try:
        cnerr.train(TRAIN[0], lang=LANG, ref=TRAIN_TEXT, crib=TRAIN_TEXT).save(tmp_path / "model")
        helped = cnerr.apply(DECODE, lang=LANG, model=tmp_path / "model", crib=TEXT)
    finally:
        del FAMILIES["crib"]
    plain = cnerr.apply(DECODE, lang=LANG, model=model)
    assert cnerr.score(helped, TEXT).nce > cnerr.score(plain, TEXT).nce + 0.2
    with pytest.raises(cnerr.InputError, match="needs the feature family 'crib'"):
        cnerr.apply(DECODE, lang=LANG, model=tmp_path / "model")


def test_by_an_entry_point(cli):
    Path("site/crib-1.dist-info").mkdir(parents=True)
    Path("site/crib.py").write_text(FAMILY)
    Path("site/crib-1.dist-info/METADATA").write_text("Name: crib\nVersion: 1\n")
    Path("site/crib-1.dist-info/entry_points.txt").write_text(
        "[kaldi_cnerr.families]\ncrib = crib:Crib\n"
    )
    path = os.pathsep.join(filter(None, ["site", os.environ.get("PYTHONPATH")]))
    applying = "apply", DECODE, "--lang", LANG, "--model", "model", "-o", "ctm"
    for command in (
        ("train", *TRAIN, "--crib", TRAIN_TEXT, "-o", "model"),
        (*applying, "--crib", TEXT),
    ):
        subprocess.run(
            [sys.executable, "-m", "kaldi_cnerr", *command],
            env=os.environ | {"PYTHONPATH": path},
            check=True,
        )
    assert cnerr.score("ctm", TEXT).nce > 0.7
    cli(*applying).fails_with("needs the feature family 'crib'")
