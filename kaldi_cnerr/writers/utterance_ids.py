"""Utterance ids that sort in the order of their speakers, as Kaldi's scripts need."""

from collections import Counter

from kaldi_cnerr.core.text import encode


def made_unique(ids: list[str]) -> list[str]:
    """A repeated id gets the suffix .2, .3 and so on."""
    seen: Counter[str] = Counter()
    unique = []
    for name in ids:
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name}.{seen[name]}")
    return unique


def sortable_by_speaker(ids: list[str], speakers: list[str]) -> list[str]:
    """The ids themselves if they will do, or else with the shortest prefix that does."""
    if _sort_alike(ids, speakers):
        return ids
    prefixed = [f"{speaker}-{name}" for speaker, name in zip(speakers, ids, strict=True)]
    if _sort_alike(prefixed, speakers):
        return prefixed
    # No separator suits all names: `a` sorts before `a+b`, but `a-1` after `a+b-1`.
    ranks = {speaker: rank for rank, speaker in enumerate(sorted(set(speakers), key=encode), 1)}
    width = len(str(len(ranks)))
    return [
        f"{ranks[speaker]:0{width}}-{name}"
        for speaker, name in zip(speakers, prefixed, strict=True)
    ]


def _sort_alike(ids: list[str], speakers: list[str]) -> bool:
    by_id = sorted(zip(map(encode, ids), map(encode, speakers), strict=True))
    order = [speaker for _, speaker in by_id]
    return order == sorted(order) and len(set(ids)) == len(ids)
