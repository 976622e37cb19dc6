"""Notice references that belong to other utterances, as when a line was lost before `paste`."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias

Pairs: TypeAlias = set[tuple[str, str]]
"""Of neighbouring words."""

_OFFSETS = (1, -1, 2, -2, 3, -3)
_RUN = 4
"""So many in a row cannot be chance, or a speaker who read the wrong prompt."""
_FEWEST_SWAPPED, _LEAST_SWAPPED_SHARE = 10, 0.05


def find_shift(
    references: Sequence[Sequence[str]], hypotheses: Sequence[Sequence[str]]
) -> tuple[int, int] | None:
    """The first of a run of hypotheses that match another's reference, and that reference."""
    ref, hyp = list(map(_pairs, references)), list(map(_pairs, hypotheses))
    strays = [at for at, pairs in enumerate(hyp) if _overlap(pairs, ref[at]) < 0.15]
    for offset in _OFFSETS:
        run: list[int] = []
        for at in strays:
            if not 0 <= at + offset < len(ref) or _overlap(hyp[at], ref[at + offset]) < 0.4:
                continue
            # A poorly recognised utterance or two may break the run.
            if run and at - run[-1] > 3:
                run = []
            run.append(at)
            if len(run) == _RUN:
                return run[0], run[0] + offset
    return _find_swaps(ref, hyp, strays)


def _find_swaps(ref: list[Pairs], hyp: list[Pairs], strays: list[int]) -> tuple[int, int] | None:
    """Ids and lines that were sorted differently put a reference anywhere among the strays."""
    holders: dict[tuple[str, str], list[int]] = {}
    for at in strays:
        for pair in ref[at]:
            holders.setdefault(pair, []).append(at)
    heard_in: dict[int, int] = {}
    for at in strays:
        # A pair that many hold, as in strings of digits, would match by chance.
        rare = (holders[pair] for pair in hyp[at] if 0 < len(holders.get(pair, ())) <= 2)
        for other, shared in Counter(other for group in rare for other in group).items():
            if 2 * shared >= max(len(hyp[at]), len(ref[other])):
                heard_in.setdefault(other, at)
    if len(heard_in) < max(_FEWEST_SWAPPED, _LEAST_SWAPPED_SHARE * len(ref)):
        return None
    return min((at, other) for other, at in heard_in.items())


def _pairs(words: Sequence[str]) -> Pairs:
    """None for a very short utterance, which could match by chance."""
    return set(pairwise(words)) if len(words) > 3 else set()


def _overlap(these: Pairs, those: Pairs) -> float:
    return len(these & those) / max(len(these), len(those), 1)
