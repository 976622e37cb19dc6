"""A Hugging Face causal language model.

A sentence and its edited copies share their beginnings, so we lay them out as a trie and score
many tries in one pass, with an attention mask that shows each token only its ancestors.
"""

import threading
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from kaldi_cnerr.columns import Floats
from kaldi_cnerr.errors import InputError
from kaldi_cnerr.extras import import_extra
from kaldi_cnerr.language.edits import Edits, Likelihoods
from kaldi_cnerr.network import NULL
from kaldi_cnerr.text import legible

WORDS_AFTER_EDIT = 3
"""An edit is judged on this many words beyond it."""
_PIECE_WORDS, _CONTEXT_WORDS = 64, 24
"""A long utterance is scored in pieces, each after some of the words before it."""
_MAX_WORD_TOKENS = 8
_ROOT = 0


@dataclass
class _Trie:
    token: list[int]
    parent: list[int] = field(default_factory=lambda: [_ROOT])
    children: dict[tuple[int, int], int] = field(default_factory=dict)

    def extend(self, node: int, tokens: list[int]) -> int:
        for token in tokens:
            child = self.children.setdefault((node, token), len(self.token))
            if child == len(self.token):
                self.token.append(token)
                self.parent.append(node)
            node = child
        return node


@dataclass
class NeuralModel:
    name: str

    def __post_init__(self) -> None:
        self._tokens: dict[str, list[int]] = {}
        self._lock = threading.Lock()

    def rate(self, edits: Edits) -> Likelihoods:
        with self._lock:
            return self._rate(edits)

    def _rate(self, edits: Edits) -> Likelihoods:
        spelled = list(map(self._tokenise, edits.vocabulary.spell(edits.words)))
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
            before = {context: _ROOT}
            for word in range(context, min(last + WORDS_AFTER_EDIT, end)):
                before[word + 1] = trie.extend(before[word], spelled[word])
            for word in range(first, last):
                answers.append((result.word, word, before[word + 1], before[word]))
                horizon = min(word + 1 + WORDS_AFTER_EDIT, end)
                rest = [token for after in spelled[word + 1 : horizon] for token in after]
                for edit in range(first_edit[word], first_edit[word + 1]):
                    other = [] if edits.replacement[edit] == NULL else self._tokenise(others[edit])
                    leaf = trie.extend(before[word], other + rest)
                    answers.append((result.gain, edit, leaf, before[horizon]))
            if len(trie.token) >= self._nodes_at_once or piece is pieces[-1]:
                totals = self._score(trie)
                for column, index, node, baseline in answers:
                    column[index] = totals[node] - totals[baseline]
                answers, trie = [], self._new_trie()
        return result

    def _new_trie(self) -> _Trie:
        tokenizer = self._loaded[0]
        start = (
            tokenizer.bos_token_id if tokenizer.bos_token_id is not None else tokenizer.eos_token_id
        )
        return _Trie([start])

    def _tokenise(self, word: str) -> list[int]:
        """As it would be in mid-sentence, in lower case."""
        if word not in self._tokens:
            text = legible(word).lower()
            lead, whole = self._loaded[0](["a", f"a {text}"], add_special_tokens=False).input_ids
            self._tokens[word] = whole[len(lead) :][:_MAX_WORD_TOKENS]
        return self._tokens[word]

    def _score(self, trie: _Trie) -> list[float]:
        """The log-probability of the path to each node."""
        torch, network = import_extra("torch", "neural"), self._loaded[1]
        parents = np.array(trie.parent)
        fed, row = np.unique(parents, return_inverse=True)  # Leaves predict nothing.
        sees = np.eye(len(fed), dtype=bool)
        for index, node in enumerate(fed.tolist()):
            sees[index] |= sees[row[node]]

        def tensor(values: Any) -> Any:
            return torch.as_tensor(values, device=network.device)

        with torch.inference_mode():
            logits = network(
                input_ids=tensor(np.array(trie.token)[fed])[None],
                position_ids=tensor(sees.sum(axis=1) - 1)[None],
                attention_mask=tensor(np.where(sees, 0, -1e30)).to(network.dtype)[None, None],
                use_cache=False,
            ).logits[0]
            steps = logits[tensor(row), tensor(trie.token)] - logits.logsumexp(dim=1)[tensor(row)]
        totals = [0.0, *steps.tolist()[1:]]
        for node in range(1, len(totals)):
            totals[node] += totals[trie.parent[node]]
        return totals

    @cached_property
    def _nodes_at_once(self) -> int:
        self._check_branching()
        return 256 if self._loaded[1].device.type == "cpu" else 2048

    def _check_branching(self) -> None:
        """Recurrent and ALiBi models ignore our mask or positions, and would score wrongly."""
        alone, among = self._new_trie(), self._new_trie()
        among.extend(_ROOT, [5, 6, 7, 8])
        leaves = [trie.extend(_ROOT, [2, 3, 4]) for trie in (alone, among)]
        try:
            is_sound = abs(self._score(alone)[leaves[0]] - self._score(among)[leaves[1]]) < 1e-2
        except (TypeError, ValueError, RuntimeError):
            is_sound = False
        if not is_sound:
            cause = "does not follow a custom attention mask and positions"
            raise InputError(self.name, cause, "Use a model like GPT-2, Llama or Qwen")

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        torch = import_extra("torch", "neural")
        transformers = import_extra("transformers", "neural")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                self.name, trust_remote_code=False
            )
            network = transformers.AutoModelForCausalLM.from_pretrained(
                self.name, trust_remote_code=False, use_safetensors=True
            )
        except (OSError, ValueError) as fault:
            cause = f"cannot be loaded as a causal language model: {str(fault).splitlines()[0]}"
            raise InputError(
                self.name, cause, "Give --neural-lm a model's name or folder"
            ) from None
        return tokenizer, network.float().to("cuda" if torch.cuda.is_available() else "cpu").eval()
