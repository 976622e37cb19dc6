"""N-gram and neural models against plain, slow scoring; and the models trained with them."""

import gzip
import itertools
import math
import random
import re
import string
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from support import DECODE, EXAMPLE, LANG, TEXT, TRAIN, shell

import kaldi_cnerr
from kaldi_cnerr.core.columns import ints, offsets_of
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.networks import Vocabulary
from kaldi_cnerr.core.subsets import take_networks
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.features.lm_edits import Edits
from kaldi_cnerr.features.neural import lm as neural
from kaldi_cnerr.features.neural.family import NeuralFeatures
from kaldi_cnerr.features.neural.trie import ROOT, Trie
from kaldi_cnerr.features.ngram.arpa import read_arpa
from kaldi_cnerr.features.ngram.lm import NgramModel
from kaldi_cnerr.features.rescoring import rescore

VOCABULARY = Vocabulary(["<eps>", "A", "BE", "SEA"])


def arpa(ngrams):
    orders = sorted({len(ngram) for ngram in ngrams})
    text = "\\data\\\n" + "".join(f"ngram {n}={sum(len(g) == n for g in ngrams)}\n" for n in orders)
    for order in orders:
        text += f"\n\\{order}-grams:\n"
        for ngram, (probability, backoff) in ngrams.items():
            if len(ngram) == order:
                text += f"{probability}\t{' '.join(ngram)}" + f"\t{backoff}" * bool(backoff) + "\n"
    return text + "\n\\end\\\n"


def check_edits(model, rng, sentence_score, window):
    """Try every edit of some random sentences. `sentence_score` takes a count of words to score."""
    sentences = [rng.choices([1, 2, 3], k=length) for length in (1, 0, 6, 3)]
    words = sum(sentences, [])  # noqa: RUF017
    edits = list(itertools.product(range(len(words)), range(4)))
    positions, replacements = map(ints, zip(*edits, strict=True))
    offsets = offsets_of(list(map(len, sentences)))
    rated = model.rate(Edits(VOCABULARY, ints(words), offsets, positions, replacements))
    own, gains = [], []
    for sentence in sentences:
        spelled = VOCABULARY.spell(ints(sentence))
        for at in range(len(spelled)):
            own.append(sentence_score(spelled, at + 1) - sentence_score(spelled, at))
            for other in [], ["A"], ["BE"], ["SEA"]:
                edited = spelled[:at] + other + spelled[at + 1 :]
                after = sentence_score(edited, at + len(other) + window)
                gains.append(after - sentence_score(spelled, at + 1 + window))
    assert rated.word == pytest.approx(own, abs=1e-3)
    assert rated.gain == pytest.approx(gains, abs=1e-3)


@pytest.mark.parametrize("sea", ["sea", "<unk>", "<UNK>"])
@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_backing_off(tmp_path, order, sea):
    rng, words = random.Random(order), ["a", "be", sea, "</s>", "<s>"]
    ngrams = {
        ngram: (round(-rng.random(), 3), round(rng.uniform(-0.5, 0.2), 3) * (n < order))
        for n in range(1, order + 1)
        for ngram in itertools.product(words, repeat=n)
        if n == 1 or rng.random() < 0.5
    }
    (tmp_path / "lm").write_bytes(gzip.compress(arpa(ngrams).encode()))

    def step(ngram):
        return (
            ngrams[ngram][0]
            if ngram in ngrams
            else ngrams.get(ngram[:-1], (0, 0))[1] + step(ngram[1:])
        )

    def score(sentence, count):
        listed = [word.lower().replace("sea", sea) for word in sentence]
        marked = ("<s>", *listed, "</s>")[: count + 1]
        return math.log(10) * sum(step(marked[: i + 1][-order:]) for i in range(1, len(marked)))

    check_edits(read_arpa(tmp_path / "lm"), rng, score, window=order - 1)


SMALL = {("a",): (-1, -0.5), ("be",): (-2, 0), ("<unk>",): (-3, 0), ("<unk>", "a"): (-0.25, 0)}


