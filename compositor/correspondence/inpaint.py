"""Fills a hole from its picture, coarse to fine (Wexler et al., 2007), with shape-constrained PatchMatch."""

import cv2
import numpy as np
from numba import njit, prange

from compositor.core.geometry import Array, Box, resize, size_of
from compositor.correspondence.patchmatch import ANY, SKIP, improve, initial_field

_CHANNELS = 4
"""Red, green, blue and texture."""

# The settings below are our own; the erasing benchmark measures their result.
_RADIUS = 3
"""Patches are 7 × 7 pixels."""
_TEXTURE_WEIGHT = 4
_STEPS = 12
"""Rounds of matching and voting at the coarsest level. Each finer level takes two fewer."""
_LARGEST_SEAM = 60
"""The most, in levels of 255, by which a filled pixel is corrected towards the hole's rim."""
_COARSEST = 14
"""The pyramid ends once no part of the hole is deeper than this many pixels."""
_THOROUGH = 40_000
"""Holes of more pixels than this only refine what the level below found."""
_HUGE = 250_000
"""Holes of more than this are matched in a smaller copy of the picture, and then filled from the picture itself."""
_OFFSET_COST = (400.0, 800.0)
"""Added to a patch's mean squared error if it comes from one picture height to the side, and above or below.
Perspective makes texture change from row to row, and little along a row."""


def inpaint(image: Array, hole: Array, labels: Array | None = None, seed: int = 0) -> Array:
    """An (H, W, 3) uint8 image with its bool `hole` filled, and no other pixel changed.

    `labels` gives each pixel's region as a whole number, and is negative where nothing may be copied from. A part of
    the hole that has one region on both sides is filled from that region alone.
    """
    hole = np.ascontiguousarray(hole)
    regions = np.where(hole, np.int8(-1), np.int8(0) if labels is None else labels)
    if regions.max() < 0:
        regions = -hole.astype(np.int8)
    smaller, scale = (image, hole, regions), 1
    while np.count_nonzero(smaller[1]) > _HUGE:
        smaller, scale = _halved(*smaller), 2 * scale
    filled, field = _matched(*smaller, seed)
    if scale == 1:
        return filled
    if field is None:
        return cv2.copyTo(resize(filled, size_of(image)), hole.view(np.uint8), image.copy())
    filled = image.copy()
    seam = _Seam(hole, regions, scale)
    _copy_enlarged(filled, image, field, seam.area, scale)
    seam.hide(filled, image)
    return filled


def _matched(image: Array, hole: Array, regions: Array, seed: int) -> tuple[Array, Array | None]:
    """The filled image, and the field of matches that filled it. None if no whole patch can be copied from."""
    # What the hole held must not leak into the coarser levels.
    levels = [(_bridged(_with_texture(image, hole), hole, regions), hole, regions)]
    while min(levels[-1][1].shape) >= 32 and _depth(levels[-1][1]) > _COARSEST:
        levels.append(_halved(*levels[-1]))

    field = None
    for number, (known, gap, regions) in enumerate(reversed(levels)):
        target_labels, source_labels = _constraints(gap, regions)
        if (source_labels == SKIP).all():
            field = None
            filled = known
            continue
        guess = None if field is None else _doubled(field, *gap.shape)
        thorough = guess is None or gap.sum() < _THOROUGH
        if not thorough:
            # The level below chose the regions. A match that was drawn afresh now would have no time to settle.
            np.minimum(target_labels, ANY, out=target_labels)
        field = initial_field(target_labels, source_labels, seed + number, guess)
        filled = known.copy()
        offset_cost = (_OFFSET_COST[0] / len(gap), _OFFSET_COST[1] / len(gap))
        seam = _Seam(gap, regions, 2)
        sharp_radius = 2 if thorough else 1
        vote_radius = _RADIUS if thorough and gap is not hole else sharp_radius
        if guess is not None:
            seam.fill(filled, known, field, sharp_radius)
        for step in range(max(_STEPS - 2 * number, 2) if thorough else 1):
            improve(
                field,
                (filled, known),
                (target_labels, source_labels),
                _RADIUS,
                rounds=3 if guess is None else 1,
                seed=seed + 100 * number + step,
                reach=None if thorough else 2,
                offset_cost=offset_cost,
            )
            seam.fill(filled, known, field, vote_radius)
    return cv2.cvtColor(filled, cv2.COLOR_RGBA2RGB), field


