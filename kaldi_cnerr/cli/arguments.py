"""The arguments that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ActionsContainer

from kaldi_cnerr.cli.messages import flag_of
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.corpus.reading import Reading
from kaldi_cnerr.features.family import OptionValues
from kaldi_cnerr.features.registry import all_options, given_options
from kaldi_cnerr.model.predictor import Predictor, correcting_a_transcript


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


def add_transcript(parser: ArgumentParser, meaning: str) -> None:
    parser.add_argument("--transcript", metavar="TEXT", help=meaning)


def add_predictor(parser: ArgumentParser) -> None:
    add_transcript(parser, "judge the words of this Kaldi text, in place of the decode's")
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "--model", help="a model from 'train', or a calibration directory (else the built-in one)"
    )
    which.add_argument("--posterior", action="store_true", help="the plain MBR posterior")
    parser.add_argument(
        "--any-recogniser",
        action="store_true",
        help="use the model even on input unlike that which it was trained on",
    )
    parser.add_argument(
        "--correct",
        action="store_true",
        help="choose each slot's word by the model, which was trained with --correct",
    )
    group = parser.add_argument_group(
        "what the model was trained with", "A model that has moved, or this speech's own files."
    )
    add_family_options(group, to_train=False)


def add_filters(parser: _ActionsContainer) -> None:
    parser.add_argument("--ref-filter", metavar="PROGRAM", help="such as local/wer_ref_filter")
    parser.add_argument("--hyp-filter", metavar="PROGRAM", help="such as local/wer_hyp_filter")


def add_family_options(group: _ActionsContainer, to_train: bool) -> None:
    for option in all_options(to_train):
        flag, text = flag_of(option.name), option.help.replace("%", "%%")
        if option.metavar is None:
            group.add_argument(flag, action="store_true", help=text)
        else:
            action = "append" if option.is_repeatable else "store"
            group.add_argument(flag, action=action, metavar=option.metavar, help=text)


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


def add_accept_error(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--accept-error",
        type=float,
        metavar="PERCENT",
        help="find the lowest threshold at which, with 95%% confidence, at most this percentage "
        "of the accepted words are wrong",
    )


def add_threshold(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--threshold", type=fraction, default=0.5, help="words below it count as wrong (0.5)"
    )


def check_format(arguments: Namespace, **format_of_option: str) -> None:
    for option, wanted in format_of_option.items():
        if getattr(arguments, option) and arguments.format != wanted:
            raise InputError(f"`{option}`", f"is for --format {wanted}", "Leave it out")


def family_options(arguments: Namespace, to_train: bool) -> OptionValues:
    values = {each.name: getattr(arguments, each.name, None) for each in all_options(to_train)}
    return given_options(values, to_train)


def predictor_of(arguments: Namespace) -> Predictor:
    if arguments.correct and arguments.transcript:
        raise correcting_a_transcript()
    options = family_options(arguments, to_train=False)
    return Predictor(
        arguments.model, arguments.posterior, arguments.any_recogniser, options, arguments.correct
    )


def reading_of(arguments: Namespace) -> Reading:
    return Reading(
        lmwt=arguments.lmwt,
        wip=arguments.wip,
        beam=arguments.beam,
        decode_mbr=arguments.decode_mbr,
        frame_shift=arguments.frame_shift,
        mdl=arguments.mdl,
        times=arguments.times,
        jobs=arguments.jobs,
    )


def corpus_of(arguments: Namespace) -> Corpus:
    corpus = Corpus(arguments.inputs, arguments.lang, arguments.data, reading_of(arguments))
    return corpus.judging(getattr(arguments, "transcript", None))
