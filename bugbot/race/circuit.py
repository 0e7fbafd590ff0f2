"""From a circuit's centre line, in any units, to a world: the work behind `bugbot world`."""

import logging
import re
from binascii import crc32
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bugbot.data.columns import TEXT, Columns, name_key
from bugbot.data.sheet import Sheet
from bugbot.errors import DataError
from bugbot.files import PathLike, check_output, write_whole
from bugbot_sim.errors import WorldError
from bugbot_sim.geometry import Points, as_points, blocks
from bugbot_sim.smoothing import smooth_loop
from bugbot_sim.tracks import centre_line, world_round
from bugbot_sim.world import World
from bugbot_sim.world_file import MAX_FILE_BYTES, world_to_toml

TIGHTEST_BEND = 22.0
WIDTH = 30.0
WIDTHS = (16.0, 42.0)  # twice the robot; and the most that leaves an inner wall in the tightest bend
LEAST_POINTS, MAX_POINTS = 5, 200_000
MAX_LAP = 100_000.0  # cm
COORDINATES = ("x-y", "lat-lon", "lon-lat")

_DEGREES = ("lon|long|lng|longitude", "lat|latitude")
_LENGTHS = ("x|east|easting", "y|north|northing")
_MOTION = {"acc", "accel", "acceleration", "g", "gyro", "vel", "velocity", "speed"}
_HEMISPHERES = (("e", "east", "w", "west"), ("n", "north", "s", "south"))
_LONGEST_JUMP = 100  # times the rest of the lap
_NARROWEST_DEFAULT = 20.0
_GAP = 2.0  # cm between the walls of two stretches that pass each other
_notice = logging.getLogger("bugbot").warning


def circuit_world(path: PathLike, width: float | None = None, coordinates: str | None = None) -> World:
    """Smooth and scale the centre line in a CSV file. It is driven in the order of its points.

    `coordinates` is one of COORDINATES, for a file whose header does not say.
    """
    path = Path(path)
    if width is not None and not WIDTHS[0] <= width <= WIDTHS[1]:
        raise DataError(
            f"A road {width:g} cm wide does not suit a BugBot. Give {WIDTHS[0]:g} to {WIDTHS[1]:g}."
        )
    try:
        return _world_along(smooth_loop(_read_loop(path, coordinates)), width, path)
    except WorldError as error:
        raise DataError(
            f"{path}: its points make no road. Check that they are in driving order, go round once, "
            "and that none is far out of line."
        ) from error


def _world_along(loop: Points, width: float | None, path: Path) -> World:
    # By its turns, as `centre_line` scales it. Three points on a line that doubles back show no curvature.
    spans = np.roll(loop, -1) - loop
    turns = abs(np.angle(spans * np.roll(spans, 1).conjugate()))
    if not np.all(abs(spans).sum() * turns * TIGHTEST_BEND < MAX_LAP * abs(spans)):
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


def _read_loop(path: Path, coordinates: str | None) -> Points:
    """The points, moved and scaled to lie within 1 of the first."""
    sheet = Sheet(path)
    if not LEAST_POINTS <= len(sheet) <= MAX_POINTS:
        raise DataError(
            f"{path} has {len(sheet):,} points. Give {LEAST_POINTS} to {MAX_POINTS:,} rows of x and y."
        )
    table = Columns([sheet])
    columns, in_degrees = _east_and_north(table, coordinates)
    pairs = sheet.numbers(columns)
    if (empty := np.flatnonzero(np.isnan(pairs).any(axis=1))).size:
        raise DataError(f"{sheet.place(empty[0])} lacks its x or its y. Fill that in, or delete the row.")
    rows = _rows_with_a_fix(sheet, pairs) if in_degrees else np.arange(len(pairs))
    pairs = (_signed(table, pairs) if in_degrees else pairs)[rows]
    points = as_points(_flattened(pairs) if in_degrees else pairs - pairs[0]).ravel()
    points /= abs(points).max() or 1
    _refuse_stray_point(sheet, rows, points)
    points = points[abs(np.roll(points, -1) - points) > 1e-9]
    if len(points) < LEAST_POINTS or np.linalg.matrix_rank([points.real, points.imag], 1e-4) < 2:
        raise DataError(f"{path}: its points make no loop. Give {LEAST_POINTS} or more, round the circuit.")
    steps, closing = abs(np.diff(points)), abs(points[-1] - points[0])
    if closing > max(3 * steps.max(), steps.sum() / 10) and np.any(pairs[0] != pairs[-1]):
        raise DataError(
            f"{sheet.place(rows[-1])}: the line ends far from its start. Give a whole lap, or repeat the "
            "first point at the end to close it with a straight."
        )
    return points


