"""Packs a model into whole numbers, for the firmware's own pilot to run. integer_net.py has the layout."""

import struct
from collections.abc import Sequence

import numpy as np

from bugbot.errors import ModelError
from bugbot.learn import bump, scaling
from bugbot.learn.net import Array, Net
from bugbot.learn.scaling import Scaling
from bugbot.pilot.driver import SLOWEST, SURE
from bugbot_firmware import integer_net, pilot, wall_memory
from bugbot_firmware.dimensions import READINGS
from bugbot_firmware.integer_net import ONE, ZERO
from bugbot_firmware.transfers import LARGEST_UPLOAD

_LARGEST_SUM = 2**29 // ONE  # of a row's weights, so that its total stays well within 32 bits


def pack_steering(
    net: Net, nudger: Net | None, scale: Scaling, low: float, high: float, trust: bump.Trust, spread: float
) -> bytes:
    table = scaling.table(scale).astype(float)
    # One unit for all the inputs and their rebuilt copies, so that the robot can subtract them.
    unit = np.abs(table).max() or 1.0
    output_units = np.where(np.arange(net.outputs) < bump.OUTPUTS, 1, bump.rebuilding_gain(READINGS) * unit)
    fractions = (low, high, trust.oare, trust.irre / unit, SLOWEST, SURE)
    if max(fractions) > 1000:
        raise ModelError(
            "This model's limits of confidence are too large to run on the robot. Train it again."
        )
    low, high, oare, irre, slowest, sure = (round(each * ONE) for each in fractions)
    rules = low, high, max(oare, 1), max(irre, 1), slowest, sure
    heights = bump.bumps(bump.CENTRES, spread)[:, 0]
    packed = _pack_net(net, True, table, unit, output_units)
    packed += struct.pack(pilot.STEERING_WORDS, *rules) + _words(heights * ONE)
    if nudger:
        packed += _pack_layers(nudger, np.append(_all_units(net, unit), np.ones(net.hidden)), 1.0)
    return _checked(packed, net)


def pack_classifier(net: Net, scale: Scaling, moves: Sequence[Sequence[float]]) -> bytes:
    """`moves` has forward, right and clockwise for each of the model's labels, as shares of the speed."""
    table = scaling.table(scale).astype(float)
    packed = _pack_net(net, False, table, np.maximum(np.abs(table).max(axis=0), 1e-9), 1.0)
    shares = (struct.pack(pilot.MOVE, *(round(share * ONE) for share in move)) for move in moves)
    return _checked(packed + b"".join(shares), net)


def _pack_net(
    net: Net, is_steering: bool, table: Array, input_units: Array | float, output_units: Array | float
) -> bytes:
    table = np.rint(table / input_units * ONE)  # first, or equal tables could differ in their last digit
    tables = table.T[:1] if (table == table[:, :1]).all() else table.T
    tanh = np.tanh(np.arange(integer_net.TANH_SIZE) * integer_net.TANH_STEP / ONE)
    return (
        struct.pack(integer_net.HEADER, is_steering, net.inputs, net.hidden, net.outputs, len(tables))
        + _words(tables)
        + _words(tanh * ONE)
        + _pack_layers(net, _all_units(net, input_units), output_units)
    )


def _all_units(net: Net, reading_units: Array | float) -> Array:
    """What ONE stands for in each of the net's inputs."""
    return np.append(np.resize(reading_units, READINGS), [wall_memory.UNIT] * (net.inputs - READINGS))


def _pack_layers(net: Net, input_units: Array, output_units: Array | float) -> bytes:
    first, second = np.column_stack([net.w1.T * input_units, net.b1]), np.vstack([net.w2, net.b2])
    return _layer(first) + _layer((second / output_units).T)


def _layer(rows: Array) -> bytes:
    """Each row is multiplied by the largest power of two that it has room for, and shifted back after."""
    sizes = np.abs(rows) + 1e-9
    room = np.minimum((ZERO - 1) / sizes.max(axis=1), _LARGEST_SUM / sizes.sum(axis=1))
    shifts = np.minimum(np.floor(np.log2(room)), 20)
    if shifts.min() < 2:
        raise ModelError(
            "This model's weights are too large to run on the robot. Train it with other scaling."
        )
    return _words(np.column_stack([shifts, rows * 2 ** shifts[:, None]]))


def _words(values: Array) -> bytes:
    return bytes((np.rint(values) + ZERO).astype("<u2").tobytes())


def _checked(packed: bytes, net: Net) -> bytes:
    if len(packed) > LARGEST_UPLOAD:
        raise ModelError(
            f"This model takes {len(packed):,} bytes, and the robot has room for {LARGEST_UPLOAD:,}. "
            f"Train it with fewer than {net.hidden} hidden units, or leave out --onboard."
        )
    return packed
