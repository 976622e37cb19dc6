"""The arguments that `train` and `crossval` share."""

from argparse import ArgumentParser, Namespace

from kaldi_cnerr.cli.arguments import (
    add_family_options,
    add_filters,
    add_transcript,
    corpus_of,
    family_options,
    reading_of,
)
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.features.registry import register_installed
from kaldi_cnerr.scoring.characters import UNITS
from kaldi_cnerr.tasks.train_options import TrainOptions

PRESETS = (
    "default, portable, posterior, allauzen-{logistic,binary,binned,real}[-context] "
    "or bechet-favre-{posterior,lexical,syntax}"
)


def add_training(parser: ArgumentParser) -> None:
    register_installed()
    parser.add_argument("--ref", metavar="FILE", help="a Kaldi text or an STM (else --data's text)")
    add_transcript(
        parser, "learn to judge transcripts like this; if it is the references, errors are planted"
    )
    parser.add_argument(
        "--correct", action="store_true", help="also learn to choose better words than the decode's"
    )
    add_family_options(parser.add_argument_group("more to learn from"), to_train=True)
    group = parser.add_argument_group("how to learn")
    group.add_argument("--min-count", type=int, metavar="N", help="before a word gets weights (2)")
    group.add_argument(
        "--labelling",
        choices=("sclite", "allauzen"),
        default="sclite",
        help="'allauzen' splits compounds and breaks ties by spelling (sclite)",
    )
    group.add_argument(
        "--unit",
        choices=UNITS,
        default="word",
        help="'char' labels a word right if all its characters are (word)",
    )
    group.add_argument(
        "--label-pairs", action="store_true", help="let features depend on the previous label too"
    )
    add_filters(group)


def train_options_of(arguments: Namespace) -> TrainOptions:
    return TrainOptions(
        family_options(arguments, to_train=True),
        ref=arguments.ref,
        correct=arguments.correct,
        min_count=arguments.min_count,
        labelling=arguments.labelling,
        unit=arguments.unit,
        label_pairs=arguments.label_pairs,
        ref_filter=arguments.ref_filter,
        hyp_filter=arguments.hyp_filter,
    )


def corpora_of(arguments: Namespace) -> list[Corpus]:
    own = [corpus_of(arguments)] if arguments.inputs or not arguments.corpus else []
    reading = reading_of(arguments)
    return own + [
        Corpus(name, lang, data, reading).judging(arguments.transcript)
        for name, lang, data in arguments.corpus
    ]
