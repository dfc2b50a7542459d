"""PatchMatch (Barnes et al., 2009) with shape constraints (Sevilmis and Kimia, 2016, supplement, equation 1).

A field holds, for each pixel of the target, the (x, y) of its match in the source, or -1 where it has none. Labels
are int32: a pixel may only match one with the same label.
"""

import numpy as np
from numba import njit, prange

from compositor.core.geometry import Array

ANY = -1
"""In a target: may match any label."""
SKIP = -2
"""In a target: needs no match. In a source: is never matched."""

_BAND = 16
"""Rows are shared among threads in fixed bands, so that the result does not depend on how many threads there are."""


def initial_field(labels: Array, source_labels: Array, seed: int, guess: Array | None = None) -> Array:
    """(H, W, 2) int32: the guess where it keeps to the labels, and elsewhere a random pixel that does."""
    field = np.full((*labels.shape, 2), -1, np.int32) if guess is None else guess.astype(np.int32)
    unmatched = _drop_forbidden(field, labels, source_labels)
    random = np.random.default_rng(seed)
    for label in np.unique(labels[unmatched]):
        sources = np.flatnonzero(source_labels != SKIP if label == ANY else source_labels == label)
        if len(sources):
            here = unmatched & (labels == label)
            rows, columns = np.divmod(random.choice(sources, here.sum()), source_labels.shape[1])
            field[here] = np.column_stack([columns, rows])
    return field


@njit(cache=True, inline="always")
def _allowed(label: int, source_labels: Array, x: int, y: int) -> bool:
    if not (0 <= y < source_labels.shape[0] and 0 <= x < source_labels.shape[1]):
        return False
    return source_labels[y, x] != SKIP and (label == ANY or source_labels[y, x] == label)


@njit(cache=True)
def _drop_forbidden(field: Array, labels: Array, source_labels: Array) -> Array:
    """Clear, in place, the matches that break the labels. Returns (H, W) bool: which pixels need a new one."""
    unmatched = np.zeros(labels.shape, np.bool_)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            if labels[y, x] == SKIP or not _allowed(labels[y, x], source_labels, field[y, x, 0], field[y, x, 1]):
                field[y, x, 0] = field[y, x, 1] = -1
                unmatched[y, x] = labels[y, x] != SKIP
    return unmatched


@njit(cache=True, inline="always")
def _hash(state: int) -> int:
    """A 32-bit integer hash, which gives each pixel random numbers of its own."""
    state = (state ^ (state >> 16)) * 0x45D9F3B & 0xFFFFFFFF
    state = (state ^ (state >> 16)) * 0x45D9F3B & 0xFFFFFFFF
    return state ^ (state >> 16)


def improve(
    field: Array,
    images: tuple[Array, Array],
    labels: tuple[Array, Array],
    radius: int,
    rounds: int,
    seed: int,
    reach: int | None = None,
    offset_cost: tuple[float, float] = (0, 0),
) -> None:
    """Conditional propagation and random search, in place. `images` and `labels` are the target's, then the source's.

    Images are (H, W, C) uint8. The search looks up to `reach` pixels away. `offset_cost` is added to a patch's mean
    squared error for each pixel that it lies to the side, and above or below.
    """
    target, source = (np.pad(image, [(radius, radius), (radius, radius), (0, 0)], "edge") for image in images)
    channels = target.shape[2]
    side = 2 * radius + 1
    rows = [image.reshape(len(image), -1) for image in (target, source)]
    offset_costs = np.array(offset_cost, np.float64) * side * side * channels
    for number in range(rounds):
        key = int(np.random.default_rng([seed, number]).integers(2**31))
        direction = -1 if (seed + number) % 2 else 1
        _sweep(
            field,
            field.copy(),
            *rows,
            *labels,
            side,
            channels,
            direction,
            key,
            reach or max(source.shape),
            offset_costs,
        )


@njit(cache=True, parallel=True)
def _sweep(
    field: Array,
    before: Array,
    target: Array,
    source: Array,
    labels: Array,
    source_labels: Array,
    side: int,
    channels: int,
    direction: int,
    key: int,
    reach: int,
    offset_costs: Array,
) -> None:
    """One pass over `field`, in reading order if `direction` is 1 and backwards if -1. `before` is a copy of it."""
    height, width = labels.shape
    bands = (height + _BAND - 1) // _BAND
    for turn in prange(bands):
        # Threads take runs of turns. Interleaving gives each some of the middle, where most of the work is.
        band = 2 * turn if 2 * turn < bands else 2 * (turn - (bands + 1) // 2) + 1
        top, bottom = band * _BAND, min((band + 1) * _BAND, height)
        for y in range(top, bottom) if direction > 0 else range(bottom - 1, top - 1, -1):
            for x in range(width) if direction > 0 else range(width - 1, -1, -1):
                best_x, best_y = np.int64(field[y, x, 0]), np.int64(field[y, x, 1])
                if best_x < 0:
                    continue
                least = np.inf
                span = reach
                state = _hash(key + y * width + x)
                # Step 0 tries the current match, 1 and 2 those of two neighbours, and the rest ever nearer random ones.
                step = 0
                while span >= 1:
                    u, v = best_x, best_y
                    if step == 1 and 0 <= x - direction < width and field[y, x - direction, 0] >= 0:
                        u, v = field[y, x - direction, 0] + direction, np.int64(field[y, x - direction, 1])
                    elif step == 2 and 0 <= y - direction < height:
                        known = field if top <= y - direction < bottom else before
                        u, v = np.int64(known[y - direction, x, 0]), known[y - direction, x, 1] + direction
                    elif step > 2:
                        state = _hash(state + step)
                        u += (state & 0xFFFF) % (2 * span + 1) - span
                        v += (state >> 16) % (2 * span + 1) - span
                        span //= 2
                    step += 1
                    if (step > 1 and u == best_x and v == best_y) or not _allowed(labels[y, x], source_labels, u, v):
                        continue
                    cost = offset_costs[0] * abs(u - x) + offset_costs[1] * abs(v - y)
                    for row in range(side):
                        if cost >= least:
                            break
                        error = np.int32(0)
                        for column in range(side * channels):
                            here = np.int32(target[np.uint64(y + row), np.uint64(x * channels + column)])
                            error += (
                                here - np.int32(source[np.uint64(v + row), np.uint64(u * channels + column)])
                            ) ** 2
                        cost += error
                    if cost < least:
                        least = cost
                        best_x, best_y = u, v
                field[y, x, 0], field[y, x, 1] = best_x, best_y
