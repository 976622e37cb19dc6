"""Features from an n-gram model, which helps most if it is larger than the decoder's."""

from kaldi_cnerr.features.rescoring import rescore
from kaldi_cnerr.features.table import Aids, Table
from kaldi_cnerr.network import NULL, Networks


def extract(networks: Networks, aids: Aids) -> Table:
    if (model := aids.ngram) is None:
        return {}
    table = rescore(networks, model, least_mass=0.002, most_rivals=8)
    text, places = model.padded(
        model.hashes(networks.vocabulary, networks.words), networks.word_offsets
    )
    window = model.windows(text, places)
    unigram = model.look_up(window[-1:])[0]
    following, following_order = model.look_up(model.windows(text, places + 1))
    table |= {
        "is_known": 1.0 * model.knows(window[-1]),
        "unigram": unigram,
        "lift": table["word"] - unigram,
        "bigram_lift": model.look_up(window[-2:])[0] - unigram,
        "order": 1.0 * model.look_up(window)[1],
        "next": following,
        "next_lift": following - model.look_up(text[places + 1][None])[0],
        "next_order": 1.0 * following_order,
    }
    for step, name in enumerate(("ending", "centred", "starting")):
        table[f"trigram_{name}"] = 1.0 * model.has_trigram(text, places + step)
    if networks.has_rivals:
        rivals = networks.word[networks.best_rivals]
        rival_unigram = model.look_up(model.hashes(networks.vocabulary, rivals)[None])[0]
        table["rival_unigram"] = (rival_unigram - unigram) * (rivals != NULL)
    return table
