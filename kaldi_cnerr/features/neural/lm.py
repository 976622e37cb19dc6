"""A Hugging Face causal language model.

A sentence and its edited copies share their beginnings, so we lay them out as a trie and score
many branches in one pass, with an attention mask that shows each token only its ancestors.

The output layer is over a third of a small network's work. So a token's probability is taken
against the common tokens alone, which are the first in a tokenizer's numbering.
"""

import logging
import sys
import threading
import warnings
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from kaldi_cnerr.core.columns import Floats
from kaldi_cnerr.core.errors import InputError, abbreviate
from kaldi_cnerr.core.extras import import_extra
from kaldi_cnerr.core.networks import NULL
from kaldi_cnerr.core.text import legible
from kaldi_cnerr.features.lm_edits import Edits, Likelihoods
from kaldi_cnerr.features.neural.trie import ROOT, Part, Trie

WORDS_AFTER_EDIT = 3
"""An edit is scored on at most this many words beyond it."""
TO_BE_CHOSEN = 0
_FEWEST_COMMON, _COMMON_SHARE = 8192, 0.8
_PIECE_WORDS, _CONTEXT_WORDS = 64, 24
"""A long utterance is scored in pieces, each after some of the words before it."""
_MAX_WORD_TOKENS = 8
_NODES_AT_ONCE = 20_000
_ROWS_ON_CPU, _ROWS_ON_GPU, _FEWEST_ROWS = 256, 2048, 32
_TOLERANCE = 1e-2
"""Between two log-probabilities that should be the same."""

logger = logging.getLogger(__name__)