def _with_texture(image: Array, hole: Array) -> Array:
    """Adds the local mean gradient as a channel, so that coarse levels tell texture from flat (Newson et al., 2017)."""
    edges = cv2.morphologyEx(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    clear = cv2.compare(cv2.dilate(hole.view(np.uint8), np.ones((3, 3))), 0, cv2.CMP_EQ)
    texture = cv2.blur(cv2.bitwise_and(np.minimum(edges, 24) * np.uint8(_TEXTURE_WEIGHT), clear), (5, 5))
    return cv2.merge([*cv2.split(image), cv2.divide(texture, cv2.blur(clear, (5, 5)), scale=255)])


class _Seam:
    """Fills a hole by voting, and hides the seam: the error of the vote on the hole's rim is spread over the hole."""

    def __init__(self, hole: Array, regions: Array, cell: int) -> None:
        """The error is spread on a grid whose cells are `cell` pixels wide."""
        self.cell = cell
        self.box = Box.around(hole).padded(_RADIUS + 2, _RADIUS + 2)
        self.area = cv2.dilate(hole.view(np.uint8), np.ones((3, 3))).view(bool)
        self.hole = self.box.crop(hole).astype(np.uint8)
        self.rim = np.nonzero(self.box.crop(self.area) & (self.box.crop(regions) >= 0))

    def fill(self, filled: Array, known: Array, field: Array, radius: int) -> None:
        _vote(filled, known, field, self.area, radius)
        self.hide(filled, known)

    def hide(self, filled: Array, known: Array) -> None:
        """Correct `filled` in place, once all of `area` has been voted on."""
        voted, true = self.box.crop(filled), self.box.crop(known)
        rows, columns, channels = voted.shape
        misses = (true[self.rim].astype(np.float32) - voted[self.rim]).clip(-_LARGEST_SEAM, _LARGEST_SEAM)
        errors = np.zeros((rows // self.cell + 1, columns // self.cell + 1, channels + 1), np.float32)
        cells = (self.rim[0] // self.cell, self.rim[1] // self.cell)
        np.add.at(errors, cells, np.column_stack([misses, np.ones(len(misses))]).astype(np.float32))
        shift = resize(np.rint(_spread(errors)).astype(np.int16), size_of(voted))
        voted[:] = cv2.copyTo(cv2.add(voted, shift, dtype=cv2.CV_8U), self.hole, true.copy())


def _spread(weighted: Array) -> Array:
    """Smooth values everywhere, from sparse (H, W, C + 1) ones whose last channel is their weight."""
    levels = [cv2.blur(weighted, (3, 3))]
    while max(levels[-1].shape[:2]) > 2:
        levels.append(cv2.pyrDown(levels[-1]))
    total = levels.pop()
    for finer in reversed(levels):
        total = cv2.scaleAdd(cv2.pyrUp(total, dstsize=size_of(finer)), 0.5, finer)
    return total[..., :-1] / (total[..., -1:] + 1e-12)


def _depth(hole: Array) -> float:
    """The greatest L1 distance, in pixels, from inside the hole to its edge."""
    return float(cv2.distanceTransform(hole.astype(np.uint8), cv2.DIST_L1, 3).max())


def _halved(image: Array, hole: Array, regions: Array) -> tuple[Array, Array, Array]:
    """The next coarser level. A pixel is in the hole, or barred as a source, if any part of it was."""
    gap, barred = (_half(_as_bytes(mask)) > 0 for mask in (hole, regions < 0))
    return _half(image), gap, np.where(barred, -1, regions[::2, ::2])


def _half(image: Array) -> Array:
    """The mean of each 2 × 2 pixels. An odd side's last pixels count twice."""
    width, height = size_of(image)
    if width % 2 or height % 2:
        image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return resize(image, (image.shape[1] // 2, len(image) // 2))


def _as_bytes(mask: Array) -> Array:
    return mask.view(np.uint8) * np.uint8(255)


def _constraints(hole: Array, regions: Array) -> tuple[Array, Array]:
    """PatchMatch's labels: for the patches that touch the hole, and for those that lie wholly on usable pixels."""
    patch = np.ones((2 * _RADIUS + 1,) * 2, np.uint8)
    touching, barred = (cv2.dilate(mask.astype(np.uint8), patch) > 0 for mask in (hole, regions < 0))
    source_labels = np.where(barred, SKIP, regions).astype(np.int32)
    return _between(source_labels, touching), source_labels


@njit(cache=True)
def _between(source_labels: Array, touching: Array) -> Array:
    """Target labels for the `touching` pixels: the region found on both their left and their right, or else ANY.

    It is ANY too where the rows a little above and below disagree, since the regions' edges are not exact.
    """
    height, width = source_labels.shape
    seen = np.full((height, width), ANY, np.int32)
    for y in range(height):
        last = SKIP
        start = 0
        for x in range(width):
            if source_labels[y, x] != SKIP:
                if last == source_labels[y, x]:
                    seen[y, start : x + 1] = last
                last = source_labels[y, x]
                start = x
    margin = max(height // 40, 1)
    target_labels = np.full((height, width), SKIP, np.int32)
    for y in range(height):
        for x in range(width):
            if touching[y, x]:
                agreed = seen[max(y - margin, 0), x] == seen[y, x] == seen[min(y + margin, height - 1), x]
                target_labels[y, x] = seen[y, x] if agreed else ANY
    return target_labels


def _bridged(image: Array, hole: Array, regions: Array) -> Array:
    """A first guess: each row of the hole shades from what is on its left to what is on its right."""
    size = (min(hole.shape[1], 160), min(len(hole), 160))
    small = resize(image, size).astype(np.float32)
    usable = resize(_as_bytes(regions < 0), size) == 0
    rows = np.flatnonzero(usable.any(1))
    if not len(rows):
        small[:] = image[~hole].mean(0) if not hole.all() else 127
    else:
        for row in rows:
            columns = np.flatnonzero(usable[row])
            for channel in small[row].T:
                channel[:] = np.interp(np.arange(size[0]), columns, channel[columns])
        small = small[rows[np.abs(rows - np.arange(size[1])[:, None]).argmin(1)]]
    return cv2.copyTo(resize(small.astype(np.uint8), size_of(hole)), hole.astype(np.uint8), image.copy())


@njit(cache=True)
def _doubled(field: Array, height: int, width: int) -> Array:
    """A field of matches for the next finer level."""
    finer = np.empty((height, width, 2), np.int32)
    for y in range(height):
        for x in range(width):
            finer[y, x, 0] = 2 * field[y // 2, x // 2, 0] + x % 2
            finer[y, x, 1] = 2 * field[y // 2, x // 2, 1] + y % 2
    return finer


@njit(cache=True, parallel=True)
def _vote(filled: Array, source: Array, field: Array, hole: Array, radius: int) -> None:
    """Each pixel of the hole becomes the mean of what the patches around it were matched to."""
    height, width = hole.shape
    for y in prange(height):
        total = np.zeros(_CHANNELS, np.int32)
        for x in range(width):
            if not hole[y, x]:
                continue
            total[:] = 0
            count = 0
            for row in range(max(y - radius, 0), min(y + radius + 1, height)):
                for column in range(max(x - radius, 0), min(x + radius + 1, width)):
                    u, v = field[row, column, 0] + x - column, field[row, column, 1] + np.int64(y) - row
                    if field[row, column, 0] >= 0 and 0 <= u < width and 0 <= v < height:
                        for channel in range(_CHANNELS):
                            total[channel] += source[v, u, channel]
                        count += 1
            for channel in range(_CHANNELS if count else 0):
                filled[y, x, channel] = (total[channel] + count // 2) // count


@njit(cache=True, parallel=True)
def _copy_enlarged(filled: Array, source: Array, field: Array, hole: Array, scale: int) -> None:
    """Like `_vote`, by the field of a copy that is `scale` times smaller. A pixel blends its four nearest matches."""
    height, width = hole.shape
    rows, columns = field.shape[:2]
    for unsigned in prange(height):
        y: int = np.int64(unsigned).item()
        top, down = divmod(y - scale // 2, scale)
        for x in range(width):
            if not hole[y, x]:
                continue
            left, across = divmod(x - scale // 2, scale)
            red = green = blue = scale * scale // 2
            for corner in range(4):
                below, beside = corner // 2, corner % 2
                row, column = min(max(top + below, 0), rows - 1), min(max(left + beside, 0), columns - 1)
                weight = (down if below else scale - down) * (across if beside else scale - across)
                u = min(max(x + scale * (field[row, column, 0] - column), 0), width - 1)
                v = min(max(y + scale * (field[row, column, 1] - row), 0), height - 1)
                red += weight * source[v, u, 0]
                green += weight * source[v, u, 1]
                blue += weight * source[v, u, 2]
            filled[y, x, 0], filled[y, x, 1], filled[y, x, 2] = red // scale**2, green // scale**2, blue // scale**2
