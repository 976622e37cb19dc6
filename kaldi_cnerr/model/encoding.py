"""Turn feature columns into the CRF's attributes. All that is fitted to data is fitted here."""

from collections.abc import Sequence
from fnmatch import filter as matching
from functools import cached_property

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Floats, Ints, floats, offsets_of
from kaldi_cnerr.core.hashing import find_symbols, index_symbols
from kaldi_cnerr.core.records import record
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.features.templates import FeatureTemplate
from kaldi_cnerr.model.binning import equal_mass_edges, mdl_edges
from kaldi_cnerr.model.durations import DERIVED, SOURCE, PhoneDurations, fit_durations
from kaldi_cnerr.model.hinges import hinged

CONTEXT = (-1, 0, 1)
UNSEEN = 0
"""The code of any symbol that training did not see often enough. It has no weight."""


@record
class PiecewiseLinear:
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


@record
class Categorical:
    """A feature with an attribute for each of its symbols or, if it is real, for each bin."""

    feature: str
    context: list[int]
    scale: float
    known: Column
    """Sorted: the symbols, or the bins' lower edges."""

    @property
    def width(self) -> int:
        return len(self.known)

    @cached_property
    def _buckets(self) -> Ints:
        return index_symbols(self.known)

    def numbers(self, column: Column) -> Column:
        """Each word's attribute, or -1."""
        if self.known.dtype == np.uint64:
            return find_symbols(self.known, self._buckets, column)
        return np.searchsorted(self.known, column, side="right") - 1


@record
class DesignMatrix:
    """Attributes by words."""

    values: Floats
    """The real attributes."""
    codes: Column
    """A row for each choice: which of the attributes after the real ones is on."""


@record
class Encoder:
    """Attributes are numbered: the curves', then `UNSEEN`, then the choices'."""

    curves: list[PiecewiseLinear]
    choices: list[Categorical]
    durations: PhoneDurations | None = None

    @cached_property
    def features(self) -> list[str]:
        """The columns that it needs."""
        return [SOURCE if term.feature in DERIVED else term.feature for term in self.terms]

    @property
    def terms(self) -> list[PiecewiseLinear | Categorical]:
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
    def attribute_scales(self) -> Floats:
        """By attribute and place in `CONTEXT`: what training multiplies it by, or 0 if unseen."""
        sees = [[step in term.context for step in CONTEXT] for term in self.terms]
        scales = [1.0] * len(self.curves) + [choice.scale for choice in self.choices]
        by_term = np.array([*sees, [False] * len(CONTEXT)]) * np.array([*scales, 0])[:, None]
        return by_term[self.owner]

    @cached_property
    def _curve_columns(self) -> tuple[Floats, Floats, Ints]:
        """As `hinged` takes them."""
        ranges = floats([(curve.low, curve.high, curve.scale) for curve in self.curves])
        origins = floats([at for curve in self.curves for at in (curve.centre, *curve.knots)])
        return ranges.reshape(-1, 3), origins, offsets_of([curve.width for curve in self.curves])

    @cached_property
    def _first_codes(self) -> Column:
        """A row for each choice."""
        return UNSEEN + 1 + offsets_of([choice.width for choice in self.choices])[:-1, None]

    def encode(self, table: Table, words: int) -> DesignMatrix:
        table = table | (self.durations.derive(table[SOURCE]) if self.durations else {})
        features = floats([table[curve.feature] for curve in self.curves])
        values = hinged(features.reshape(len(self.curves), words), *self._curve_columns)
        numbers = np.array([each.numbers(table[each.feature]) for each in self.choices], np.intp)
        numbers = numbers.reshape(len(self.choices), words)
        codes = np.where(numbers < 0, UNSEEN, numbers + self._first_codes)
        return DesignMatrix(values, codes)


def fit_encoder(templates: Sequence[FeatureTemplate], table: Table, is_wrong: Flags) -> Encoder:
    durations = None
    if (
        SOURCE in table
        and table[SOURCE].any()
        and any(term.feature in DERIVED for term in templates)
    ):
        durations = fit_durations(table[SOURCE])
        table = table | durations.derive(table[SOURCE])
    curves, choices = [], []
    for term in templates:
        for name in matching(table, term.feature):
            column = table[name]
            if term.bins or column.dtype == np.uint64:
                known = _fit_choice(term, column, is_wrong)
                choices.append(Categorical(name, list(term.context), term.scale, known))
            elif curve := _fit_curve(term, name, column):
                curves.append(curve)
    return Encoder(curves, choices, durations)


def _fit_choice(term: FeatureTemplate, column: Column, is_wrong: Flags) -> Column:
    if term.bins == "mdl":
        return np.array([-np.inf, *mdl_edges(column, is_wrong)])
    if term.bins:
        return np.array([-np.inf, *equal_mass_edges(column, term.bins)])
    symbols, counts = np.unique(column, return_counts=True)
    return symbols[counts >= term.min_count]


def _fit_curve(term: FeatureTemplate, name: str, values: Floats) -> PiecewiseLinear | None:
    """None for a feature that hardly varies."""
    if ((values == 0) | (values == 1)).all() and values.min() < values.max():
        return PiecewiseLinear(name, list(term.context), 0, 1, 0, 2 * term.scale, [])
    low, high = np.quantile(values, [0.001, 0.999]).tolist()
    if high - low < 1e-9:
        return None
    values = values.clip(low, high)
    # Many words share the most extreme value, such as a posterior of 1. Knots go among the rest.
    margin = 0.01 * (high - low)
    between = values[(values > low + margin) & (values < high - margin)]
    levels = np.linspace(0, 1, term.hinges + 2)[1:-1]
    knots = np.unique(np.quantile(between, levels)).tolist() if len(between) else []
    centre, scale = float(values.mean()), term.scale / float(values.std())
    return PiecewiseLinear(name, list(term.context), low, high, centre, scale, knots)
