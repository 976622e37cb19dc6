"""Put errors such as transcribers make into true references, for a model to learn from."""

import random
from collections import defaultdict
from collections.abc import Mapping
from itertools import chain

from kaldi_cnerr.core.hashing import symbol
from kaldi_cnerr.core.networks import ConfusionNetworks

_RATES = {"kept": 0.92, "random": 0.025, "similar": 0.025, "inserted": 0.01, "dropped": 0.02}
_LEAST_RIVAL = 1e-4


class Planter:
    """An utterance's errors are seeded by its id, so the split into jobs cannot change them."""

    def __init__(self, references: Mapping[str, list[str]]) -> None:
        self._tokens = sorted(chain.from_iterable(references.values()))
        self._types = sorted(set(self._tokens))
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for word in self._types:
            for stem in _stems(word):
                self._by_stem[stem].append(word)

    def plant(self, networks: ConfusionNetworks) -> list[list[str]]:
        """The networks are built around the references."""
        planted = []
        for index, (key, words) in enumerate(zip(networks.keys, networks.sentences(), strict=True)):
            chance = random.Random(symbol(key))
            fates = chance.choices(list(_RATES), list(_RATES.values()), k=len(words))
            sentence = []
            for at, (word, fate) in enumerate(zip(words, fates, strict=True)):
                if fate == "kept":
                    sentence.append(word)
                elif fate == "random":
                    sentence.append(self._any_word(chance))
                elif fate == "inserted":
                    sentence += word, chance.choice(self._tokens)
                elif fate == "similar":
                    rivals = _rivals(networks, networks.word_offsets[index] + at)
                    sentence.append(self._similar(word, rivals, chance))
            planted.append(sentence)
        return planted

    def _any_word(self, chance: random.Random) -> str:
        """As often a common word as a rare one, so that neither looks the safer."""
        return chance.choice(chance.choice((self._tokens, self._types)))

    def _similar(self, word: str, rivals: list[str], chance: random.Random) -> str:
        """One that the recogniser confused it with, or one spelled nearly alike."""
        alike = {other for stem in _stems(word) for other in self._by_stem[stem]} - {word}
        kinds = [words for words in (rivals, sorted(alike)) if words]
        return chance.choice(chance.choice(kinds)) if kinds else self._any_word(chance)


def _stems(word: str) -> set[str]:
    """Words that are one letter apart share one of these."""
    return {word[:at] + word[at + 1 :] for at in range(len(word) + 1)}


def _rivals(networks: ConfusionNetworks, word: int) -> list[str]:
    slot = networks.word_slots[word]
    entries = slice(*networks.entry_offsets[slot : slot + 2])
    rivals = networks.word[entries][networks.rival_posterior[entries] > _LEAST_RIVAL]
    return sorted(set(networks.vocabulary.spell(rivals)) - networks.vocabulary.fillers)