def _east_and_north(table: Columns, coordinates: str | None) -> tuple[list[int], bool]:
    """The two columns, and whether they are longitude and latitude. Unnamed, they are the first two."""
    if coordinates not in (None, *COORDINATES):
        raise DataError(f"There are no coordinates {coordinates!r}. Give {', '.join(COORDINATES)}.")
    lengths, degrees = _named_like(table, _LENGTHS), _named_like(table, _DEGREES)
    in_degrees = coordinates != "x-y" and bool(coordinates or degrees)
    if lengths and degrees and not coordinates:  # lat_accel is no latitude, and accel_x is no place
        in_degrees = _could_be_degrees(table, degrees)
    columns = degrees if in_degrees else lengths
    if not columns:
        numbers = (c for c in range(table.width) if not (table.why_no_input(c) or table.rises_steadily(c)))
        columns = (lengths or list(islice(numbers, 2)))[:: -1 if coordinates == "lat-lon" else 1]
    if len(columns) < 2:
        raise DataError(f"{table.path} needs two columns of numbers. Name them x and y.")
    if not (coordinates or in_degrees) and _could_be_degrees(table, columns):
        raise DataError(
            f"{table.path}: {' and '.join(map(table.title, columns))} could be degrees from a GPS, in either "
            "order. Name them latitude and longitude, or give --coordinates lat-lon, lon-lat or x-y."
        )
    east, north = ("longitude", "latitude") if in_degrees else ("x", "y")
    titles = [table.title(column) for column in columns]
    if table.width > 2 or table.first.names:
        _notice("%s: %s is taken for %s, and %s for %s.", table.path, titles[0], east, titles[1], north)
    return columns, in_degrees


def _named_like(table: Columns, axes: tuple[str, str]) -> list[int]:
    """For each axis, the column that has it as a word of its name (x_m, X (cm), gpsLat); or else []."""
    names = (re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower() for name in table.first.names or [])
    words = [re.findall(r"[^\W\d_]+", name) for name in names]
    found = [[c for c, name in enumerate(words) if any(re.fullmatch(axis, w) for w in name)] for axis in axes]
    if not all(found):
        return []
    places = [[c for c in columns if not _MOTION & set(words[c])] or columns for columns in found]
    return [places[0][0], places[1][0]]


def _could_be_degrees(table: Columns, columns: list[int]) -> bool:
    """Whether the points lie on the globe, close together and far from 0, 0."""
    values = [table.filled(column) for column in columns]
    if not all(each.size for each in values):
        return False
    nearer, further = sorted(abs(np.median(each)) for each in values)
    size = max(np.ptp(np.percentile(np.unwrap(each, period=360), (10, 90))) for each in values)
    return bool(nearer <= 90 and further <= 360 and 0 < size < min(0.5, further / 20))


def _rows_with_a_fix(sheet: Sheet, degrees: NDArray[np.float64]) -> NDArray[np.intp]:
    """A GPS gives 0, 0 until it has found its satellites, and whenever it loses them."""
    for row in np.flatnonzero((abs(degrees) > (360, 90)).any(axis=1))[:1]:
        raise DataError(
            f"{sheet.place(row)}: latitude {degrees[row, 1]:g} and longitude {degrees[row, 0]:g} are no "
            "place on Earth. Give decimal degrees, such as 51.5 and -0.12, and check which column is which."
        )
    has_fix = degrees.any(axis=1)
    if not has_fix.any():
        raise DataError(f"{sheet.path}: every row is 0, 0, so the GPS had no fix. Record the lap outdoors.")
    for row in np.flatnonzero(~has_fix)[:1]:
        _notice("%s: the GPS had no fix, so this and every other row of 0, 0 is left out.", sheet.place(row))
    return np.flatnonzero(has_fix)


def _signed(table: Columns, degrees: NDArray[np.float64]) -> NDArray[np.float64]:
    """West and south are negative, though some loggers say that in columns of their own."""
    signed = degrees.copy()
    for column in range(table.width):
        if table.why_no_input(column) == TEXT:
            cells = [name_key(cell) for cell in table.cells(column)]
            for axis, words in enumerate(_HEMISPHERES):
                if set(cells) <= {"", *words}:
                    negative = np.isin(cells, words[2:])
                    signed[negative, axis] = -abs(degrees[negative, axis])
    return signed


def _refuse_stray_point(sheet: Sheet, rows: NDArray[np.intp], points: Points) -> None:
    steps = np.sort(abs(np.roll(points, -1) - points))
    if steps[-2] > _LONGEST_JUMP * steps[:-2].sum() > 0:  # there and back
        middle = np.median(points.real) + 1j * np.median(points.imag)
        raise DataError(
            f"{sheet.place(rows[abs(points - middle).argmax()])} is far from the rest of the lap. "
            "Delete that row, and any like it."
        )


def _flattened(degrees: NDArray[np.float64]) -> NDArray[np.float64]:
    """Longitudes and latitudes as a map. A degree of longitude is shorter away from the equator."""
    east, north = np.unwrap(degrees - degrees[0], period=360, axis=0).T
    return np.column_stack([east * np.cos(np.radians(degrees[:, 1].mean())), north])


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
