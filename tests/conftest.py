import importlib
import os
import shutil
import sys
from pathlib import Path

import pytest
from support import EXAMPLE, Run

import kaldi_cnerr
from kaldi_cnerr.cli.main import main

# The steps call `kaldi-cnerr`, and the environment that runs the tests may not be activated.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def _require(program, name):
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")


@pytest.fixture(scope="session")
def kaldi():
    _require("lattice-align-words", "Kaldi")


@pytest.fixture(scope="session")
def sclite():
    _require("sctk", "NIST's sctk")


@pytest.fixture(scope="session", params=["chromium", "firefox-esr"])
def browser(request, extra, tmp_path_factory):
    extra("selenium")
    from browsers import DRIVERS, Browser

    for program in request.param, DRIVERS[request.param]:
        _require(program, program)
    browser = Browser(request.param, tmp_path_factory.mktemp("downloads"))
    yield browser
    browser.driver.quit()


@pytest.fixture
def report(cli, extra):
    """Write page.html, and return the messages."""
    for module in "jinja2", "matplotlib", "soundfile", "soxr":
        extra(module)

    def write(*arguments):
        run = cli("report", *arguments, "-o", "page.html")
        assert run.status == 0, run.err
        return run.err

    return write


@pytest.fixture
def visit(browser, tmp_path):
    """Open page.html, whose script must not fail, nor break its Content-Security-Policy."""
    yield lambda *size, link="": browser.open((tmp_path / "page.html").as_uri() + link, *size)
    assert not browser.leave()


@pytest.fixture(scope="session")
def extra():
    """Import an optional library. CI has them all."""
    return importlib.import_module if os.environ.get("CI") else pytest.importorskip


@pytest.fixture(scope="session")
def shared():
    """Real decodes and users' files, which cannot be shipped."""
    path = Path(__file__).parents[2] / "shared"
    if not (path / "corpus").is_dir():
        pytest.skip("the evaluation corpus is not beside the checkout")
    return path


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Run a command in this process, in an empty directory."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capfd.readouterr()
        status = main([str(argument) for argument in arguments])
        return Run(status, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """The path of a default model trained on the example."""
    path = tmp_path_factory.mktemp("model") / "model"
    kaldi_cnerr.train(
        EXAMPLE / "exp/decode_train",
        lang=EXAMPLE / "lang",
        data=EXAMPLE / "data/train",
        reading=kaldi_cnerr.Reading(lmwt=10),
    ).save(path)
    return path


@pytest.fixture
def example(tmp_path):
    """A copy of the example, to be damaged."""
    return shutil.copytree(EXAMPLE, tmp_path / "example")