def logarithms(model):
    """To base 10, of each word of A SEA A BE."""
    edits = Edits(VOCABULARY, ints([1, 3, 1, 2]), offsets_of([4]), ints([]), ints([]))
    return (model.rate(edits).word / math.log(10)).round(3).tolist()


@pytest.mark.parametrize(
    "text",
    [
        arpa(SMALL),
        arpa(SMALL).replace("ngram 1=3", "ngram 1=4").replace("ngram 2=1", "ngram 2=9"),
        arpa({("<UNK>",): (-99, 0)} | SMALL),
        arpa(SMALL | {("<UNK>",): (-99, 0)}),
    ],
    ids=["plain", "fewer than the header says", "<UNK> first", "<UNK> last"],
)
def test_an_unlisted_word_counts_as_unk(tmp_path, text):
    (tmp_path / "lm").write_text(text)
    model = read_arpa(tmp_path / "lm")
    assert logarithms(model) == [-1, -3.5, -0.25, -2.5]
    assert model.knows(model.hashes(VOCABULARY, ints([1, 3]))).tolist() == [True, False]


def test_a_model_saved_without_the_field_matches_no_unlisted_word(tmp_path):
    (tmp_path / "lm").write_text(arpa(SMALL))
    fields = vars(read_arpa(tmp_path / "lm")).copy()
    del fields["has_unk"]
    assert logarithms(NgramModel(**fields)) == [-1, -8.686, -1, -2.5]


@pytest.fixture
def lm(tmp_path):
    """A cheat: a bigram model of the very sentences that were spoken."""
    texts = TEXT.read_text() + (EXAMPLE / "data/train/text").read_text()
    sentences = [["<s>", *line.split()[1:], "</s>"] for line in texts.splitlines()]
    counts = Counter((word,) for words in sentences for word in words)
    ngrams = {ngram: (math.log10(n / 5000), -1) for ngram, n in counts.items()}
    ngrams |= {pair: (-0.5, 0) for words in sentences for pair in itertools.pairwise(words)}
    (tmp_path / "lm").write_text(arpa(ngrams))
    return tmp_path / "lm"


def test_an_lm_is_used_and_kept_in_the_model(cli, lm):
    assert "ngram." in cli("train", *TRAIN, "--lm", lm, "-o", "model").err
    lm.unlink()
    cli("apply", DECODE, "--lang", LANG, "--model=model", "-o", "ctm")
    assert kaldi_cnerr.score("ctm", TEXT).nce > 0.6


@pytest.mark.parametrize(
    ("damage", "phrase"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text.replace("\\end\\", ""), "cut short"),
        (lambda text: re.sub(r"ngram 2=\d+", "ngram 2=9", text), "by the counts in its header"),
        (lambda text: text.replace("-0.5\t", "-0.5\tTHE THE "), "malformed"),
        (lambda text: text.replace("-0.5", "-0,5"), "malformed"),
        (lambda text: "A B\n", "does not begin"),
        (lambda text: arpa({("bonjour",): (-1, 0), ("<unk>",): (-1, 0)}), "only 0%"),
    ],
)
def test_a_bad_lm(cli, lm, damage, phrase):
    lm.write_text(damage(lm.read_text()))
    cli("train", *TRAIN, "--lm", lm, "-o", "model").fails_with(str(lm), phrase)


LAYERS = {"num_hidden_layers": 2, "num_attention_heads": 2, "hidden_size": 16}
NEO = {"num_layers": 2, "attention_types": [[["global", "local"], 1]]}
GROUPED = {"intermediate_size": 16, "num_key_value_heads": 2}


