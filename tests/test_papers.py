"""The papers' binning, labelling and presets, and cross-validation."""

import json

import numpy as np
import pytest
import toy
from support import TRAIN

from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.corpus.reading import Reading
from kaldi_cnerr.features.extractor import Extractor
from kaldi_cnerr.model.binning import equal_mass_edges, mdl_edges
from kaldi_cnerr.scoring.targets import compound_parts, label_words
from kaldi_cnerr.tasks import crossval


def test_bins_of_equal_mass():
    values = np.random.default_rng(0).exponential(size=1000)
    assert np.bincount(np.digitize(values, equal_mass_edges(values, 20))).tolist() == [50] * 20


def test_mdl_cuts_where_the_label_changes_and_not_in_noise():
    values = np.arange(300.0)
    assert mdl_edges(values, (values >= 100) & (values < 220)) == [99.5, 219.5]
    assert mdl_edges(values, np.random.default_rng(0).random(300) < 0.3) == []


def test_allauzens_labels_keep_the_recognisers_words():
    said = [
        part for word in ["a", "well-known", "New", "York", "man"] for part in compound_parts(word)
    ]
    truth = label_words([said], [["a", "well", "known", "new_york", "man-made"]], compound_parts)
    assert truth.is_wrong.tolist() == [False, False, False, False, True]


def test_ties_go_to_the_likest_spelling():
    def inserted(by_spelling):
        truth = label_words([["house"]], [["horse", "it"]], str.split, by_spelling=by_spelling)
        return truth.is_inserted.tolist()

    assert (inserted(False), inserted(True)) == ([True, False], [False, True])


def test_deletions_and_hidden_words_are_labelled():
    said = [["we", "need", "judicious", "men", "now", "please"], ["oh", "yes"]]
    heard = [["we", "need", "your", "dishes", "men", "please"], ["yes"]]
    truth = label_words(said, heard, str.split, known={"we", "need", "men", "now", "please"})
    assert np.flatnonzero(truth.precedes_deletion).tolist() == [4]
    assert np.flatnonzero(truth.hides_unknown).tolist() == [2, 3]
    assert truth.deleted_words.tolist() == [1, 1]


def test_a_null_slot_is_context(tmp_path):
    lattice, _, words, _ = toy.write(toy.paths((0.7, "a c d"), (0.3, "a b c d")), tmp_path)
    corpus = Corpus(lattice, words, reading=Reading(frame_shift=0.01))
    table = Extractor.for_training(["allauzen"], {}).extract(*corpus.networks())
    assert table["allauzen.next_is_null"].tolist() == [1, 0, 0]
    assert table["allauzen.previous_posterior"] == pytest.approx([0, 0.7, 1])


@pytest.mark.parametrize("options", [(), ("--label-pairs", "--labelling=allauzen")])
def test_presets_side_by_side(cli, options):
    presets = "--preset=allauzen-*-context,bechet-favre-posterior"
    found = json.loads(cli("crossval", *TRAIN, presets, "--folds=2", "--json", *options).out)
    (scores,) = found["results"].values()
    nce = {name.removesuffix("-context"): score["nce"] for name, score in scores.items()}
    assert len(nce) == 5 and nce.pop("allauzen-binary") < 0.15 < min(nce.values())


def test_folds_never_split_a_speaker_and_corpora_are_scored_apart(cli, example, monkeypatch):
    speakers, fit = [], crossval._held_out

    def spy(data, is_tested, *rest):
        speaker = data.examples.utterances["speaker"]
        speakers.append([set(speaker[~is_tested]), set(speaker[is_tested])])
        return fit(data, is_tested, *rest)

    monkeypatch.setattr(crossval, "_held_out", spy)
    pooled = [
        argument
        for name in ("train", "test")
        for argument in (
            "--corpus",
            f"example/exp/decode_{name}",
            "example/lang",
            f"example/data/{name}",
        )
    ]
    run = cli("crossval", *pooled, "--lmwt=10", "--preset=posterior", "--segments")
    assert len(speakers) == len(set.union(*speakers[0])) < 10
    assert not any(training & testing for training, testing in speakers)
    assert run.out.count("fertility") == 3 and "example/exp/decode_test\n" in run.out
