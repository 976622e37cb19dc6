"""N-best archives, in which `lattice-to-nbest` names the paths of u as u-1, u-2 and so on.

True utterances may have such ids too, so a file is read as lists only on good evidence.
"""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby
from typing import TypeVar, cast

import numpy as np

from kaldi_cnerr.core.columns import columns_of, ints, offsets_of, owners, sizes_of, spans
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.nbest import compare_words, has_one_path, is_in_order_of_cost, unite
from kaldi_cnerr.readers.content import RawLattices, sorted_from

_RANKED = re.compile(r"(.+)-([1-9][0-9]{0,8})")
_LEAST_SHARED = 0.5
"""Of their word pairs, for paths to seem to be of the same speech."""
_LEAST_ORDERINGS = 1e6
"""Among so many, an order of cost is no accident."""
_TABLES = "utt2spk", "text", "segments", "utt2dur", "wav.scp"

Content = TypeVar("Content")


def unite_lists(
    contents: Iterator[Content], data: DataDir | None
) -> Iterator[Content | RawLattices]:
    """One file's contents, with a lattice for each n-best list if it is an archive of those."""
    if (first := next(contents, None)) is None:
        return
    if isinstance(first, RawLattices) and _may_be_lists(first):
        blocks = cast(Iterator[RawLattices], chain([first], contents))
        yield from _read(_with_whole_lists(blocks), _utterances_of(data))
    else:
        yield first
        del first  # A block is large.
        yield from contents


def _may_be_lists(raw: RawLattices) -> bool:
    keys = raw.lattices.keys
    is_ranked = bool(keys) and keys[0].endswith("-1") and all(map(_RANKED.fullmatch, keys))
    return is_ranked and bool(has_one_path(sorted_from(raw.file, raw.lattices)).all())


def _utterances_of(data: DataDir | None) -> set[str]:
    tables = map(data.table, _TABLES) if data else ()
    return set(next(filter(None, tables), ()))


def _read(blocks: Iterator[RawLattices], utterances: set[str]) -> Iterator[RawLattices]:
    """Blocks wait until the evidence is clear, which it is from the first in all but odd files."""
    waiting: list[RawLattices] = []
    verdict = None
    for raw in blocks:
        waiting.append(raw)
        if len(waiting).bit_count() == 1:  # Judging at each doubling keeps the work linear.
            verdict = _Lists(_joined(waiting), utterances).judge()
            if verdict is not None:
                break
    else:
        lists = _Lists(_joined(waiting), utterances)
        verdict = lists.judge()
        # Lists of one have nothing to unite, and keep their ids.
        if verdict is None and lists.has_rivals:
            raise lists.ambiguity()
    for raw in chain(waiting, blocks):
        yield _Lists(raw, utterances).united() if verdict else raw


