"""Gather formats with a file for each utterance into blocks, which are far quicker to work on."""

from collections.abc import Iterable, Iterator
from typing import Any

from kaldi_cnerr.core.errors import error_context
from kaldi_cnerr.kaldi.lang_dir import Lang
from kaldi_cnerr.readers.content import RawLattices, ReadyNetworks
from kaldi_cnerr.readers.formats import Content

_ARCS_AT_ONCE = 50_000


def in_blocks(
    contents: Iterable[Content], name: str, lang: Lang | None
) -> Iterator[RawLattices | ReadyNetworks]:
    waiting: list[Any] = []
    size = 0
    for content in contents:
        if waiting and (size >= _ARCS_AT_ONCE or _kind(content) != _kind(waiting[0])):
            yield _joined(waiting, name, lang)
            waiting, size = [], 0
        if isinstance(content, RawLattices | ReadyNetworks):
            yield content
        else:
            waiting.append(content)
            size += len(content)
    if waiting:
        yield _joined(waiting, name, lang)


def _kind(content: Content) -> object:
    traits = "scales", "has_rivals", "is_timed"
    return type(content), [getattr(content, trait, None) for trait in traits]


def _joined(utterances: list[Any], name: str, lang: Lang | None) -> RawLattices | ReadyNetworks:
    from kaldi_cnerr.readers.htk_lattice import WordGraph, from_graphs
    from kaldi_cnerr.readers.slots import from_sausages

    if isinstance(utterances[0], WordGraph):
        return from_graphs(utterances, name, lang)
    with error_context(name, "Correct it, or write it again"):
        return ReadyNetworks(name, from_sausages(utterances, lang))
