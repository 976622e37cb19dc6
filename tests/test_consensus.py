"""Worked examples and properties of the confusion networks."""

import itertools
import random

import pytest
import toy
from toy import arc, paths


@pytest.fixture
def decode(cli):
    def run(lattices, *options):
        return cli("apply", *toy.write(lattices), "--posterior", *options, "-o", "-").ctm

    return run


def scores(ctm):
    return [(line.word, line.confidence) for line in ctm]


def test_costs_become_probabilities(decode):
    assert scores(decode(paths((1, "a"), (1 / 3, "b")))) == [("a", 0.75)]


def test_consensus_differs_from_the_best_path(decode):
    lattice = paths((0.4, "a b"), (0.3, "c d"), (0.3, "c e"))
    assert scores(decode(lattice)) == [("c", 0.6), ("b", 0.4)]
    assert scores(decode(lattice, "--decode-mbr=false")) == [("a", 0.4), ("b", 0.4)]


def test_a_cost_common_to_all_paths_changes_nothing(decode):
    body = arc(1, 2, "a", 0.7) + arc(1, 2, "b", 0.3) + "2\n"
    lattice = "utt\n" + arc(0, 1, "c", acoustic=-15000) + body
    assert scores(decode(lattice, "--lmwt=1")) == [("c", 1), ("a", 0.7)]


def test_duplicate_paths_merge(decode):
    assert scores(decode(paths((0.3, "a"), (0.4, "b"), (0.3, "a")))) == [("a", 0.6)]


def test_one_state_has_no_words_and_a_dead_branch_no_mass(decode):
    assert decode("utt\n0\n\n") == []
    assert scores(decode("utt\n" + arc(0, 1, "a", 0.2) + arc(0, 2, "b", 0.8) + "1\n")) == [("a", 1)]


def test_a_word_keeps_its_own_times(decode):
    own = arc(0, 1, "<eps>", 0.6, frames=20) + arc(1, 2, "a", frames=10)
    (line,) = decode("utt\n" + own + arc(0, 2, "b", 0.4, frames=30) + "2\n")
    assert (line.word, line.start, line.duration) == ("a", 0.2, 0.1)


def test_lm_weight_divides_the_acoustic_cost(decode):
    lattice = "utt\n" + arc(0, 1, "a") + arc(0, 1, "b", acoustic=5.493061) + "1\n"
    assert scores(decode(lattice, "--lmwt=5")) == [("a", 0.75)]


def test_insertion_penalty_is_added_after_scaling(decode):
    lattice = paths((1, "a b"), (1, "a"))
    assert scores(decode(lattice, "--wip=-1.098612")) == [("a", 1), ("b", 0.75)]


def test_beam_drops_the_paths_beyond_it(decode):
    lattice = paths((0.9, "a"), (0.1, "b"))
    assert scores(decode(lattice, "--beam=2.1")) == [("a", 1)]
    assert scores(decode(lattice, "--beam=2.3")) == [("a", 0.9)]


@pytest.mark.parametrize("seed", range(10))
def test_a_sausage_comes_back_however_its_states_are_numbered(decode, seed):
    rng = random.Random(seed)
    letters = itertools.cycle(toy.WORDS[1:])
    state = rng.sample(range(10**8), 41)
    lines, expected = [], []
    for slot in range(40):
        best = round(rng.uniform(0.55, 0.95), 3)
        expected.append((next(letters), best))
        lines.append(arc(state[slot], state[slot + 1], expected[-1][0], best))
        lines.append(arc(state[slot], state[slot + 1], next(letters), 1 - best))
    rest = [*lines[1:], f"{state[40]}\n"]
    rng.shuffle(rest)
    assert scores(decode("utt\n" + lines[0] + "".join(rest))) == expected


def test_a_model_is_never_certain(cli):
    (line,) = cli("apply", *toy.write(paths((1, "a"))), "-o", "-").ctm
    assert 0.5 < line.confidence < 1
