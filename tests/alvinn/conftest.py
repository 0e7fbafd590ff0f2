import numpy as np
import pytest
import scipy.io

from bugbot import alvinn


@pytest.fixture
def variables():
    """A small homework file's variables: drawn roads, shifted and speckled, one to a column."""
    rng, made = np.random.default_rng(1), {}
    for prefix, count in [("", 200), ("CV", 30), ("TwoLane", 5)]:
        shifts = rng.uniform(-9, 9, count)
        columns = np.column_stack([alvinn.trapezoid_road(shift).ravel(order="F") for shift in shifts])
        made[f"{prefix}Patterns"] = columns + rng.uniform(-0.3, 0.3, columns.shape)
        made[f"{prefix}Positions"] = 15.5 + shifts[None]
        made[f"{prefix}Desired"] = 2 * np.exp(-((np.arange(1, 31)[:, None] - 15.5 - shifts) ** 2) / 10) - 1
    made["TwoLanePatterns"] *= -1
    return made


@pytest.fixture
def write(tmp_path):
    def save(variables, name="roads.mat", **options):
        scipy.io.savemat(tmp_path / name, variables, **options)
        return tmp_path / name

    return save
