"""Recognise a file's format from its content, and read it."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, BinaryIO, TypeAlias

from kaldi_cnerr.core.errors import InputError, error_context
from kaldi_cnerr.kaldi.tables import as_text
from kaldi_cnerr.readers.content import RawLattices, ReaderContext, ReadyNetworks
from kaldi_cnerr.readers.kaldi_lattice import read_lattices

if TYPE_CHECKING:
    from kaldi_cnerr.readers.htk_lattice import WordGraph
    from kaldi_cnerr.readers.slots import Sausage

Content: TypeAlias = "RawLattices | ReadyNetworks | WordGraph | Sausage"
"""The last two are single utterances, which `batching` gathers into blocks."""

_HEAD_BYTES = 1 << 16
_COMMENTS = rb"(?:\s|(?:#|;;).*\n)*"
_CTM_LINE = rb"\S+[ \t]+\S+(?:[ \t]+(?:[-+.,\deE]+|\*)){2}[ \t]+\S"
_K2_ARC = rb"\s*0[ \t]+\d+(?:[ \t]+(?:-?\d+|\[[-\d \t]*\]))+[ \t]+(?:[-+.\de]*\d|-inf)[ \t]*\n"
# The first to match the start of a file names its format.
_SIGNATURES = {
    "Kaldi lattices": rb"\s*\S+ \xd6\xfd\xb2\x7e|\s*\Z",
    "saved networks": rb"kaldi-cnerr-networks ",
    "Kaldi sausages": rb"\S+ \0B\x04|(?:\s*\S+[ \t\r]*\n)*\s*[^\s[{]\S*[ \t]+\[\s+\d",
    "JSON": rb"\s*(?:\[\s*)?\{\s*[\"}]",
    "HTK confusion networks": _COMMENTS + rb"N=\d+\s+(?:k=|\Z)",
    "HTK lattices": _COMMENTS + rb"\w+=",
    "SRILM meshes": rb"(?:.*\n){0,20}?numaligns[ \t]",
    "k2 lattices": _K2_ARC,
    "CTM": _COMMENTS + _CTM_LINE + rb"|(?:\s*;;.*\n)+\s*\Z",
    "Kaldi text lattices": rb"\s*[^\0- ]+[ \t\r]*(?:\n|\Z)",
}


def format_of(content: bytes) -> str | None:
    text = content[:_HEAD_BYTES].removeprefix(BOM_UTF8)
    if not text.startswith(b"kaldi-cnerr") and b"\0" not in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return next((name for name, start in _SIGNATURES.items() if re.match(start, text)), None)


def read_content(stream: BinaryIO, file: str, context: ReaderContext) -> Iterator[Content]:
    """Readers are imported as they are needed, since start-up is a good part of a job's time."""
    head = stream.read(_HEAD_BYTES)
    kind = format_of(head)
    if context.times and kind != "Kaldi sausages":
        raise InputError("`times`", f"is for Kaldi sausages, which {file} is not", "Leave it out")
    with error_context(file, f"Check that it is whole, and valid as {kind}"):
        match kind:
            case "Kaldi lattices":
                yield from read_lattices(stream, file, head, context.lang)
            case "Kaldi text lattices":
                from kaldi_cnerr.readers import spelled_lattice as spelled

                if spelled.has_spelled_labels(head):
                    yield from spelled.read_spelled_lattices(stream, file, head, context.lang)
                else:
                    yield from read_lattices(stream, file, head)
            case "saved networks":
                from kaldi_cnerr.readers.saved_networks import read_saved_networks

                yield from read_saved_networks(stream, file, head)
            case "Kaldi sausages":
                from kaldi_cnerr.readers.kaldi_sausage import read_sausages

                yield from read_sausages(head + stream.read(), file, context)
            case "CTM":
                from kaldi_cnerr.readers.one_best import read_one_best

                yield from read_one_best(as_text(head + stream.read(), file), file, context)
            case "k2 lattices":
                from kaldi_cnerr.readers.k2_lattice import read_k2

                yield read_k2(as_text(head + stream.read(), file), file, context.lang)
            case None:
                raise _unknown(head, file)
            case _:
                yield from _read_utterances(kind, as_text(head + stream.read(), file), file)


def _read_utterances(kind: str, text: bytes, file: str) -> Iterator["WordGraph | Sausage"]:
    from kaldi_cnerr.readers import htk_lattice, htk_network, json_results, srilm_mesh

    readers: dict[str, Callable[[bytes, str], Iterator[WordGraph | Sausage]]] = {
        "JSON": json_results.read_json,
        "HTK confusion networks": htk_network.read_htk_network,
        "HTK lattices": htk_lattice.read_slf,
        "SRILM meshes": srilm_mesh.read_meshes,
    }
    return readers[kind](text, file)


def _unknown(head: bytes, file: str) -> InputError:
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return InputError(file, "is UTF-16", "Save it as UTF-8")
    if re.match(rb"[^\0\n]+\n\d+[ \t]+\d+[ \t]+\S+[ \t]+\S+,", head):
        return InputError(
            file, "its utterance id has a space, which Kaldi forbids", "Rename it", "line 1"
        )
    cause = f"begins with {head.splitlines()[0][:40]!r}, which is of no format that can be read"
    return InputError(file, cause, f"Give one of: {', '.join(_SIGNATURES)}")
