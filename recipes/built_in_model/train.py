"""Train the models that `apply` uses when it is given none. docs/models.md gives the reasons.

python recipes/built_in_model/train.py CORPUS_DIR
"""

import itertools
import math
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from kaldi_cnerr.core.columns import group_means
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.corpus.reading import Reading
from kaldi_cnerr.model.crf import Crf
from kaldi_cnerr.model.encoding import CONTEXT, PiecewiseLinear
from kaldi_cnerr.model.examples import Examples, join
from kaldi_cnerr.model.model import BUILT_IN, ERROR, OOV, Model
from kaldi_cnerr.model.presets import find_presets
from kaldi_cnerr.tasks.train import fit_model
from kaldi_cnerr.tasks.train_options import TrainOptions
from kaldi_cnerr.tasks.training_data import IS_FILLER, ExampleMaker

PRESETS = find_presets("portable")
DECODES = (
    (".", "exp/nnet", "libri", 10),
    (".", "exp/nnet", "cv", 10),
    (".", "exp/gmm", "libri", 15),
    ("chain", "exp", "libri", 10),
    ("chain", "exp", "cv", 10),
)
"""Each a recipe's directory, its recogniser's, a set of speech, and the LM weight."""
COPIES = (1, math.inf), (1, 4), (0.6, math.inf), (1.5, math.inf)
"""Each a factor on the LM weight, and a beam."""
WORDS_OF_A_COPY = 4000
ACCURATE_SHARE = 0.4
"""Words drawn as if from an accurate recogniser, for each word drawn evenly."""
ACCURATE_BIAS = 18
"""That draw favours an utterance by exp(-this times its share of wrong words)."""
TRUST = 0.7
"""The CRF's share of the log odds. The rest is that of the clipped posterior."""
POSTERIOR_RANGE = 0.4, 0.99
"""Some recognisers give right words confidences near 0, so the clip is tighter below."""
VARIANTS = {
    "aligned": ("slot.", "lattice.", "word.", "phones."),
    "lattice": ("slot.", "lattice."),
    "network": ("slot.",),
    "one-best": ("slot.posterior", "slot.utterance_posterior", "slot.first", "slot.last"),
}


def draw(examples: Examples, weights: np.ndarray, words: int, rng: np.random.Generator) -> Examples:
    chances = weights / weights.sum()
    count = round(words / (chances @ np.diff(examples.offsets)))
    return examples.take(rng.choice(len(chances), count, p=chances))


def gather(corpus_dir: Path) -> Examples:
    rng, parts, options = np.random.default_rng(0), [], TrainOptions()
    extractor = options.extractor(PRESETS)
    for (recipe, system, name, lmwt), (factor, beam) in itertools.product(DECODES, COPIES):
        corpus = Corpus(
            corpus_dir / recipe / system / f"decode_{name}_train",
            corpus_dir / recipe / "lang",
            corpus_dir / recipe / f"data/{name}_train",
            Reading(lmwt=factor * lmwt, beam=beam),
        )
        examples = ExampleMaker(corpus, extractor, options).read().examples
        wrong = group_means(examples.targets[ERROR], examples.offsets)
        parts.append(draw(examples, np.ones(len(wrong)), WORDS_OF_A_COPY, rng))
        accurate = np.exp(-ACCURATE_BIAS * wrong)
        parts.append(draw(examples, accurate, round(ACCURATE_SHARE * WORDS_OF_A_COPY), rng))
    examples = join(parts)
    # What is outside one recogniser's vocabulary says nothing of another's.
    examples.targets[OOV][:] = -1
    return examples


def hedged(model: Model) -> Model:
    """Pull the error head toward the clipped posterior, by one more attribute of fixed weight."""
    low, high = (math.log(p / (1 - p)) for p in POSTERIOR_RANGE)
    at = model.encoder.real_width
    clipped = PiecewiseLinear("slot.posterior", [0], low, high, centre=0, scale=1, knots=[])
    heads = {
        h: replace(c, weights=np.insert(c.weights, at, 0, axis=0)) for h, c in model.heads.items()
    }
    error = heads[ERROR] = Crf(*(TRUST * part for part in vars(heads[ERROR]).values()))
    error.weights[at, CONTEXT.index(0), 0] = 1 - TRUST
    encoder = replace(model.encoder, curves=[*model.encoder.curves, clipped])
    return replace(model, encoder=encoder, heads=heads)


def main(corpus_dir: Path) -> None:
    examples = gather(corpus_dir)
    for variant, prefixes in VARIANTS.items():
        table = {k: v for k, v in examples.table.items() if k.startswith((*prefixes, IS_FILLER))}
        own = replace(examples, table=table)
        model = fit_model(own, "portable", PRESETS["portable"], False, variant)
        hedged(model).save(BUILT_IN / f"{variant}.model")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
