"""Measure a CTM's words and confidences against references."""

from argparse import ArgumentParser, Namespace

EXAMPLE = "kaldi-cnerr score test.ctm --ref data/test/text"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ctm", metavar="CTM")
    parser.add_argument("--ref", metavar="TEXT", help="a Kaldi text file")
    parser.add_argument("--data", metavar="DIR", help="a data directory, for text and segments")
    parser.add_argument(
        "--mode",
        choices=("all", "present"),
        default="all",
        help="'present' leaves out references that have no hypothesis (all)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: Namespace) -> None:
    import json
    import math
    from dataclasses import asdict

    from kaldi_cnerr.pipeline.scoring import score

    result = score(arguments.ctm, arguments.ref, data=arguments.data, mode=arguments.mode)
    if arguments.json:
        print(json.dumps({k: None if math.isnan(v) else v for k, v in asdict(result).items()}))
    else:
        print(
            f"WER {result.wer:.2f}%  NCE {result.nce:.3f}  CER {result.cer:.2f}%  "
            f"AP of errors {result.ap_err:.3f}"
        )
