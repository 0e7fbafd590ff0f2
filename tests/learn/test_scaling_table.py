"""Whole readings take a short cut through a table, which must change nothing."""

import numpy as np
import pytest

from bugbot.learn import scaling


@pytest.mark.parametrize("near, far", [(6, 85), (4, 400), (0.5, 9000)])
def test_whole_readings_scale_as_floats_do(near, far):
    readings = np.random.default_rng(0).integers(-50, 1000, (300, 16))
    curve = scaling.logarithmic(16, near, far)
    for some in (readings, readings[0], readings[:, ::-1]):
        assert np.array_equal(curve(some), curve(some.astype(float)))
