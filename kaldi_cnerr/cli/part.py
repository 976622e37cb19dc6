"""One cluster job of a recipe step: score some lattices, for 'merge' to make a CTM of."""

from argparse import ArgumentParser, Namespace

from kaldi_cnerr.cli import arguments as common
from kaldi_cnerr.tasks.cluster import write_part

EXAMPLE = "kaldi-cnerr part decode/lat.1.gz --lang lang --posterior --lmwts 9,10,11 -o part.1"


def numbers(text: str) -> list[float]:
    return list(dict.fromkeys(float(number) for number in text.split(",") if number))


def configure(parser: ArgumentParser) -> None:
    common.add_inputs(parser)
    common.add_predictor(parser)
    for flag, what in ("--lmwts", "LM weights"), ("--wips", "insertion penalties"):
        meaning = f"{what} to sweep, unless the model has its own"
        parser.add_argument(flag, type=numbers, default=[], metavar="A,B,...", help=meaning)
    parser.add_argument("-o", "--output", required=True, metavar="PART")


def run(arguments: Namespace) -> None:
    predictor, corpus = common.predictor_of(arguments), common.corpus_of(arguments)
    write_part(corpus, predictor, arguments.lmwts, arguments.wips, arguments.output)
