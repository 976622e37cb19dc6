"""The commands and the README, as a new user meets them."""

import re
import shlex
import sys

import pytest
from support import ROOT, shell

import kaldi_cnerr
from kaldi_cnerr.cli.main import COMMANDS, build_parser


def test_demo(cli, tmp_path):
    run = cli("demo", "-o", "kept")
    assert re.search(r"heard .*\[\w+ 0\.\d\d\]", run.out)
    assert kaldi_cnerr.load_model(tmp_path / "kept/model").settings["lmwt"] > 1


def test_version(tmp_path):
    assert kaldi_cnerr.__version__ in shell(f"{sys.executable} -m kaldi_cnerr --version")


def test_help_needs_no_heavy_import():
    code = "import sys, kaldi_cnerr.cli.main as m; m.build_parser(); print(*sys.modules)"
    assert "numpy" not in shell(f"{sys.executable} -c '{code}'").split()


@pytest.mark.parametrize("command", [*COMMANDS, "part", "merge"])
def test_each_help_has_an_example_that_parses(cli, capfd, command):
    with pytest.raises(SystemExit):
        cli(command, "--help")
    example = shlex.split(capfd.readouterr().out.split("example:")[1].replace("\\\n", ""))
    assert example[:2] == ["kaldi-cnerr", command]
    build_parser(command).parse_args(example[1:])


def test_the_readmes_python_runs(example, monkeypatch, capsys):
    monkeypatch.chdir(example)
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    exec(code, {})
    assert float(capsys.readouterr().out.split()[-1]) > 0.25
