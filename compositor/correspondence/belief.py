"""Min-sum loopy belief propagation, with distance-transform messages (Felzenszwalb and Huttenlocher, 2006).

Each node picks a cell of its own window on a lattice. An edge costs `min(weight × L1 distance, cap)` between the two
picks. On a tree, with enough rounds, the result is the optimum.
"""

import numpy as np
from numba import njit, prange

from compositor.core.geometry import Array


def minimise(costs: Array, corners: Array, edges: Array, weight: float, cap: float, rounds: int) -> Array:
    """(N, 2) picks as (x, y) on the lattice, for (N, h, w) costs, each window's (N, 2) corner, and (E, 2) edges."""
    count, rows, columns = costs.shape
    # Directed edges, sorted by node. `messages[i]` came to it from `others[i]`, and `back[i]` is the reverse edge.
    both = np.concatenate([edges, edges[:, ::-1]]).astype(np.int64)
    order = np.argsort(both[:, 0], kind="stable")
    starts = np.searchsorted(both[order, 0], np.arange(count + 1))
    others = both[order, 1]
    back = np.argsort(order)[(order + len(edges)) % max(len(both), 1)]
    beliefs = np.array(costs, np.float32, order="C").reshape(count, -1)
    messages = np.zeros((len(both), rows * columns), np.float32)
    corners = np.array(corners, np.int64, order="C")
    colours = _colour(starts, others)
    groups = [np.flatnonzero(colours == colour) for colour in range(colours.max() + 1)]
    for _ in range(rounds):
        for group in groups:
            _send(group, beliefs, messages, starts, others, back, corners, columns, np.float32(weight), np.float32(cap))
    return corners + np.column_stack(np.divmod(_best(beliefs, messages, starts), columns)[::-1])


def grid_edges(rows: int, columns: int) -> Array:
    """(E, 2) edges between each cell of a grid, numbered row by row, and its four neighbours."""
    cells = np.arange(rows * columns).reshape(rows, columns)
    pairs = [(cells[:, :-1], cells[:, 1:]), (cells[:-1], cells[1:])]
    return np.concatenate([np.column_stack([first.ravel(), second.ravel()]) for first, second in pairs])


@njit(cache=True)
def _colour(starts: Array, others: Array) -> Array:
    """A greedy graph colouring. Nodes of one colour are never neighbours, and so can send at the same time."""
    colours = np.full(len(starts) - 1, -1)
    for node in range(len(colours)):
        colour = 0
        while (colours[others[starts[node] : starts[node + 1]]] == colour).any():
            colour += 1
        colours[node] = colour
    return colours


@njit(cache=True)
def _best(costs: Array, messages: Array, starts: Array) -> Array:
    """Each node's cell with the least sum of its own cost and its incoming messages."""
    picks = np.empty(len(costs), np.int64)
    for node in range(len(costs)):
        picks[node] = (costs[node] + messages[starts[node] : starts[node + 1]].sum(0)).argmin()
    return picks


@njit(cache=True, parallel=True, fastmath=True)
def _send(
    group: Array,
    costs: Array,
    messages: Array,
    starts: Array,
    others: Array,
    back: Array,
    corners: Array,
    columns: int,
    weight: float,
    cap: float,
) -> None:
    """Update, in place, the messages from each node of `group` to its neighbours."""
    cells = costs.shape[1]
    rows = cells // columns
    chunks = min(len(group), 64)
    for chunk in prange(chunks):
        belief = np.empty(cells, np.float32)
        spread = np.empty((rows, columns), np.float32)
        flat = spread.reshape(cells)
        for node in group[len(group) * chunk // chunks : len(group) * (chunk + 1) // chunks]:
            for cell in range(cells):
                belief[cell] = costs[node, cell]
            for edge in range(starts[node], starts[node + 1]):
                for cell in range(cells):
                    belief[cell] += messages[edge, cell]
            for edge in range(starts[node], starts[node + 1]):
                least = np.float32(3e38)
                for cell in range(cells):
                    flat[cell] = belief[cell] - messages[edge, cell]
                    least = min(least, flat[cell])
                _distance_transform(spread, weight)
                dx, dy = corners[others[edge], 0] - corners[node, 0], corners[others[edge], 1] - corners[node, 1]
                message = messages[back[edge]]
                for y in range(rows):
                    v = min(max(y + dy, 0), rows - 1)
                    for x in range(columns):
                        u = min(max(x + dx, 0), columns - 1)
                        beyond = np.float32(abs(x + dx - u) + abs(y + dy - v))
                        message[y * columns + x] = min(spread[v, u] - least + weight * beyond, cap)


@njit(cache=True, inline="always", fastmath=True)
def _distance_transform(values: Array, weight: float) -> None:
    """In place: each cell becomes the least, over all cells, of their value plus `weight` × their L1 distance."""
    rows, columns = values.shape
    for x in range(1, columns):
        for y in range(rows):
            values[y, x] = min(values[y, x], values[y, x - 1] + weight)
    for x in range(columns - 2, -1, -1):
        for y in range(rows):
            values[y, x] = min(values[y, x], values[y, x + 1] + weight)
    for y in range(1, rows):
        for x in range(columns):
            values[y, x] = min(values[y, x], values[y - 1, x] + weight)
    for y in range(rows - 2, -1, -1):
        for x in range(columns):
            values[y, x] = min(values[y, x], values[y + 1, x] + weight)
