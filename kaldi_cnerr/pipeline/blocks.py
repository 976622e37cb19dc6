"""An input as blocks of utterances, each ready to be made into networks on any thread."""

import logging
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeVar

from kaldi_cnerr.errors import InputError, flag_of
from kaldi_cnerr.lattice.networks import build_networks
from kaldi_cnerr.lattice.pruning import MOST_SETTINGS, narrow
from kaldi_cnerr.network import Networks
from kaldi_cnerr.pipeline.options import Reading, describe, settle
from kaldi_cnerr.pipeline.recogniser import AcousticModel, Recogniser
from kaldi_cnerr.readers.content import Hints, RawLattices, ReadyNetworks
from kaldi_cnerr.readers.inputs import Input
from kaldi_cnerr.settings import Binding, Settings, show

logger = logging.getLogger(__name__)

_LEAST_USUAL_LMWT = 5


@dataclass(frozen=True)
class LatticeBlock:
    raw: RawLattices
    recogniser: Recogniser
    settings: Settings
    has_default_lmwt: bool
    """Whether nothing gave an LM weight, so that training may choose one."""

    @property
    def file(self) -> str:
        return self.raw.file

    @property
    def keys(self) -> list[str]:
        return self.raw.lattices.keys

    def networks(self, sweep: Sequence[Settings], with_evidence: bool) -> Iterator[Networks]:
        """The networks under each of several settings, which share a word alignment."""
        self._check_lmwt(min(settings.lmwt for settings in sweep))
        for first in range(0, len(sweep), MOST_SETTINGS):
            some_settings = sweep[first : first + MOST_SETTINGS]
            words = self.recogniser.word_lattices(self.raw, some_settings)
            for bit, settings in enumerate(some_settings):
                narrowed = replace(words, lattices=narrow(words.lattices, bit))
                yield build_networks(narrowed, settings, with_evidence)

    def _check_lmwt(self, lmwt: float) -> None:
        if lmwt >= _LEAST_USUAL_LMWT and self.recogniser.is_scaled_already:
            cause = (
                f"the LM weight is {lmwt:g}, but its acoustic costs are scaled already, as by a "
                "chain decoder with no --post-decode-acwt 10"
            )
            remedy = "Use a weight near 1, or pass it through lattice-scale --acoustic-scale=10"
            raise InputError(self.file, cause, remedy)


Block: TypeAlias = LatticeBlock | ReadyNetworks


def read_blocks(
    source: Input, hints: Hints, reading: Reading, binding: Binding, tunes_lmwt: bool
) -> Generator[Block, None, None]:
    with closing(source.blocks(hints)) as contents:
        first = next(contents)
        if isinstance(first, ReadyNetworks):
            _check_settled(first, reading, binding)
            yield from _in_seconds(source, first, _alike(first, contents), hints, reading)
            return
        settings, origins = settle(source, reading, binding, first.scales)
        recogniser = Recogniser(source, first, hints, reading)
        has_default_lmwt = origins["lmwt"] == "default"
        if has_default_lmwt and recogniser.is_scaled_already:
            settings, origins["lmwt"] = replace(settings, lmwt=1.0), "the costs are scaled already"
        if has_default_lmwt and tunes_lmwt:
            del origins["lmwt"]
        description = describe(settings, origins)
        if shift := recogniser.frame_shift:
            description += f"; frame-shift {shift.seconds:g} ({shift.origin})"
        logger.info(f"{source.name}: {description}")
        for raw in _alike(first, contents):
            if raw.scales == first.scales:
                yield LatticeBlock(raw, recogniser, settings, has_default_lmwt)
            else:
                own, _ = settle(source, reading, binding, raw.scales)
                yield LatticeBlock(raw, recogniser, own, has_default_lmwt=False)


def _in_seconds(
    source: Input,
    first: ReadyNetworks,
    blocks: Iterator[ReadyNetworks],
    hints: Hints,
    reading: Reading,
) -> Iterator[ReadyNetworks]:
    if not first.is_in_frames:
        yield from blocks
        return
    model = AcousticModel(source, hints, reading)
    # The times of words alone fall short of the utterance, so durations cannot tell the shift.
    shift = model.frame_shift({}, model.is_plain_hmm)
    logger.info(f"{source.name}: frame-shift {shift.seconds:g} ({shift.origin})")
    for block in blocks:
        times = {
            name: getattr(block.networks, name) * shift.seconds
            for name in ("duration", "start", "end")
        }
        yield replace(block, networks=replace(block.networks, **times))


Content = TypeVar("Content", RawLattices, ReadyNetworks)


def _alike(first: Content, rest: Iterator[RawLattices | ReadyNetworks]) -> Iterator[Content]:
    yield first
    for content in rest:
        if not isinstance(content, type(first)):
            cause = f"is not of the same kind as {first.file}"
            raise InputError(content.file, cause, "Keep lattices and networks apart")
        yield content


def _check_settled(block: ReadyNetworks, reading: Reading, binding: Binding) -> None:
    """Settings shape networks as they are built, so they cannot be had afterwards."""
    for name, value in vars(block.settings or Settings()).items():
        given = getattr(reading, name)
        if block.settings is None:
            if given is not None:
                logger.warning(f"{block.file}: holds no lattices, so {flag_of(name)} does nothing")
        elif (wanted := binding.get(name) if given is None else given) not in (
            None,
            value,
        ):
            cause = f"was built with {flag_of(name)} {show(value)}, not {show(wanted)}"
            raise InputError(block.file, cause, "Convert the lattices again with that setting")
