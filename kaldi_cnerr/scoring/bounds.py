"""One-sided confidence bounds on a share of words that come in groups, such as speakers."""

from functools import cache
from statistics import NormalDist

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Floats

_FREEDOMS = np.geomspace(1, 1000, 100)


def upper_bound(share: Floats, words: Floats, risk: float) -> Floats:
    """Clopper and Pearson's, for independent words, by Byar's and Bolshev's approximations."""
    count, z = share * words, NormalDist().inv_cdf(1 - risk)
    poisson = (count + 1) * (1 - 1 / (9 * (count + 1)) + z / (3 * np.sqrt(count + 1))) ** 3
    return np.minimum(poisson / (words - count / 2 + poisson / 2), 1)


def grouped_bound(
    share: Floats, words: Floats, effect: Floats, freedom: Floats, risk: float
) -> Floats:
    """The bound on as many independent words as these are worth, given their design effect.

    That effect is itself estimated from few groups, so Student's wider margin is added.
    """
    student = np.interp(freedom, _FREEDOMS, _student_quantiles(risk))
    margin = student - NormalDist().inv_cdf(1 - risk)
    # As if one word were wrong, where none is: a few flawless speakers say little of others.
    variance = effect * np.maximum(share * (1 - share), 1 / words) / words
    return upper_bound(share, words / effect, risk) + margin * np.sqrt(variance)


@cache
def _student_quantiles(risk: float) -> Floats:
    """With t = sqrt(freedom) * tan(angle), the angle's density is a power of its cosine."""
    edges = np.linspace(0, np.pi / 2, 2001)
    cosines = np.cos((edges[1:] + edges[:-1]) / 2)
    masses = [(cosines ** (freedom - 1)).cumsum() for freedom in _FREEDOMS]
    angles = [np.interp(1 - 2 * risk, mass / mass[-1], edges[1:]) for mass in masses]
    return np.sqrt(_FREEDOMS) * np.tan(angles)


def design_effects(group: Column, is_wrong: Flags, sizes: Column) -> tuple[Floats, Floats]:
    """How many times the groups multiply the variance of the share of wrong words.

    It is given for the first words, at each of the `sizes`, with Satterthwaite's degrees of
    freedom: one less than the groups if they are equally large, and fewer if not.
    """

    def over_groups(after: Floats, before: Floats) -> Floats:
        return (after - before).cumsum()[sizes - 1]

    # The words and errors of each word's group so far: with that word, and without.
    n, e = running_sums(group, np.ones(len(group))), running_sums(group, is_wrong)
    old_n, old_e = n - 1, e - is_wrong
    nn, nnn = over_groups(n**2, old_n**2), over_groups(n**3, old_n**3)
    ee, en = over_groups(e**2, old_e**2), over_groups(e * n, old_e * old_n)
    words = sizes.astype(float)
    error = is_wrong.cumsum()[sizes - 1] / words
    squares, cubes = nn / words**2, nnn / words**3  # Of the groups' shares of the words.
    scatter = ee - 2 * error * en + error**2 * nn
    if_independent = words * error * (1 - error) * (1 - squares)
    with np.errstate(invalid="ignore", divide="ignore"):
        effect = np.where(if_independent > 0, scatter / if_independent, 1)
        freedom = (1 - squares) ** 2 / (squares - 2 * cubes + squares**2)
    is_one_group = squares == 1
    return np.where(is_one_group, np.inf, effect.clip(1e-6)), np.where(is_one_group, 1, freedom)


def running_sums(group: Column, values: Column) -> Floats:
    """For each value, the sum of its group's up to and including it."""
    order = np.argsort(group, kind="stable")
    totals = np.r_[0.0, values[order].cumsum()]
    sums = np.empty(len(group))
    sums[order] = totals[1:] - totals[np.searchsorted(group[order], group[order])]
    return sums
