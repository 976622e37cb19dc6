"""Train a model on decodes whose references are in the data directory's 'text'.

Use speech that the recogniser was not trained on, such as a development set.
"""

from argparse import ArgumentParser, Namespace

from kaldi_cnerr.cli import arguments as common
from kaldi_cnerr.cli import training_arguments as training
from kaldi_cnerr.core.output import open_output
from kaldi_cnerr.model import schema
from kaldi_cnerr.tasks.train import train_model

EXAMPLE = "kaldi-cnerr train exp/chain/decode_dev --lang data/lang --data data/dev -o model"


def configure(parser: ArgumentParser) -> None:
    common.add_inputs(parser, pooled=True)
    training.add_training(parser)
    parser.add_argument("--preset", default="default", metavar="NAME", help=training.PRESETS)
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="a file")


def run(arguments: Namespace) -> None:
    corpora = training.corpora_of(arguments)
    with open_output(arguments.output) as stream:
        model = train_model(corpora, arguments.preset, training.train_options_of(arguments))
        schema.write(model, stream)
