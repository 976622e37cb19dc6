"""The examples of docs/python.md and of the public docstrings."""

import doctest

import pytest
from support import ROOT

import kaldi_cnerr
from kaldi_cnerr.features.registry import FAMILIES


@pytest.fixture(autouse=True)
def own_families():
    before = dict(FAMILIES)
    yield
    FAMILIES.clear()
    FAMILIES.update(before)


def test_the_python_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = str(ROOT / "docs/python.md")
    found = doctest.testfile(page, module_relative=False, optionflags=doctest.ELLIPSIS)
    assert found.attempted and not found.failed


@pytest.mark.parametrize("name", kaldi_cnerr.__all__)
def test_a_docstring(name, example, model, monkeypatch):
    monkeypatch.chdir(example)
    names = {each: getattr(kaldi_cnerr, each) for each in kaldi_cnerr.__all__}
    names["model"] = kaldi_cnerr.load_model(model)
    names["transcripts"] = kaldi_cnerr.apply(
        "exp/decode_test", lang="lang", data="data/test", model=model
    )
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for test in doctest.DocTestFinder().find(names[name], globs=names):
        runner.run(test)
    assert not runner.failures
