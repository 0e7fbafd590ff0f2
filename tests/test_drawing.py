"""The drawing kit, checked by reading the pixels that it makes."""

import io

import numpy as np
import pytest
from PIL import Image, ImageColor

from bugbot.pictures import nets as pictures
from bugbot_host.report import page
from bugbot_sim.drawing import (
    BLUE,
    BLUE_TO_RED,
    DASHED,
    Box,
    Canvas,
    Line,
    Mark,
    Plot,
    round_ticks,
    span,
)


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png), formats=["PNG"]))


def where(png, colour):
    """The (x, y) of each pixel of that colour."""
    return np.argwhere((pixels(png) == ImageColor.getrgb(colour)).all(axis=2))[:, ::-1]


@pytest.mark.parametrize("shape", ["dot", "cross", "square"])
def test_a_mark_lands_on_its_value_with_y_upwards(shape):
    canvas = Canvas(140, 140)
    Plot(canvas, Box(20, 10, 100, 100), (0, 10), (-1, 1)).draw(3, 0.5, Mark(shape, BLUE))
    assert where(canvas.png(), BLUE).mean(axis=0) + 0.5 == pytest.approx([50, 35], abs=0.6)


def test_a_dashed_line_has_even_gaps_however_its_points_are_spaced():
    canvas = Canvas(110, 20)
    canvas.draw([(0, 10), (1, 10), (1, 10), (2, 10), (110, 10)], Line(BLUE, DASHED, 4))
    assert set(where(canvas.png(), BLUE)[:, 0] % 11) == set(range(7))


def test_an_image_has_row_0_on_top_and_leaves_nan_white():
    canvas = Canvas(2, 2)
    canvas.image(canvas.box, np.array([[-1, 9], [0, np.nan]]), BLUE_TO_RED)
    expected = [BLUE_TO_RED[0], BLUE_TO_RED[-1], BLUE_TO_RED[3], "white"]
    assert pixels(canvas.png()).reshape(4, 3).tolist() == [list(ImageColor.getrgb(c)) for c in expected]


def test_ticks_are_round_few_and_distinct_at_any_scale():
    assert round_ticks((-3, 104), 6) == [0, 20, 40, 60, 80, 100]
    random = np.random.default_rng(0)
    for _ in range(500):
        values = random.normal(size=2) * 10 ** random.uniform(-9, 9) + random.choice([0, 1, 1000])
        low, high = span(values)
        ticks = round_ticks((low, high), 8)
        assert low <= values.min() and values.max() <= high
        assert 2 <= len({f"{tick:g}" for tick in ticks}) == len(ticks) <= 9


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("losses", [[0.5], [0, 0, 0], [3, 1, np.inf, 2], [3, 1, np.nan], [1e30, 1e-30]])
def test_odd_losses_are_still_drawn(losses):
    assert where(pictures.loss_curves({"a": losses, "none": []}), BLUE)[:, 1].max() > 30  # below the legend


@pytest.mark.parametrize("shape", [(1, 1), (2, 70), (16, 6), (64, 9), (33, 4), (10_000, 3)])
def test_weights_of_any_shape_are_drawn(shape):
    red, blue = (where(pictures.hidden_weights(np.full(shape, sign)), BLUE_TO_RED[-1]) for sign in (1, -1))
    assert len(red) > len(blue) + 1000


def test_the_confusion_matrix_is_text_with_a_row_for_each_true_label():
    table = page.confusion_matrix(["côté", "<左>"], [[7, 3], [0, 0]], "caption")
    assert table.count(">côté</th>") == table.count(">&lt;左&gt;</th>") == 2
    first, second = table.split('scope="row"')[1:]
    assert first.index(">7<") < first.index(">3<") and second.count("<td></td>") == 2