class _Lists:
    """A block, seen as n-best lists."""

    def __init__(self, raw: RawLattices, utterances: set[str]) -> None:
        self._raw, self._utterances, self._paths = (
            raw,
            utterances,
            sorted_from(raw.file, raw.lattices),
        )
        keys = raw.lattices.keys
        groups = [(stem, len(list(group))) for stem, group in groupby(keys, _stem)]
        self._stems = [stem for stem, _ in groups]
        self._offsets = offsets_of([size for _, size in groups])
        self._ranks = ints([int(m[2]) if (m := _RANKED.fullmatch(key)) else 0 for key in keys])
        self.has_rivals = len(groups) < len(keys)

    def judge(self) -> bool | None:
        """Whether they are lists, or None if that cannot be told."""
        if not self._utterances.isdisjoint(self._paths.keys):
            # The data may have both u and u-1, but then only lists have ids that it lacks.
            if self._utterances.issuperset(self._paths.keys):
                return False
            if not self._utterances.issuperset(self._stems):
                return False
        if not self._utterances.isdisjoint(self._stems) and self._ranks.all():
            return True
        if self._fault():
            return False
        if not self.has_rivals:
            return None

        owner = owners(self._offsets)
        order = np.lexsort((self._ranks, owner))  # A sorted script file has u-10 before u-2.
        is_pair = owner[1:] == owner[:-1]
        is_ordered = is_in_order_of_cost(self._paths, order[:-1][is_pair], order[1:][is_pair])
        shared, are_distinct = compare_words(self._paths, self._offsets)
        are_alike = shared >= _LEAST_SHARED
        if not is_ordered:
            return None if are_alike and are_distinct else False  # Rescoring upsets the order.
        log_orderings = sum(math.lgamma(size + 1) for size in sizes_of(self._offsets))
        has_costs = self._paths.graph.any() or self._paths.acoustic.any()
        is_no_accident = has_costs and log_orderings >= math.log(_LEAST_ORDERINGS)
        return True if are_distinct and (are_alike or is_no_accident) else None

    def united(self) -> RawLattices:
        if fault := self._fault():
            key, cause = fault
            cause = f"the archive is one of n-best lists, but this {cause}"
            remedy = "Keep n-best lists apart from other lattices, and each list whole"
            raise InputError(self._raw.file, cause, remedy, f"utterance {key}")
        return replace(self._raw, lattices=unite(self._paths, self._offsets, self._stems))

    def ambiguity(self) -> InputError:
        at = int(sizes_of(self._offsets).argmax())
        first, second = self._paths.keys[self._offsets[at] :][:2]
        cause = f"{first} and {second} may be two utterances, or rival paths of {self._stems[at]}"
        return InputError(self._raw.file, cause, "Give `data`, whose ids say which")

    def _fault(self) -> tuple[str, str] | None:
        """An entry that cannot be of a list, and why."""
        keys, lengths = self._paths.keys, self._paths.lengths
        firsts = self._offsets[owners(self._offsets)]
        places = {key: at for at, key in enumerate(keys)}
        is_utterance = [
            key in self._utterances and _stem(key) not in self._utterances for key in keys
        ]
        faults = {
            "id does not end in a rank": self._ranks == 0,
            "list does not start with its best path": self._ranks[firsts] != 1,
            "id is used twice": ints([places[key] for key in keys]) != np.arange(len(keys)),
            "is an utterance of `data`": np.array(is_utterance),
            "lattice is not one path": ~has_one_path(self._paths),
            "path is not as long as the first of its list": lengths != lengths[firsts],
        }
        found = ((keys[at.argmax()], cause) for cause, at in faults.items() if at.any())
        return next(found, None)


def _stem(key: str) -> str:
    return key.rpartition("-")[0]


def _with_whole_lists(blocks: Iterable[RawLattices]) -> Iterator[RawLattices]:
    """The blocks, cut anew so that no list straddles two."""
    waiting: list[RawLattices] = []
    stem = None
    for raw in blocks:
        stems = list(map(_stem, raw.lattices.keys))
        changes = [at for at, own in enumerate(stems) if own != (stems[at - 1] if at else stem)]
        cut = changes[-1] if changes else 0
        if cut:
            waiting.append(_part(raw, 0, cut))
        if changes and waiting:
            yield _joined(waiting)
            waiting = []
        if stems:
            waiting.append(_part(raw, cut, len(stems)))
            stem = stems[-1]
    yield _joined(waiting)


def _part(raw: RawLattices, start: int, stop: int) -> RawLattices:
    """Some of a block's lattices, with only their own transition-ids."""
    whole = raw.lattices
    offsets = whole.offsets[start : stop + 1]
    part = whole.take(
        np.arange(offsets[0], offsets[-1]),
        offsets=offsets - offsets[0],
        initial=whole.initial[start:stop],
    )
    assert raw.transition_ids is not None
    ids = raw.transition_ids[spans(part.detail, part.frames)]
    part = replace(part, keys=whole.keys[start:stop], detail=offsets_of(part.frames)[:-1])
    return replace(raw, lattices=part, transition_ids=ids)


def _joined(parts: list[RawLattices]) -> RawLattices:
    """Of parts whose transition-ids lie end to end in the order of their arcs."""
    batches = [part.lattices for part in parts]
    columns = {
        name: np.concatenate([getattr(batch, name) for batch in batches])
        for name in columns_of(batches[0])
    }
    columns["offsets"] = offsets_of(np.concatenate([sizes_of(each.offsets) for each in batches]))
    columns["detail"] = offsets_of(columns["frames"])[:-1]
    lattices = Lattices([key for batch in batches for key in batch.keys], **columns)
    ids = np.concatenate([part.transition_ids for part in parts if part.transition_ids is not None])
    return replace(parts[0], lattices=lattices, transition_ids=ids)
