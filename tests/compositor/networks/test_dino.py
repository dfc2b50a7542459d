import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from compositor.networks import dino, modules, runtime
from tests import drawings


@given(st.integers(1, 65_500), st.integers(1, 65_500))
def test_every_photo_fits_the_padded_graph_and_nearly_fills_it(width, height):
    columns, rows = (side / dino.PATCH for side in dino.input_size((width, height)))
    assert columns.is_integer()
    assert rows.is_integer()
    assert 0.85 * dino.MOST_PATCHES < columns * rows <= dino.MOST_PATCHES
    assert columns / rows == pytest.approx(min(max(width / height, 1 / 16), 16), rel=0.15)


def test_padding_changes_no_patch():
    images = runtime.tensor(drawings.lawn(280, 196)[None])
    plain, padded = (modules.BUILDERS[name]()[0](images)[0][0] for name in ("dino", "padded-dino"))
    assert len(padded) == 1 + dino.MOST_PATCHES
    torch.testing.assert_close(padded[: len(plain)], plain, atol=1e-2, rtol=0)
