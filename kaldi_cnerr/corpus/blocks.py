"""An input as blocks of utterances, each ready to be made into networks on any thread."""

import logging
from collections.abc import Callable, Container, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import numpy as np

from kaldi_cnerr.core.columns import Column, offsets_of, spans
from kaldi_cnerr.core.decode_options import BoundOptions, DecodeOptions, show
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.core.records import record
from kaldi_cnerr.core.subsets import take_networks
from kaldi_cnerr.corpus.acoustic_model import AcousticModel
from kaldi_cnerr.corpus.inputs import Input
from kaldi_cnerr.corpus.reading import Reading, describe, resolve
from kaldi_cnerr.corpus.word_aligner import WordAligner
from kaldi_cnerr.kaldi.frame_shift import FrameShift
from kaldi_cnerr.lattice.networks import build_networks
from kaldi_cnerr.lattice.pruning import MOST_SETTINGS, narrow
from kaldi_cnerr.readers.content import RawLattices, ReaderContext, ReadyNetworks

if TYPE_CHECKING:
    from kaldi_cnerr.corpus.transcript import Transcript

logger = logging.getLogger(__name__)

Sweep: TypeAlias = Callable[[DecodeOptions], list[DecodeOptions]]
"""Turns an input's options into several."""

_LEAST_USUAL_LMWT = 5


@record
class LatticeBlock:
    raw: RawLattices
    aligner: WordAligner
    settings: DecodeOptions
    has_default_lmwt: bool
    """Whether nothing gave an LM weight, so that training may choose one."""
    transcript: "Transcript | None" = None
    """Words to take the place of the decode's."""

    @property
    def file(self) -> str:
        return self.raw.file

    @property
    def keys(self) -> list[str]:
        return self.raw.lattices.keys

    def take(self, utterances: Column) -> "LatticeBlock":
        whole = self.raw.lattices
        sizes = np.diff(whole.offsets)[utterances]
        arcs = spans(whole.offsets[utterances], sizes)
        part = whole.take(arcs, offsets=offsets_of(sizes), initial=whole.initial[utterances])
        part = replace(part, keys=[whole.keys[at] for at in utterances])
        return replace(self, raw=replace(self.raw, lattices=part))

    def build(
        self, sweep: Sweep | None = None, with_evidence: bool = True
    ) -> Iterator[ConfusionNetworks]:
        """The networks under its options or, from one word alignment, under each of a sweep."""
        options = sweep(self.settings) if sweep else [self.settings]
        self._check_lmwt(min(each.lmwt for each in options))
        for first in range(0, len(options), MOST_SETTINGS):
            group = options[first : first + MOST_SETTINGS]
            words = self.aligner.word_lattices(self.raw, group)
            for bit, each in enumerate(group):
                narrowed = replace(words, lattices=narrow(words.lattices, bit))
                build = self.transcript.networks if self.transcript else build_networks
                yield build(narrowed, each, with_evidence)

    def _check_lmwt(self, lmwt: float) -> None:
        if lmwt >= _LEAST_USUAL_LMWT and self.aligner.is_scaled_already:
            cause = (
                f"the LM weight is {lmwt:g}, but its acoustic costs are scaled already, as by a "
                "chain decoder with no --post-decode-acwt 10"
            )
            remedy = "Use a weight near 1, or pass it through lattice-scale --acoustic-scale=10"
            raise InputError(self.file, cause, remedy)


@record
class NetworkBlock:
    """From a format that needs no decoding."""

    file: str
    networks: ConfusionNetworks
    transcript: "Transcript | None" = None
    """Words to take the place of the decode's."""

    @property
    def keys(self) -> list[str]:
        return self.networks.keys

    def take(self, utterances: Column) -> "NetworkBlock":
        return replace(self, networks=take_networks(self.networks, utterances))

    def build(
        self, sweep: Sweep | None = None, with_evidence: bool = True
    ) -> Iterator[ConfusionNetworks]:
        yield self.transcript.networks(self.networks) if self.transcript else self.networks


