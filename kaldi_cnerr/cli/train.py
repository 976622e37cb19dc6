"""Train a model on decodes whose references are in the data directory's 'text'.

Use speech that the recogniser was not trained on, such as a development set.
"""

from argparse import ArgumentParser, Namespace

from kaldi_cnerr.cli import reading, teaching

EXAMPLE = "kaldi-cnerr train exp/chain/decode_dev --lang data/lang --data data/dev -o model"


def configure(parser: ArgumentParser) -> None:
    reading.add_inputs(parser, pooled=True)
    teaching.add_teaching(parser)
    parser.add_argument("--preset", default="default", metavar="NAME", help=teaching.PRESETS)
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="a file")


def run(arguments: Namespace) -> None:
    from kaldi_cnerr.model.storage import write_model
    from kaldi_cnerr.pipeline.training import train_model
    from kaldi_cnerr.writers.output import open_output

    corpora = reading.corpora_of(arguments)
    with open_output(arguments.output) as stream:
        write_model(train_model(corpora, arguments.preset, teaching.teaching_of(arguments)), stream)
