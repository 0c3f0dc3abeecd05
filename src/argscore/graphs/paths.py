"""Totals over the simple paths and cycles inside one strongly connected component.

Paths that cover the same nodes and end at the same node can be continued in the same ways, so they
are merged into one state. That leaves at most `k * 2**k` states for `k` nodes, in place of `k!` paths.
"""

from typing import NamedTuple

import numpy as np


class _Layer(NamedTuple):
    """The node sets of one size that some path covers, and how the sets one node smaller grow into them."""

    sets: np.ndarray  # bit masks, one for each row of this layer's tables
    old_rows: np.ndarray
    new_rows: np.ndarray
    added: np.ndarray

    def grow(self, continued: np.ndarray) -> np.ndarray:
        """Turn totals by [old set, next node] into totals by [set, last node]."""
        table = np.zeros((*continued.shape[:-2], len(self.sets), continued.shape[-1]), continued.dtype)
        table[..., self.new_rows, self.added] = continued[..., self.old_rows, self.added]
        return table


class AllPaths:
    """Exact totals, by dynamic programming over node sets. `weights[i, j]` is the edge i -> j, or 0.

    >>> AllPaths(np.array([[0, -0.5], [0.5, 0]])).influences()
    array([-0.25, -0.25])
    """

    # A complete component of this size takes about a second, and each further node doubles that.
    # Its counts also stay below 2**53, where floats still tell odd from even.
    MAX_NODES = 18

    def __init__(self, weights: np.ndarray) -> None:
        self._weights = weights
        self._edges = (weights != 0).astype(float)
        self._bits = 1 << np.arange(len(weights))
        self._layers: list[_Layer] = []
        sets, is_end = self._bits, np.eye(len(weights))
        while True:
            rows, added = np.nonzero((is_end @ self._edges) * (sets[:, None] & self._bits == 0))
            if not len(rows):
                break
            sets, new_rows = np.unique(sets[rows] | self._bits[added], return_inverse=True)
            self._layers.append(_Layer(sets, rows, new_rows, added))
            is_end = np.zeros((len(sets), len(weights)))
            is_end[new_rows, added] = 1

    def influences(self) -> np.ndarray:
        """Return, for each node, the product of the weights of all simple cycles through it."""
        edges = self._edges
        # Products become sums of complex numbers: log|weight| is the real part, and the imaginary part
        # counts the negative factors.
        logs = np.log(np.where(edges, abs(self._weights), 1)) + 1j * (self._weights < 0)
        totals = logs.diagonal().copy()
        counts, continued_logs = edges, logs
        for layer in self._layers:
            members = layer.sets[:, None] & self._bits != 0
            # A cycle is counted once, from its smallest node, so no path may step to a new smallest node.
            rows, anchors = np.arange(len(members)), members.argmax(axis=1)
            path_counts, path_logs = layer.grow(counts), layer.grow(continued_logs)
            path_counts[rows, anchors] = path_logs[rows, anchors] = 0
            counts, continued_logs = path_counts @ edges, path_logs @ edges + path_counts @ logs
            cycles = continued_logs[rows, anchors]
            cycles.imag %= 2
            totals += cycles @ members
        return np.exp(totals.real) * (1 - 2 * (totals.imag % 2))

    def totals(self, starts: np.ndarray, factors: np.ndarray) -> np.ndarray:
        """Sum, by last node, over the simple paths of at least one edge.

        A path from `s` adds `starts[s]` times `factors[i, j]` for each of its edges i -> j. Both
        arguments have a leading axis, for several such sums at once.
        """
        totals = np.zeros_like(starts)
        continued = starts[:, :, None] * factors
        for layer in self._layers:
            table = layer.grow(continued)
            totals += table.sum(axis=1)
            continued = table @ factors
        return totals


class ShortPaths:
    """The same totals over paths and cycles of at most two edges, for a component of any size."""

    def __init__(self, weights: np.ndarray) -> None:
        self._weights = weights

    def influences(self) -> np.ndarray:
        cycles = self._weights * self._weights.T
        np.fill_diagonal(cycles, self._weights.diagonal())
        return np.where(cycles != 0, cycles, 1).prod(axis=1)

    def totals(self, starts: np.ndarray, factors: np.ndarray) -> np.ndarray:
        off_diagonal = 1 - np.eye(len(self._weights))
        steps = factors * off_diagonal
        return (starts[:, None, :] @ (steps + steps @ steps * off_diagonal))[:, 0]