Block: TypeAlias = LatticeBlock | NetworkBlock


def only(blocks: Iterable[Block], keys: Container[str]) -> Iterator[Block]:
    """The blocks, cut down to these utterances."""
    for block in blocks:
        wanted = np.flatnonzero([key in keys for key in block.keys])
        if len(wanted) == len(block.keys):
            yield block
        elif len(wanted):
            yield block.take(wanted)


def read_blocks(
    source: Input,
    context: ReaderContext,
    reading: Reading,
    bound: BoundOptions,
    tunes_lmwt: bool,
    acoustic_model: AcousticModel | None,
) -> Generator[Block, None, None]:
    """With no `acoustic_model`, the input's own is loaded if its format needs one."""

    def find_model() -> AcousticModel:
        return acoustic_model or AcousticModel(context.lang, reading, source.directory)

    with closing(source.blocks(context)) as contents:
        first = next(contents)
        if isinstance(first, RawLattices):
            options, origins = resolve(source, reading, bound, first.scales)
            aligner = WordAligner(source, first, context, find_model)
            has_default_lmwt = origins["lmwt"] == "default"
            if has_default_lmwt and aligner.is_scaled_already:
                options, origins["lmwt"] = (
                    replace(options, lmwt=1.0),
                    "the costs are scaled already",
                )
            if has_default_lmwt and tunes_lmwt:
                del origins["lmwt"]
            _log_options(source, describe(options, origins), aligner.frame_shift)
            for raw in _alike(first, contents):
                if raw.scales == first.scales:
                    yield LatticeBlock(raw, aligner, options, has_default_lmwt)
                else:
                    own, _ = resolve(source, reading, bound, raw.scales)
                    yield LatticeBlock(raw, aligner, own, has_default_lmwt=False)
            return

        _check_built_with(source, first, reading, bound)
        shift = None
        if first.is_in_frames:
            # The times of words alone fall short of the utterance, so durations cannot tell it.
            model = find_model()
            shift = model.frame_shift(source, context.data, {}, model.is_plain_hmm)
            _log_options(source, "", shift)
        for ready in _alike(first, contents):
            networks = _in_seconds(ready.networks, shift.seconds) if shift else ready.networks
            yield NetworkBlock(ready.file, networks)


def _log_options(source: Input, description: str, shift: FrameShift | None) -> None:
    if source.is_in_memory:
        return
    parts = [description] if description else []
    if shift:
        parts.append(f"frame-shift {shift.seconds:g} ({shift.origin})")
    logger.info(f"{source.name}: {'; '.join(parts)}")


def _in_seconds(networks: ConfusionNetworks, frame_shift: float) -> ConfusionNetworks:
    return replace(
        networks,
        duration=networks.duration * frame_shift,
        start=networks.start * frame_shift,
        end=networks.end * frame_shift,
    )


Content = TypeVar("Content", RawLattices, ReadyNetworks)


def _alike(first: Content, rest: Iterator[RawLattices | ReadyNetworks]) -> Iterator[Content]:
    yield first
    for content in rest:
        if not isinstance(content, type(first)):
            cause = f"is not of the same kind as {first.file}"
            raise InputError(content.file, cause, "Keep lattices and networks apart")
        yield content


def _check_built_with(
    source: Input, block: ReadyNetworks, reading: Reading, bound: BoundOptions
) -> None:
    """Options shape networks as they are built, so they cannot be had afterwards."""
    built_with = block.networks.options
    for name, value in vars(built_with or DecodeOptions()).items():
        given = getattr(reading, name)
        wanted = bound.get(name) if given is None else given
        if built_with is None and given is not None and not source.is_in_memory:
            logger.warning(f"{block.file}: holds no lattices, so `{name}` does nothing")
        elif built_with is not None and wanted not in (None, value):
            cause = f"was built with `{name}` {show(value)}, not {show(wanted)}"
            raise InputError(block.file, cause, "Convert the lattices again with that setting")
