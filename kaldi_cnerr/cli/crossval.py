"""Cross-validate presets side by side, in folds that never split a speaker."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from kaldi_cnerr.cli import arguments as common
from kaldi_cnerr.cli import training_arguments as training
from kaldi_cnerr.tasks.crossval import cross_validate
from kaldi_cnerr.writers.scores import presets_as_table
from kaldi_cnerr.writers.table import format_json

EXAMPLE = (
    "kaldi-cnerr crossval exp/chain/decode_dev --lang data/lang --data data/dev \\\n"
    "    --preset default --preset 'allauzen-*'"
)


def configure(parser: ArgumentParser) -> None:
    common.add_inputs(parser, pooled=True)
    training.add_training(parser)
    parser.add_argument(
        "--preset",
        action="append",
        metavar="NAME",
        help=f"{training.PRESETS}; may be repeated, a list with commas, or a pattern with *",
    )
    parser.add_argument(
        "--folds", type=int, default=10, help="fewer if there are fewer speakers (10)"
    )
    cut = parser.add_mutually_exclusive_group()
    common.add_threshold(cut)
    common.add_accept_error(cut)
    parser.add_argument("--segments", action="store_true", help="add the figures of error segments")
    parser.add_argument(
        "--json", action="store_true", help="print one JSON object, with all figures"
    )


def run(arguments: Namespace) -> None:
    patterns = ",".join(arguments.preset or ["posterior", "default"]).split(",")
    corpora, how = training.corpora_of(arguments), training.train_options_of(arguments)
    found = cross_validate(
        corpora, patterns, how, arguments.folds, arguments.threshold, arguments.accept_error
    )
    print(
        format_json(asdict(found))
        if arguments.json
        else presets_as_table(found.results, arguments.segments, arguments.accept_error is not None)
    )
