"""Write any input's confusion networks in another format."""

from argparse import ArgumentParser, Namespace

from kaldi_cnerr.cli import reading

EXAMPLE = "kaldi-cnerr convert decode/lat.1.gz --lang lang --format networks -o networks.1"


def configure(parser: ArgumentParser) -> None:
    reading.add_inputs(parser)
    parser.add_argument("--format", choices=("networks",), required=True)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="a file, or -")


def run(arguments: Namespace) -> None:
    from kaldi_cnerr.pipeline.converting import save_networks

    save_networks(reading.corpus_of(arguments), arguments.output)
