"""Token sequences that share their beginnings, cut into parts that a network takes at once."""

from collections.abc import Iterator
from dataclasses import dataclass, field

ROOT = 0


@dataclass
class Part:
    scored: list[int] = field(default_factory=list)
    """The nodes whose tokens it predicts."""
    rows: dict[int, int] = field(default_factory=lambda: {ROOT: 0})
    """All their ancestors, and the place of each in the network's input."""
    branches: bool = False


@dataclass
class Trie:
    token: list[int]
    parent: list[int] = field(default_factory=lambda: [ROOT])
    children: dict[tuple[int, int], int] = field(default_factory=dict)

    def extend(self, node: int, tokens: list[int]) -> int:
        for token in tokens:
            child = self.children.setdefault((node, token), len(self.token))
            if child == len(self.token):
                self.token.append(token)
                self.parent.append(node)
            node = child
        return node

    def parts(self, most_rows: int) -> Iterator[Part]:
        """Only a part that is one plain sequence may have more rows."""
        part = Part()
        for node in range(1, len(self.token)):
            fork, missing = self._path_into(part, self.parent[node])
            is_at_end = part.rows[fork] == len(part.rows) - 1
            part_would_branch = part.branches or not is_at_end
            if missing and part_would_branch and len(part.rows) + len(missing) > most_rows:
                yield part
                part = Part()
                _, missing = self._path_into(part, self.parent[node])
            elif missing:
                part.branches = part_would_branch
            for ancestor in missing:
                part.rows[ancestor] = len(part.rows)
            part.scored.append(node)
        if part.scored:
            yield part

    def _path_into(self, part: Part, node: int) -> tuple[int, list[int]]:
        """The last node on the path to `node` that the part has, and those after it."""
        missing = []
        while node not in part.rows:
            missing.append(node)
            node = self.parent[node]
        return node, missing[::-1]
