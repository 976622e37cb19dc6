"""A corpus's features and labels, as named columns with a row for each word."""

from collections.abc import Sequence

import numpy as np

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.corpus.labeller import Hypotheses, Labeller
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.kaldi.coverage import check_ids
from kaldi_cnerr.tasks.supplied_labels import to_label
from kaldi_cnerr.tasks.train_options import TrainOptions


def feature_table(corpus: Corpus, preset: str, options: TrainOptions) -> Table:
    extractor = options.extractor(options.presets([preset])).for_corpus(corpus)
    has_references = options.ref is not None or (corpus.data and corpus.data.text_path.exists())
    labeller = options.labeller(corpus) if has_references else None
    tables, hypotheses = [], []
    for networks in corpus.networks():
        features = {
            name: c for name, c in extractor.extract(networks.plainly()).items() if c.ndim == 1
        }
        tables.append(word_columns(networks) | features)
        if labeller:
            hypotheses.append(labeller.hear(to_label(networks, labeller)))
    extractor.conclude()
    if labeller:
        check_ids(corpus.keys, labeller.references.words, labeller.references.source)
        for table, batch in zip(tables, hypotheses, strict=True):
            table |= _labels(labeller, batch, table["utterance"])
    spoken = [table for table in tables if len(table["word"])] or tables
    if any(table.keys() != spoken[0].keys() for table in spoken):
        raise InputError(corpus.name, "the inputs give different features", "Take them apart")
    return stacked(spoken)


def word_columns(networks: ConfusionNetworks) -> Table:
    """What tells the rows apart."""
    utterance = networks.word_utterances
    return {
        "utterance": np.array(networks.keys, object)[utterance],
        "position": np.arange(len(utterance)) - networks.word_offsets[utterance],
        "word": np.array(networks.vocabulary.spell(networks.words), object),
    }


def stacked(tables: Sequence[Table]) -> Table:
    names = tables[0] if tables else ()
    return {name: np.concatenate([table[name] for table in tables]) for name in names}


def _labels(labeller: Labeller, batch: Hypotheses, keys: Column) -> Table:
    labels = labeller.label(batch)[0]
    has_label = labels.is_scored & np.array([k in labeller.references.words for k in keys], bool)
    names = "is_wrong", "is_inserted", "precedes_deletion"
    return {name: np.where(has_label, getattr(labels, name), np.nan) for name in names}