@pytest.fixture
def tiny(extra, tmp_path):
    """Save a random network over letters, so that most words are several tokens."""
    torch, transformers, tokenizers = map(extra, ("torch", "transformers", "tokenizers"))
    letters = {letter: index for index, letter in enumerate("^ '" + string.ascii_lowercase)}
    inner = tokenizers.Tokenizer(tokenizers.models.BPE(letters, [], unk_token="^"))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=inner, bos_token="^")

    def make(kind, head="AutoModelForCausalLM", **options):
        torch.manual_seed(0)
        options |= {"vocab_size": len(letters), "bos_token_id": 0, "eos_token_id": 0}
        config = transformers.AutoConfig.for_model(kind, initializer_range=0.5, **LAYERS, **options)
        network = getattr(transformers, head).from_config(config).eval()
        for part in tokenizer, network:
            part.save_pretrained(tmp_path / "gpt")

        def score(sentence, count, common=None, tokens=None):
            """Each token against the common ones and itself. `tokens` cuts the sentence short."""
            ids = torch.tensor(
                [0] + [letters[c] for word in sentence[:count] for c in f" {word.lower()}"]
            )
            ids = ids[: None if tokens is None else tokens + 1]
            total = 0
            for logits, token in zip(network(ids[None]).logits[0], ids[1:].tolist(), strict=False):
                rivals = sorted({*range(common or len(letters)), token})
                total += (logits[token] - logits[rivals].logsumexp(dim=0)).item()
            return total

        return str(tmp_path / "gpt"), score

    return make


@pytest.mark.parametrize("rows", [32, 2048])
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("gpt2", {}),
        ("llama", GROUPED),
        ("bloom", {}),
        ("gpt_neo", NEO | {"window_size": 64}),
        ("gpt_neo", NEO | {"window_size": 5}),
        ("mistral", GROUPED | {"sliding_window": 5}),
    ],
)
def test_a_trie_scores_as_separate_sentences_do(tiny, monkeypatch, kind, options, rows):
    folder, score = tiny(kind, **options)
    for name, value in ("_PIECE_WORDS", 2), ("_ROWS_ON_CPU", rows), ("_NODES_AT_ONCE", 3 * rows):
        monkeypatch.setattr(neural, name, value)
    check_edits(neural.NeuralModel(folder), random.Random(0), score, neural.WORDS_AFTER_EDIT)


@pytest.mark.parametrize(
    ("kind", "options"), [("gpt2", {}), ("gptj", {"rotary_dim": 4}), ("llama", GROUPED)]
)
def test_a_token_is_weighed_against_the_common_ones(tiny, kind, options):
    folder, score = tiny(kind, **options)
    model = neural.NeuralModel(folder, common_tokens=6)
    check_edits(model, random.Random(0), partial(score, common=6), neural.WORDS_AFTER_EDIT)


def test_the_common_tokens_cover_the_language():
    assert neural._count_common([*range(90), *[50_000] * 10]) == 8192
    assert neural._count_common([*range(50), *[100_000] * 50]) == 131_072


def test_an_edit_looks_only_so_far_ahead(tiny):
    folder, score = tiny("llama", **GROUPED)
    words, positions = ints([1, 2, 3]), ints([0, 0, 0])
    edits = Edits(
        VOCABULARY, words, ints([0, 3]), positions, ints([3, 3, 0]), None, ints([0, 2, 0])
    )
    own, replaced, deleted = ["A", "BE", "SEA"], ["SEA", "BE", "SEA"], ["BE", "SEA"]
    assert neural.NeuralModel(folder).rate(edits).gain == pytest.approx(
        [
            score(replaced, 3, tokens=4) - score(own, 3, tokens=2),
            score(replaced, 3, tokens=6) - score(own, 3, tokens=4),
            score(deleted, 2, tokens=1) - score(own, 3, tokens=3),
        ],
        abs=1e-3,
    )


def test_a_model_that_names_no_common_tokens_scores_every_rival_in_full(tiny):
    folder, _ = tiny("llama", **GROUPED)
    networks = take_networks(next(Corpus(DECODE, LANG).networks()), np.arange(3))
    found = NeuralFeatures({"name": folder}, {}).extract(networks)
    expected = rescore(networks, neural.NeuralModel(folder), least_mass=0.01, most_rivals=4)
    assert found["mean_gain"] == pytest.approx(expected["mean_gain"])
    quick = NeuralFeatures(NeuralFeatures.prepare({"neural_lm": folder}), {}).extract(networks)
    assert quick["mean_gain"] != pytest.approx(expected["mean_gain"])


