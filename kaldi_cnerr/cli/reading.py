"""The arguments of every command that reads lattices."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from kaldi_cnerr.errors import InputError, flag_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kaldi_cnerr.pipeline.applying import Scorer
    from kaldi_cnerr.pipeline.corpus import Corpus
    from kaldi_cnerr.pipeline.options import Reading


def boolean(text: str) -> bool:
    if text not in ("true", "false"):
        raise ArgumentTypeError(f"{text!r} is neither true nor false")
    return text == "true"


def add_inputs(parser: ArgumentParser, pooled: bool = False) -> None:
    parser.add_argument(
        "inputs",
        nargs="*" if pooled else "+",
        metavar="INPUT",
        help="a decode directory, a file, a directory of files, - or a Kaldi rspecifier",
    )
    parser.add_argument(
        "--lang", metavar="DIR", help="the lang or graph directory, or a Vosk model"
    )
    parser.add_argument("--data", metavar="DIR", help="the data directory that was decoded")
    if pooled:
        parser.add_argument(
            "--corpus",
            nargs=3,
            action="append",
            default=[],
            metavar=("INPUT", "LANG", "DATA"),
            help="a corpus to pool, with its own settings; may be repeated",
        )
    group = parser.add_argument_group(
        "reading lattices", "Defaults come from the model, else from the decode directory."
    )
    group.add_argument("--lmwt", type=float, help="LM weight (else 10)")
    group.add_argument("--wip", type=float, help="word insertion penalty (else 0)")
    group.add_argument("--beam", type=float, help="pruning beam (else inf: no pruning)")
    group.add_argument(
        "--decode-mbr",
        type=boolean,
        metavar="true|false",
        help="false keeps the best path's words (else true)",
    )
    group.add_argument("--frame-shift", type=float, metavar="SECONDS", help="of the lattices")
    group.add_argument("--mdl", metavar="FILE", help="the acoustic model (else ../final.mdl)")
    group.add_argument("--times", metavar="ARK", help="the times that go with Kaldi sausages")
    group.add_argument("--jobs", type=int, default=1, metavar="N", help="cores to use (1)")


def add_scorer(parser: ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument(
        "--model", help="a model from 'train', or a calibration directory (else the built-in one)"
    )
    group.add_argument("--posterior", action="store_true", help="the plain MBR posterior")
    parser.add_argument(
        "--any-recogniser",
        action="store_true",
        help="use the model even on input unlike that which it was trained on",
    )
    parser.add_argument("--second-opinion", metavar="CTM", help="if the model was trained with one")
    parser.add_argument("--frame-features", metavar="TABLE", help="the same")
    parser.add_argument("--neural-lm", metavar="NAME", help="where the model's is, if it has moved")
    parser.add_argument("--syntax", metavar="NAME", help="the same, for its spaCy pipeline")


def fraction(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ArgumentTypeError(f"{text} is not from 0 to 1")
    return float(text)


def amount(text: str) -> float:
    if not float(text) >= 0:
        raise ArgumentTypeError(f"{text} is not 0 or more")
    return float(text)


def count(text: str) -> int:
    if int(text) < 1:
        raise ArgumentTypeError(f"{text} is not 1 or more")
    return int(text)


def add_threshold(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--threshold", type=fraction, default=0.5, help="words below it count as wrong (0.5)"
    )


def check_format(arguments: Namespace, **format_of_option: str) -> None:
    for option, wanted in format_of_option.items():
        if getattr(arguments, option) and arguments.format != wanted:
            raise InputError(flag_of(option), f"is for --format {wanted}", "Leave it out")


def scorer_of(arguments: Namespace) -> Scorer:
    from kaldi_cnerr.pipeline.applying import choose_scorer

    names = "second_opinion", "frame_features", "neural_lm", "syntax"
    given = {name: getattr(arguments, name) for name in names}
    return choose_scorer(arguments.model, arguments.posterior, arguments.any_recogniser, **given)


def reading_of(arguments: Namespace) -> Reading:
    from dataclasses import fields

    from kaldi_cnerr.pipeline.options import Reading

    return Reading(**{field.name: getattr(arguments, field.name) for field in fields(Reading)})


def corpus_of(arguments: Namespace) -> Corpus:
    from kaldi_cnerr.pipeline.corpus import Corpus

    return Corpus(arguments.inputs, arguments.lang, arguments.data, reading_of(arguments))


def corpora_of(arguments: Namespace) -> list[Corpus]:
    from kaldi_cnerr.pipeline.corpus import Corpus

    own = [corpus_of(arguments)] if arguments.inputs or not arguments.corpus else []
    reading = reading_of(arguments)
    return own + [Corpus(name, lang, data, reading) for name, lang, data in arguments.corpus]
