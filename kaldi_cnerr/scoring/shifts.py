"""Notice references that belong to their neighbours, as when a line was lost before `paste`."""

from collections.abc import Sequence
from itertools import pairwise

_OFFSETS = (1, -1, 2, -2, 3, -3)
_RUN = 4
"""So many in a row cannot be chance, or a speaker who read the wrong prompt."""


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
    return None


def _pairs(words: Sequence[str]) -> set[tuple[str, str]]:
    """None for a very short utterance, which could match by chance."""
    return set(pairwise(words)) if len(words) > 3 else set()


def _overlap(these: set[tuple[str, str]], those: set[tuple[str, str]]) -> float:
    return len(these & those) / max(len(these), len(those), 1)