def test_rivals_share_a_pass_where_the_network_allows(tiny):
    assert neural.NeuralModel(tiny("llama", **GROUPED)[0])._most_rows == 256


@pytest.mark.parametrize("most_rows", [0, 4, 20])
def test_a_tries_parts_score_each_node_once(most_rows):
    rng, trie = random.Random(most_rows), Trie([0])
    for _ in range(60):
        trie.extend(rng.randrange(len(trie.token)), rng.choices(range(3), k=3))
    parts = list(trie.parts(most_rows))
    assert [node for part in parts for node in part.scored] == list(range(1, len(trie.token)))
    for part in parts:
        rows = list(part.rows)
        assert {trie.parent[node] for node in rows + part.scored} <= set(rows)
        is_sequence = rows[0] == ROOT and [trie.parent[node] for node in rows[1:]] == rows[:-1]
        assert part.branches != is_sequence and (is_sequence or len(rows) <= most_rows)


@pytest.mark.parametrize(
    ("kind", "options", "phrase"),
    [
        ("roberta", {"head": "AutoModelForMaskedLM"}, "sees the words that follow"),
        ("bart", {"head": "AutoModelForSeq2SeqLM"}, "encoder and decoder"),
        ("llama", {"head": "AutoModel"} | GROUPED, "lacks lm_head"),
        ("gpt2", {"n_positions": 8}, "takes 8 tokens"),
    ],
)
def test_a_network_that_would_score_nonsense_is_refused(tiny, kind, options, phrase):
    folder, score = tiny(kind, **options)
    with pytest.raises(InputError, match=phrase):
        check_edits(neural.NeuralModel(folder), random.Random(0), score, 3)


def test_a_model_finds_its_neural_lm_or_says_so(cli, tiny):
    tiny("llama", **GROUPED)
    assert cli("train", *TRAIN, "--neural-lm=gpt", "-o", "model").status == 0
    command = "apply", DECODE, "--lang", LANG, "--model=model", "-o", "-"
    expected = cli(*command).ctm
    Path("gpt").rename("moved")
    cli(*command).fails_with("gpt", "--neural-lm")
    assert cli(*command, "--neural-lm=moved").ctm == expected


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    cli("train", *TRAIN, "--neural-lm=gpt", "-o", "model").fails_with("pip install '.[neural]'")


def test_applying_imports_no_optional_library(model):
    arguments = ["apply", str(DECODE), "--lang", str(LANG), "--model", str(model), "-o/dev/null"]
    code = f"import sys, kaldi_cnerr.cli.main as m; m.main({arguments}); print(*sys.modules)"
    loaded = set(shell(f'{sys.executable} -c "{code}"').split())
    assert "numpy" in loaded and not loaded & {"torch", "spacy", "kaldiio", "pycrfsuite", "jinja2"}


def test_the_syntax_preset(cli, extra, lm):
    spacy, training = extra("spacy"), extra("spacy.training")
    pipeline = spacy.blank("en")
    for component in "tagger", "parser":
        pipeline.add_pipe(component)
    parse = {"tags": ["D", "N", "V"], "heads": [1, 2, 2], "deps": ["det", "subj", "ROOT"]}
    pipeline.initialize(lambda: [training.Example.from_dict(pipeline.make_doc("a b c"), parse)])
    pipeline.to_disk("parser")
    command = "train", *TRAIN, "--preset=bechet-favre-syntax", "--lm", lm, "-o", "model"
    cli(*command).fails_with("needs --syntax")
    assert cli(*command, "--syntax=parser").status == 0
    assert "syntax" in kaldi_cnerr.load_model("model").families
    cli("apply", DECODE, "--lang", LANG, "--model=model", "-o", "ctm")
    assert kaldi_cnerr.score("ctm", TEXT).nce > 0.15
