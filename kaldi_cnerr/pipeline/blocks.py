"""An input as blocks of utterances, each ready to be made into networks on any thread."""

import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import TypeAlias, TypeVar

from kaldi_cnerr.errors import InputError, flag_of
from kaldi_cnerr.lattice.networks import build_networks
from kaldi_cnerr.lattice.pruning import MOST_SETTINGS, narrow
from kaldi_cnerr.network import Networks
from kaldi_cnerr.pipeline.frame_shift import find_frame_shift
from kaldi_cnerr.pipeline.health import Health
from kaldi_cnerr.pipeline.options import Reading, describe, settle
from kaldi_cnerr.pipeline.recogniser import Recogniser, find_acoustic_model, find_recogniser
from kaldi_cnerr.readers.content import Hints, RawLattices, ReadyNetworks
from kaldi_cnerr.readers.inputs import Input
from kaldi_cnerr.settings import Binding, Settings, show

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class LatticeBlock:
    raw: RawLattices
    recogniser: Recogniser
    settings: Settings

    @property
    def file(self) -> str:
        return self.raw.file

    @property
    def keys(self) -> list[str]:
        return self.raw.lattices.keys

    def networks(
        self, sweep: Sequence[Settings], with_evidence: bool
    ) -> tuple[Iterator[Networks], Health]:
        """The networks under each of several settings, from one word alignment."""
        if len(sweep) > MOST_SETTINGS:
            first, health = self.networks(sweep[:MOST_SETTINGS], with_evidence)
            return chain(first, self.networks(sweep[MOST_SETTINGS:], with_evidence)[0]), health
        words, health = self.recogniser.word_lattices(self.raw, sweep)
        narrowed = (
            replace(words, lattices=narrow(words.lattices, bit)) for bit in range(len(sweep))
        )
        return map(build_networks, narrowed, sweep, repeat(with_evidence)), health


Block: TypeAlias = LatticeBlock | ReadyNetworks
LmwtChooser: TypeAlias = Callable[[Iterator[LatticeBlock]], tuple[float, list[LatticeBlock]]]
"""Picks an LM weight from the first blocks, and returns it with the blocks that it took."""


def read_blocks(
    source: Input,
    hints: Hints,
    reading: Reading,
    binding: Binding,
    choose_lmwt: LmwtChooser | None,
) -> Generator[Block, None, None]:
    with closing(source.blocks(hints)) as contents:
        first = next(contents)
        if isinstance(first, ReadyNetworks):
            _check_settled(first, reading, binding)
            yield from _in_seconds(source, first, _alike(first, contents), hints, reading)
            return
        settings, origins = settle(source, reading, binding, first.scales)
        recogniser = find_recogniser(source, first, hints, reading)

        def block(raw: RawLattices) -> LatticeBlock:
            is_like_first = raw.scales == first.scales
            own = settings if is_like_first else settle(source, reading, binding, raw.scales)[0]
            return LatticeBlock(raw, recogniser, own)

        blocks: Iterator[LatticeBlock] = map(block, _alike(first, contents))
        if choose_lmwt and origins["lmwt"] == "default":
            lmwt, taken = choose_lmwt(blocks)
            settings, origins["lmwt"] = replace(settings, lmwt=lmwt), "best WER"
            blocks = chain([replace(block, settings=settings) for block in taken], blocks)
        shift = f"; frame-shift {recogniser.frame_shift:g} ({recogniser.frame_shift_origin})"
        shift *= bool(recogniser.frame_shift_origin)
        logger.info(f"{source.name}: {describe(settings, origins)}{shift}")
        yield from blocks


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
    path, model = find_acoustic_model(source, reading)
    # The times of words alone fall short of the utterance, so durations cannot tell the shift.
    shift, origin = find_frame_shift(
        source,
        reading.frame_shift,
        path,
        None,
        dict,
        lambda: bool(model and not model.may_be_subsampled),
    )
    logger.info(f"{source.name}: frame-shift {shift:g} ({origin})")
    for block in blocks:
        times = {
            name: getattr(block.networks, name) * shift for name in ("duration", "start", "end")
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
