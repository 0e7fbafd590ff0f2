import inspect
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bugbot_firmware
from bugbot_firmware import ticks
from bugbot_firmware.motion import hold_heading, mix
from firmware import scenarios

NAMES = [name for name, _ in inspect.getmembers(scenarios, inspect.isfunction)]
percent = st.floats(-100, 100)


@pytest.mark.parametrize("name", NAMES)
def test_in_cpython(name):
    getattr(scenarios, name)()


@pytest.mark.parametrize("name", NAMES)
def test_in_micropython(name, micropython):
    here = Path(__file__).parent
    folders = [here, here.parent, Path(bugbot_firmware.__file__).parent.parent]
    program = f"import scenarios; scenarios.{name}(); import sys; print(sys.implementation[:2])"
    result = subprocess.run(
        [micropython, "-c", program],
        env={"MICROPYPATH": os.pathsep.join(map(str, folders))},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert result.stdout.startswith("('micropython', (1, 29, 0"), result.stdout + result.stderr


@given(percent, percent, percent)
def test_the_mixer_keeps_the_shape_of_the_path(fwd, lat, rot):
    wanted = np.array([fwd + lat + rot, fwd - lat - rot, fwd - lat + rot, fwd + lat - rot]) / 100
    assert mix(fwd, lat, rot) == pytest.approx(wanted / max(1, abs(wanted).max()))


def test_the_control_laws_give_a_batch_what_they_give_each_robot():
    cases = np.random.default_rng(0).integers(-2, 3, (200, 5)) * [40.0, 40, 40, 170, 9]
    for law, inputs in ((hold_heading, cases), (mix, cases[:, :3])):
        assert np.array(law(*inputs.T)).T.tolist() == [list(law(*row)) for row in inputs.tolist()]


class Small(int):
    """A whole number that must never outgrow 31 bits, past which it takes memory on the chip."""


def stays_small(operation):
    def apply(left, right):
        result = getattr(int, operation)(left, right)
        assert min(left, right, result) >= -(2**30) and max(left, right, result) < 2**30
        return Small(result)

    return apply


for name in ("add", "sub", "and", "xor", "radd", "rsub"):
    setattr(Small, f"__{name}__", stays_small(f"__{name}__"))


@pytest.mark.parametrize("time", [0, 1, 2**29 - 1, 2**29, 2**30 - 1])
@pytest.mark.parametrize("gap", [0, 1, -1, 2**29 - 1, -(2**29)])
def test_times_wrap_without_leaving_the_chips_small_integers(time, gap):
    then = ticks.later(Small(time), Small(gap))
    assert (then, ticks.since(then, Small(time))) == ((time + gap) % 2**30, gap)
