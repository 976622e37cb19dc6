"""One cluster job of a recipe step: score some lattices, for 'merge' to make a CTM of."""

from argparse import ArgumentParser, Namespace

from kaldi_cnerr.cli import reading

EXAMPLE = "kaldi-cnerr part decode/lat.1.gz --lang lang --posterior --lmwts 9,10,11 -o part.1"


def numbers(text: str) -> list[float]:
    return list(dict.fromkeys(float(number) for number in text.split(",") if number))


def configure(parser: ArgumentParser) -> None:
    reading.add_inputs(parser)
    reading.add_scorer(parser)
    for flag, what in ("--lmwts", "LM weights"), ("--wips", "insertion penalties"):
        meaning = f"{what} to sweep, unless the model has its own"
        parser.add_argument(flag, type=numbers, default=[], metavar="A,B,...", help=meaning)
    parser.add_argument("-o", "--output", required=True, metavar="PART")


def run(arguments: Namespace) -> None:
    from kaldi_cnerr.pipeline.parts import write_part

    scorer, corpus = reading.scorer_of(arguments), reading.corpus_of(arguments)
    write_part(corpus, scorer, arguments.lmwts, arguments.wips, arguments.output)
