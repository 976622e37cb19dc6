"""The entry point. A command is a module with `configure(parser)` and `run(arguments)`."""

import argparse
import errno
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from kaldi_cnerr import __version__
from kaldi_cnerr.cli.messages import showing_messages
from kaldi_cnerr.core.errors import InputError

COMMANDS = {
    "demo": "train, apply and score on a small example",
    "train": "train a model on decodes that have references",
    "apply": "give each word a confidence, as a CTM or JSON Lines",
    "score": "measure a CTM's words and confidences against references",
    "crossval": "cross-validate presets side by side",
    "info": "say what a model was trained on, and what it needs",
    "report": "write an HTML page for reviewing the transcripts",
    "select": "make a data directory of the most or least reliable speech",
    "weights": "write a confidence for each frame, for semi-supervised training",
    "convert": "write confusion networks in another format",
    "install-steps": "put the drop-in steps into a Kaldi recipe",
}
_ALL_COMMANDS = (*COMMANDS, "part", "merge")
"""The last two are for the recipe steps, and are not listed."""


def build_parser(chosen: str | None = None) -> argparse.ArgumentParser:
    """Only the chosen command gets its arguments, since importing it takes NumPy."""
    parser = argparse.ArgumentParser(
        prog="kaldi-cnerr",
        description="Tell which recognised words are wrong.",
        epilog="Start with 'kaldi-cnerr demo'. Each command's --help has an example.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in [chosen] if chosen in _ALL_COMMANDS else _ALL_COMMANDS:
        listed: dict[str, Any] = {"help": COMMANDS[name]} if name in COMMANDS else {}
        command = commands.add_parser(
            name, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False, **listed
        )
        if name == chosen:
            _check_compiled()
            module = import_module(f"kaldi_cnerr.cli.{name.replace('-', '_')}")
            command.description, command.epilog = module.__doc__, f"example:\n  {module.EXAMPLE}"
            module.configure(command)
            command.set_defaults(run=module.run, command=name)
    return parser


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    chosen = argv[0] if argv else None
    if chosen in _ALL_COMMANDS and not {"-h", "--help"} & set(argv):
        arguments, unknown = build_parser(chosen).parse_known_args(argv)
        if not unknown:
            return arguments
    if chosen in _ALL_COMMANDS:
        # The rest may be the options of a feature family in another package.
        _check_compiled()
        from kaldi_cnerr.features.registry import register_installed

        register_installed()
    return build_parser(chosen).parse_args(argv)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    with showing_messages() as logger:
        try:
            _run_protected(_parse(sys.argv[1:] if argv is None else argv))
            sys.stdout.flush()
            return 0
        except InputError as error:
            logger.error(error)
        except OSError as fault:
            if fault.errno in (errno.EPIPE, errno.ENOSPC):  # Else Python tries again at exit.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if fault.errno == errno.EPIPE:
                return 128 + signal.SIGPIPE
            logger.error(f"{fault.filename or 'input or output'}: {fault.strerror}.")
        except MemoryError:
            logger.error("out of memory. Prune the lattices with --beam, or use fewer --jobs.")
    return 1


def _run_protected(arguments: argparse.Namespace) -> None:
    """No output replaces an input, and the outputs appear together."""
    from kaldi_cnerr.core.output import check_standard_output, together
    from kaldi_cnerr.core.protection import expect_output, protecting
    from kaldi_cnerr.tasks.named_inputs import named_inputs

    if arguments.command in ("demo", "install-steps"):  # These read back what they write.
        arguments.run(arguments)
        return
    with protecting(named_inputs(vars(arguments))), together():
        if "output" in arguments:
            expect_output(arguments.output, is_directory=arguments.command == "select")
        else:
            check_standard_output()
        arguments.run(arguments)


def _check_compiled() -> None:
    """`python -m` in a checkout finds the sources there, before any installed copy."""
    package = os.path.dirname(os.path.dirname(__file__))
    if not any(name.endswith(".so") for name in os.listdir(os.path.join(package, "lattice"))):
        remedy = "Run 'pip install -e .' in the checkout, or work from another directory"
        raise InputError(package, "its kernels are not compiled", remedy)


def _fill_closed_streams() -> None:
    """Else the next file opened would take the descriptor, and get what is meant for the stream."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            stream = open(os.devnull, mode, errors="backslashreplace")  # noqa: SIM115
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)


def _keep_freed_memory() -> None:
    """Else each batch maps its arrays afresh, and clearing them takes a tenth of the time."""
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    bytes(30 << 20)  # Once glibc has freed a block this large, it reuses any smaller one.


def run() -> None:
    _fill_closed_streams()
    # Our matrices are small. BLAS threads would only spin, on cores that other jobs need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for signum in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(signum) != signal.SIG_IGN:
            # Leaving by an exception removes unfinished outputs and ends child processes.
            signal.signal(signum, lambda number, _: sys.exit(128 + number))
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    # Little here forms a cycle, and looking for cycles would be a tenth of a small job.
    gc.set_threshold(200_000)
    _keep_freed_memory()
    status = main()
    try:
        sys.stderr.flush()
    except OSError:  # Nobody reads the messages, which is no reason to fail at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    gc.freeze()
    sys.exit(status)
