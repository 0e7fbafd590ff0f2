"""From a circuit's centre line, in any units, to a world: the work behind `bugbot world`."""

import logging
import re
from binascii import crc32
from pathlib import Path

import numpy as np

from bugbot.data.columns import data_columns, name_key
from bugbot.data.sheet import Sheet
from bugbot.errors import DataError
from bugbot.files import PathLike, check_output, write_whole
from bugbot_sim.errors import WorldError
from bugbot_sim.geometry import Points, as_points, blocks
from bugbot_sim.smoothing import sharpest_curvature, smooth_loop
from bugbot_sim.tracks import centre_line, world_round
from bugbot_sim.world import World
from bugbot_sim.world_file import MAX_FILE_BYTES, world_to_toml

TIGHTEST_BEND = 22.0
WIDTH = 30.0
WIDTHS = (16.0, 42.0)  # twice the robot; and the most that leaves an inner wall in the tightest bend
LEAST_POINTS, MAX_POINTS = 5, 200_000
MAX_LAP = 100_000.0  # cm

_NARROWEST_DEFAULT = 20.0
_GAP = 2.0  # cm between the walls of two stretches that pass each other
_notice = logging.getLogger("bugbot").warning


def circuit_world(path: PathLike, width: float | None = None) -> World:
    """Smooth and scale the centre line in a CSV file. It is driven in the order of its points."""
    path = Path(path)
    if width is not None and not WIDTHS[0] <= width <= WIDTHS[1]:
        raise DataError(
            f"A road {width:g} cm wide does not suit a BugBot. Give {WIDTHS[0]:g} to {WIDTHS[1]:g}."
        )
    try:
        return _world_along(smooth_loop(_read_loop(path)), width, path)
    except WorldError as error:
        raise DataError(
            f"{path}: its points make no road. Check that they are in driving order, go round once, "
            "and that none is far out of line."
        ) from error


def _world_along(loop: Points, width: float | None, path: Path) -> World:
    if not abs(np.diff(loop)).sum() * sharpest_curvature(loop) * TIGHTEST_BEND <= MAX_LAP:
        raise DataError(
            f"{path} has a corner so sharp that the lap would be over {MAX_LAP / 100:,.0f} m. "
            "Check that the points are in driving order, go round once, and that none is far out of line."
        )
    centre = centre_line(loop, TIGHTEST_BEND)
    room = np.floor(_closest_pass(centre) - _GAP)
    if width is None:
        width = float(room) if _NARROWEST_DEFAULT <= room < WIDTH else WIDTH
    if room < width:
        _notice("%s: the road meets itself. No wall stands there, so a robot may take the wrong way.", path)
    return world_round(centre, width, path.stem)


def save_world(world: World, path: PathLike) -> None:
    """Write a world. It replaces only one that this function wrote, and that nobody has edited since."""
    path = Path(path)
    check_output(path, "an unedited world from `bugbot world`", _is_ours)
    text = world_to_toml(world)
    write_whole(path, f"{_signature(text)}\n{text}".encode())


def _signature(text: str) -> str:
    return f"# Made by `bugbot world`, which will not replace it once edited. {crc32(text.encode()):08x}"


def _is_ours(path: Path) -> bool:
    if path.stat().st_size > MAX_FILE_BYTES:
        return False
    first, _, rest = path.read_text(encoding="utf-8", errors="replace").partition("\n")
    return first == _signature(rest)


def _read_loop(path: Path) -> Points:
    """The points, moved and scaled to lie within 1 of the first."""
    sheet = Sheet(path)
    if sheet.unfinished:
        raise sheet.wrong_length(sheet.last_line, sheet.unfinished.count(sheet.separator) + 1)
    if not LEAST_POINTS <= len(sheet) <= MAX_POINTS:
        raise DataError(
            f"{path} has {len(sheet):,} points. Give {LEAST_POINTS} to {MAX_POINTS:,} rows of x and y."
        )
    pairs = sheet.numbers(_x_and_y(sheet))
    if (empty := np.flatnonzero(np.isnan(pairs).any(axis=1))).size:
        raise DataError(f"{sheet.place(empty[0])} lacks its x or its y. Fill that in, or delete the row.")
    points = as_points(pairs - pairs[0]).ravel()
    points /= abs(points).max() or 1
    points = points[abs(np.roll(points, -1) - points) > 1e-9]
    if len(points) < LEAST_POINTS or np.linalg.matrix_rank([points.real, points.imag], 1e-4) < 2:
        raise DataError(f"{path}: its points make no loop. Give {LEAST_POINTS} or more, round the circuit.")
    steps, closing = abs(np.diff(points)), abs(points[-1] - points[0])
    if closing > max(3 * steps.max(), steps.sum() / 10) and np.any(pairs[0] != pairs[-1]):
        raise DataError(
            f"{sheet.place(-1)}: the line ends far from its start. Give a whole lap, or repeat the first "
            "point at the end to close it with a straight."
        )
    return points


def _x_and_y(sheet: Sheet) -> list[int]:
    """The columns named like x and y (x_m, X (cm), pos_x), or else the first two that hold data."""
    words = [re.split(r"[\W_]+", name_key(name)) for name in sheet.names or []]
    named = [[column for column, name in enumerate(words) if axis in name] for axis in "xy"]
    if all(named):
        return [named[0][0], named[1][0]]
    columns = [column for column in data_columns(sheet, None) if not sheet.is_words(column)]
    if len(columns) < 2:
        raise DataError(f"{sheet.path} needs two columns of numbers. Name them x and y.")
    if sheet.names:
        _notice("%s: %s is taken for x, and %s for y.", sheet.path, *map(sheet.title, columns[:2]))
    return columns[:2]


def _closest_pass(centre: Points) -> float:
    """How near the line comes to a stretch of itself that is more than a U-turn away."""
    along = np.cumsum(abs(centre - np.roll(centre, 1)))
    closest = 2 * TIGHTEST_BEND
    for block in blocks(len(centre)):
        ours = centre[block]
        near = abs(centre - ours[0]) < abs(ours - ours[0]).max() + closest
        apart = abs(along[block, None] - along[near])
        far_along = np.minimum(apart, along[-1] - apart) > np.pi * TIGHTEST_BEND
        closest = float(abs(ours[:, None] - centre[near])[far_along].min(initial=closest))
    return closest
