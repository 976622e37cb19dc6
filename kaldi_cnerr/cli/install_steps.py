"""Put the recipe steps into RECIPE_DIR/local/cnerr/.

They take the arguments of their namesakes in steps/ and steps/conf/.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from kaldi_cnerr.tasks.install_steps import install_steps

EXAMPLE = "kaldi-cnerr install-steps egs/librispeech/s5"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="RECIPE_DIR", help="the directory that holds run.sh")
    parser.add_argument("--force", action="store_true", help="overwrite steps that you have edited")


def run(arguments: Namespace) -> None:
    install_steps(Path(arguments.recipe), arguments.force)
