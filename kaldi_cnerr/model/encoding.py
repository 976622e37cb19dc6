"""Turn feature columns into the CRF's attributes. All that is fitted to data is fitted here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import product

import numpy as np

from kaldi_cnerr.columns import Column, Floats
from kaldi_cnerr.features.table import Symbols, Table
from kaldi_cnerr.model.presets import Term

CONTEXT = (-1, 0, 1)
UNSEEN = 0
"""The code of any symbol that training did not see often enough. It has no weight."""


@dataclass(frozen=True)
class Curve:
    """A real feature as a line that may bend: the standardised value, and a hinge at each knot."""

    feature: str
    context: list[int]
    low: float
    high: float
    """Values are clipped to what training saw, so that no input can swamp the rest."""
    centre: float
    scale: float
    knots: list[float]

    @property
    def width(self) -> int:
        return 1 + len(self.knots)

    def fill(self, rows: Floats, values: Floats) -> None:
        np.clip(values, self.low, self.high, out=rows[0])
        # A hinge opens away from the centre, so it is mostly 0, and CRFsuite skips zeros.
        for row, knot in zip(rows[1:], self.knots, strict=True):
            (np.maximum if knot >= self.centre else np.minimum)(rows[0], knot, out=row)
            row -= knot
        rows[0] -= self.centre
        rows *= self.scale


@dataclass(frozen=True)
class Choice:
    """A categorical feature: an attribute for each symbol."""

    feature: str
    context: list[int]
    symbols: list[str]

    @property
    def width(self) -> int:
        return len(self.symbols)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {symbol: number for number, symbol in enumerate(self.symbols)}

    def numbers(self, column: Symbols) -> Column:
        """Each word's symbol, or -1."""
        return column.vocabulary.map(column.codes, lambda symbol: self._numbers.get(symbol, -1))


@dataclass(frozen=True)
class Design:
    """Attributes by words."""

    values: Floats
    """The real attributes."""
    codes: Column
    """A row for each choice: which of the attributes after the real ones is on."""


@dataclass(frozen=True)
class Encoder:
    """Attributes are numbered: the curves', then `UNSEEN`, then the choices'."""

    curves: list[Curve]
    choices: list[Choice]

    @property
    def features(self) -> list[str]:
        return [term.feature for term in self.terms]

    @property
    def terms(self) -> list[Curve | Choice]:
        return [*self.curves, *self.choices]

    @cached_property
    def real_width(self) -> int:
        return sum(curve.width for curve in self.curves)

    @cached_property
    def owner(self) -> Column:
        """Per attribute: its index in `terms`, or -1."""
        owners = np.repeat(np.arange(len(self.terms)), [term.width for term in self.terms])
        return np.insert(owners, self.real_width + UNSEEN, -1)

    @cached_property
    def is_used(self) -> Column:
        """By place in `CONTEXT` and attribute."""
        by_term = [[step in term.context for term in self.terms] + [False] for step in CONTEXT]
        return np.array(by_term)[:, self.owner]

    @cached_property
    def names(self) -> Column:
        """A name for each attribute at each place in `CONTEXT`."""
        return np.array(list(map(str, range(self.is_used.size))), object)

    def encode(self, table: Table, words: int) -> Design:
        values = np.empty((self.real_width, words))
        codes = np.empty((len(self.choices), words), np.intp)
        at = 0
        for curve in self.curves:
            curve.fill(values[at : at + curve.width], table[curve.feature])  # type: ignore[arg-type]
            at += curve.width
        at = UNSEEN + 1
        for row, choice in zip(codes, self.choices, strict=True):
            numbers = choice.numbers(table[choice.feature])  # type: ignore[arg-type]
            row[:] = np.where(numbers < 0, UNSEEN, at + numbers)
            at += choice.width
        return Design(values, codes)


def fit_encoder(terms: Sequence[Term], table: Table) -> Encoder:
    curves, choices = [], []
    for pattern, name in product(terms, table):
        if not fnmatchcase(name, pattern.feature):
            continue
        term, column = replace(pattern, feature=name), table[name]
        if isinstance(column, Symbols):
            counts = Counter(column.vocabulary.spell(column.codes))
            common = sorted(symbol for symbol, n in counts.items() if n >= term.min_count)
            choices.append(Choice(term.feature, list(term.context), common))
        elif curve := _fit_curve(term, column):
            curves.append(curve)
    return Encoder(curves, choices)


def _fit_curve(term: Term, values: Floats) -> Curve | None:
    """None for a feature that hardly varies."""
    low, high = np.quantile(values, [0.001, 0.999]).tolist()
    if high - low < 1e-9:
        return None
    values = values.clip(low, high)
    # Many words share the most extreme value, such as a posterior of 1. Knots go among the rest.
    margin = 0.01 * (high - low)
    between = values[(values > low + margin) & (values < high - margin)]
    levels = np.linspace(0, 1, term.hinges + 2)[1:-1]
    knots = np.unique(np.quantile(between, levels)).tolist() if len(between) else []
    centre, scale = float(values.mean()), term.emphasis / float(values.std())
    return Curve(term.feature, list(term.context), low, high, centre, scale, knots)