@dataclass
class NeuralModel:
    name: str
    common_tokens: int | None = None
    """How many tokens are common, or None for all. If `TO_BE_CHOSEN`, the first words tell."""

    def __post_init__(self) -> None:
        self._tokens: dict[str, list[int]] = {}
        self._lock = threading.Lock()

    def rate(self, edits: Edits) -> Likelihoods:
        with self._lock:
            return self._rate(edits)

    def _rate(self, edits: Edits) -> Likelihoods:
        spelled = list(map(self._tokenise, edits.vocabulary.spell(edits.words)))
        if self.common_tokens == TO_BE_CHOSEN and any(spelled):
            self.common_tokens = _count_common([token for word in spelled for token in word])
        others = edits.vocabulary.spell(edits.replacement)
        first_edit = np.searchsorted(edits.position, np.arange(len(spelled) + 1)).tolist()
        result = Likelihoods(np.zeros(len(spelled)), np.zeros(len(others)))
        # Each answer is the difference between two nodes' log-probabilities.
        answers: list[tuple[Floats, int, int, int]] = []
        trie = self._new_trie()
        pieces = [
            (max(begin, first - _CONTEXT_WORDS), first, min(first + _PIECE_WORDS, end), end)
            for begin, end in pairwise(edits.offsets.tolist())
            for first in range(begin, end, _PIECE_WORDS)
        ]
        for piece in pieces:
            context, first, last, end = piece
            stop = min(last + WORDS_AFTER_EDIT, end)
            tokens = [token for word in spelled[context:stop] for token in word]
            sizes = [len(word) for word in spelled[context:stop]]
            starts = dict(enumerate(accumulate(sizes, initial=0), context))  # By word, in `tokens`.
            trunk = [ROOT]
            for token in tokens:
                trunk.append(trie.extend(trunk[-1], [token]))
            for word in range(first, last):
                before, after = starts[word], starts[word + 1]
                answers.append((result.word, word, trunk[after], trunk[before]))
                following = tokens[after : starts[min(word + 1 + WORDS_AFTER_EDIT, end)]]
                for edit in range(first_edit[word], first_edit[word + 1]):
                    other = [] if edits.replacement[edit] == NULL else self._tokenise(others[edit])
                    if edits.inserts is not None and edits.inserts[edit]:
                        other = other + spelled[word]
                    rest = following[: _look_ahead(edits, edit, other)]
                    leaf = trie.extend(trunk[before], other + rest)
                    answers.append((result.gain, edit, leaf, trunk[after + len(rest)]))
            if len(trie.token) >= _NODES_AT_ONCE or piece is pieces[-1]:
                totals = self._totals(trie)
                for column, index, node, baseline in answers:
                    column[index] = totals[node] - totals[baseline]
                answers, trie = [], self._new_trie()
        return result

    def _new_trie(self) -> Trie:
        start = self._tokenizer.bos_token_id
        if start is None:
            start = self._tokenizer.eos_token_id
        if start is None:
            raise self._refusal("has no token that starts or ends a text")
        return Trie([start])

    def _tokenise(self, word: str) -> list[int]:
        """As it would be in mid-sentence, in lower case."""
        if word not in self._tokens:
            text = legible(word).lower()
            lead, whole = self._tokenizer(["a", f"a {text}"], add_special_tokens=False).input_ids
            self._tokens[word] = whole[len(lead) :][:_MAX_WORD_TOKENS]
        return self._tokens[word]

    def _totals(self, trie: Trie) -> list[float]:
        """The log-probability of the path to each node."""
        totals = self._steps(trie, self._most_rows).tolist()
        for node in range(1, len(totals)):
            totals[node] += totals[trie.parent[node]]
        return totals

    def _steps(self, trie: Trie, most_rows: int) -> Floats:
        """The log-probability of each node's token, given its ancestors."""
        steps = np.zeros(len(trie.token))
        for part in trie.parts(most_rows):
            steps[part.scored] = self._score(trie, part)
        return steps

    def _score(self, trie: Trie, part: Part) -> list[float]:
        torch, network = import_extra("torch", "neural"), self._network
        if len(part.rows) > self._positions:
            raise self._refusal(f"takes {self._positions} tokens, too few for these utterances")

        def tensor(values: Any) -> Any:
            return torch.as_tensor(values, device=network.device)

        inputs = {"input_ids": tensor([[trie.token[node] for node in part.rows]])}
        if part.branches:
            sees = np.eye(len(part.rows), dtype=bool)
            for node, row in part.rows.items():
                sees[row] |= sees[part.rows[trie.parent[node]]]
            mask = tensor(np.where(sees, 0, -1e30)).to(network.dtype)
            inputs["attention_mask"] = mask[None, None]
            inputs["position_ids"] = tensor(sees.sum(axis=1) - 1)[None]
        rows = tensor([part.rows[trie.parent[node]] for node in part.scored])
        tokens = tensor([trie.token[node] for node in part.scored])
        with torch.inference_mode():
            common = self._narrow_output(tokens)
            logits = network(**inputs, use_cache=False).logits[0]
            if common is None:
                return (logits[rows, tokens] - logits.logsumexp(dim=1)[rows]).tolist()
            own = logits[rows, common + tensor(range(len(tokens)))]
            total = logits[:, :common].logsumexp(dim=1)[rows]
            return (own - torch.where(tokens < common, total, total.logaddexp(own))).tolist()

    def _narrow_output(self, tokens: Any) -> int | None:
        """Make the output layer give the common tokens, and then these. Return how many are common.

        None if it gives them all.
        """
        torch, common, whole = import_extra("torch", "neural"), self.common_tokens, self._output
        if not common or not whole or 2 * common > len(whole["weight"]):
            return None
        layer = self._network.get_output_embeddings()
        for name, values in whole.items():
            narrow = torch.cat((values[:common], values[tokens]))
            setattr(layer, name, torch.nn.Parameter(narrow, requires_grad=False))
        return common

    @cached_property
    def _output(self) -> dict[str, Any]:
        """The output layer's weight and any bias, as loaded. Empty if it is not a plain one."""
        layer = self._network.get_output_embeddings()
        is_plain = type(layer) is import_extra("torch", "neural").nn.Linear
        return dict(layer.named_parameters()) if is_plain else {}

    @cached_property
    def _most_rows(self) -> int:
        """The largest branching input that the network is seen to score as it does plain ones.

        Recurrent and ALiBi models ignore our mask or positions, as does GPT-2 in old releases of
        transformers. Windowed attention agrees with them only within its window.
        """
        is_on_cpu = self._network.device.type == "cpu"
        rows = min(_ROWS_ON_CPU if is_on_cpu else _ROWS_ON_GPU, self._positions)
        while rows >= _FEWEST_ROWS:
            if self._can_branch(rows):
                return rows
            rows //= 2
        logger.info(f"{self.name} cannot score a word's rivals in one pass, so will be slower")
        return 0

    def _can_branch(self, rows: int) -> bool:
        """Try a path that fills the input, then a short one that is far from its root."""
        tokens = (np.arange(rows + 1) % len(self._tokenizer)).tolist()
        trie = self._new_trie()
        trie.extend(ROOT, tokens[4:])
        trie.extend(ROOT, tokens[:4])
        try:
            together = self._steps(trie, rows)
        except (TypeError, ValueError, IndexError, RuntimeError):
            return False
        return np.allclose(together, self._steps(trie, 0), rtol=0, atol=_TOLERANCE)

    @cached_property
    def _positions(self) -> int:
        """The longest input. A network with no limit gives none, or a negative one."""
        limit = getattr(self._network.config, "max_position_embeddings", None) or 0
        return limit if limit > 0 else sys.maxsize

    @property
    def _tokenizer(self) -> Any:
        return self._loaded[0]

    @property
    def _network(self) -> Any:
        return self._loaded[1]

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        torch = import_extra("torch", "neural")
        transformers = import_extra("transformers", "neural")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        warnings.filterwarnings("ignore", category=FutureWarning, module="transformers")
        try:
            config = transformers.AutoConfig.from_pretrained(self.name, trust_remote_code=False)
            if config.is_encoder_decoder:
                raise self._refusal("is an encoder and decoder, not a causal language model")
            if getattr(config, "activation_function", None) == "gelu_new":
                config.activation_function = "gelu_pytorch_tanh"  # The same, in one step.
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                self.name, trust_remote_code=False
            )
            network, loading = transformers.AutoModelForCausalLM.from_pretrained(
                self.name,
                config=config,
                trust_remote_code=False,
                use_safetensors=True,
                output_loading_info=True,
            )
        except (OSError, ValueError) as fault:
            cause = f"cannot be loaded as a causal language model: {str(fault).splitlines()[0]}"
            raise InputError(
                self.name, cause, "Give `neural_lm` a model's name or folder"
            ) from None
        network = network.float().to("cuda" if torch.cuda.is_available() else "cpu").eval()
        if _sees_ahead(network):
            raise self._refusal("is not a causal language model: it sees the words that follow")
        # transformers gives random values to the weights that the files lack.
        if missing := sorted(dict(network.named_parameters()).keys() & loading["missing_keys"]):
            raise self._refusal(f"is not a whole language model: it lacks {abbreviate(missing, 2)}")
        return tokenizer, network

    def _refusal(self, cause: str) -> InputError:
        return InputError(self.name, cause, "Give `neural_lm` a model like GPT-2, Llama or Qwen")


def _look_ahead(edits: Edits, edit: int, tokens: list[int]) -> int | None:
    """How many of the following tokens an edit is scored on, or None for all."""
    if edits.look_ahead is None:
        return None
    fewest = 0 if tokens else 1  # A deletion has no token of its own to be judged by.
    return max(int(edits.look_ahead[edit]), fewest)


def _count_common(tokens: list[int]) -> int:
    """Enough for most of these. A language that the tokenizer slights needs them all."""
    count = _FEWEST_COMMON
    while count <= np.quantile(tokens, _COMMON_SHARE):
        count *= 2
    return count


def _sees_ahead(network: Any) -> bool:
    """Masked models such as RoBERTa load as causal ones without complaint."""
    torch = import_extra("torch", "neural")
    texts = torch.tensor([[4, 5, 6, 7], [4, 5, 8, 9]], device=network.device)
    with torch.inference_mode():
        one, other = network(input_ids=texts, use_cache=False).logits[:, :2].log_softmax(dim=2)
    return not torch.allclose(one, other, rtol=0, atol=_TOLERANCE)
