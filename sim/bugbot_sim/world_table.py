"""Checks the settings in a world file, and builds the world that they describe."""

import json
import math
import reprlib
from difflib import get_close_matches
from typing import Any

from bugbot_firmware.dimensions import RADIUS

from .errors import WorldError
from .sheets import Sheets
from .track import Track
from .world import WALL_HEIGHT, Box, Goal, Wall, World

VERSION = 1
MAX_CM = 1_000_000
MAX_WALLS = 50_000
MAX_TRACK_POINTS = 20_000
MAX_GOAL_SECONDS = 3600

_SHEET_KEYS = ("sheet", "gap", "height")
_TOP_KEYS = ("version", "size", "wall_height", "start", "noise", "desk", "box", "wall", "track", "goal")


class _Section:
    """One table of the file. Each method returns a checked value, or says what is wrong with it."""

    def __init__(self, table: dict[str, Any], keys: tuple[str, ...], title: str = "") -> None:
        self.table = table
        self._place = f" in {title}" if title else ""
        for key in table:
            if key in keys:
                continue
            if key in _TOP_KEYS:  # TOML gives every line after a [section] to that section
                hint = "Move it to the top of the file, above every [section]."
            elif close := get_close_matches(key.lower(), keys, n=1):
                hint = f"Did you mean `{close[0]}`?"
            else:
                hint = f"The keys here are: {', '.join(keys)}."
            raise WorldError(f"unknown key `{key[:40]}`{self._place}. {hint}")

    def wrong(self, key: str, wanted: str) -> WorldError:
        if key not in self.table:
            return WorldError(f"`{key}`{self._place} is missing. Add it as {wanted}.")
        return WorldError(f"`{key}`{self._place} must be {wanted}, not {reprlib.repr(self.table[key])}.")

    def flag(self, key: str, default: bool = True) -> bool:
        value = self.table.get(key, default)
        if not isinstance(value, bool):
            raise self.wrong(key, "true or false, without quotes")
        return value

    def length(self, key: str) -> float:
        value: Any = self.table.get(key)
        if not (_is_number(value) and value > 0):
            raise self.wrong(key, f"a number of cm above 0 and up to {MAX_CM:,}")
        return float(value)

    def optional_length(self, key: str) -> float | None:
        return self.length(key) if key in self.table else None

    def lengths(self, key: str) -> tuple[float, ...]:
        """One length or a list of them. Left out, it is an empty list."""
        value = self.table.get(key, [])
        values = value if isinstance(value, list) else [value]
        if not all(_is_number(each) and each >= 0 for each in values):
            raise self.wrong(key, "a number of cm, or a list of them")
        return tuple(map(float, values))

    def choice(self, key: str, *choices: str | bool) -> str | bool:
        """The first choice, unless the file makes another."""
        value = self.table.get(key, choices[0])
        value = value.strip().lower() if isinstance(value, str) else value
        if not isinstance(value, str | bool) or value not in choices:
            raise self.wrong(key, " or ".join(map(json.dumps, choices)))
        return value

    def numbers(self, key: str, form: str, counts: tuple[int, ...] = (2,)) -> list[float]:
        value: Any = self.table.get(key)
        if not _is_numbers(value, counts):
            raise self.wrong(key, f"{form}, in numbers up to {MAX_CM:,}")
        return [float(number) for number in value]

    def span(self, key: str) -> tuple[float, float]:
        low, high = sorted(self.numbers(key, "[from, to]"))
        return low, high

    def points(self, key: str, least: int) -> tuple[tuple[float, float], ...]:
        value = self.table.get(key)
        if not isinstance(value, list) or len(value) < least:
            raise self.wrong(key, f"a list of at least {least} points, like [[10, 10], [10, 60], [40, 60]]")
        for number, point in enumerate(value, 1):
            if not _is_numbers(point, (2,)):
                raise WorldError(
                    f"point {number} of `{key}`{self._place} must be [x, y], "
                    f"in numbers up to {MAX_CM:,}, not {reprlib.repr(point)}."
                )
        return tuple((float(x), float(y)) for x, y in value)

    def sections(self, key: str, keys: tuple[str, ...]) -> list["_Section"]:
        tables = self.table.get(key, [])
        if isinstance(tables, dict):  # [box] for [[box]] can only mean one box
            tables = [tables]
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            raise self.wrong(key, f"a section with the keys {', '.join(keys)}")
        return [
            _Section(table, keys, f"{key} {number}" if len(tables) > 1 else f"the {key}")
            for number, table in enumerate(tables, 1)
        ]


def world_from_table(table: dict[str, Any], name: str) -> World:
    """Build a world from a parsed TOML file."""
    version = table.get("version", VERSION)
    if version != VERSION:
        raise WorldError(
            f"this world has version {reprlib.repr(version)}, but this bugbot reads version {VERSION}. "
            "Update bugbot."
        )
    top = _Section(table, _TOP_KEYS)
    boxes = tuple(
        Box(box.span("x"), box.span("y"), box.optional_length("height"))
        for box in top.sections("box", ("x", "y", "height"))
    )
    walls = tuple(
        Wall(wall.points("points", least=2), wall.optional_length("height"))
        for wall in top.sections("wall", ("points", "height"))
    )
    wall_count = 4 * len(boxes) + sum(len(wall.points) - 1 for wall in walls)
    if wall_count > MAX_WALLS:
        raise WorldError(f"there are {wall_count:,} walls, and the limit is {MAX_WALLS:,}. Use fewer points.")
    track = _track(top)
    size = _size(top, track)
    if track:
        _check_track_fits(track, size)
    noise = top.choice("noise", True, False, "rough")
    world = World(
        name,
        size,
        _start(top, size, track),
        noise=bool(noise),
        rough=noise == "rough",
        desk=top.flag("desk", False),
        wall_height=top.optional_length("wall_height") or WALL_HEIGHT,
        boxes=boxes,
        thin_walls=walls,
        track=track,
        goal=_goal(top),
    )
    _check_goal_fits(world)
    return world


def _goal(top: _Section) -> Goal | None:
    sections = top.sections("goal", ("x", "y", "seconds"))
    if not sections:
        return None
    if len(sections) > 1:
        raise WorldError("a world has at most one [goal]. Put the others in files of their own.")
    section = sections[0]
    for key in "xy":
        if len(set(section.span(key))) == 1:
            raise section.wrong(key, "[from, to] with some room between them")
    seconds: Any = section.table.get("seconds")
    if not (_is_number(seconds) and 0 < seconds <= MAX_GOAL_SECONDS):
        raise section.wrong("seconds", f"a time limit above 0 and up to {MAX_GOAL_SECONDS:,}, such as 30")
    return Goal(section.span("x"), section.span("y"), float(seconds))


def _check_goal_fits(world: World) -> None:
    """Refuse one that the robot's centre plainly cannot be in, before it costs a whole club their marks."""
    if not world.goal:
        return
    (left, right), (near, far), (across, deep) = world.goal.x, world.goal.y, world.size
    rim = 0 if world.desk else RADIUS
    if right <= rim or far <= rim or left >= across - rim or near >= deep - rim:
        raise WorldError(
            f"the goal is out of reach: the robot's centre stays within x = [{rim:g}, {across - rim:g}] "
            f"and y = [{rim:g}, {deep - rim:g}]. Move the goal or enlarge `size`."
        )
    for box in world.boxes:
        if box.x[0] <= left and right <= box.x[1] and box.y[0] <= near and far <= box.y[1]:
            raise WorldError("the goal is inside a [[box]], which is solid. Delete that box, or move one.")


def _track(top: _Section) -> Track | None:
    sections = top.sections("track", ("centre", "width", "walls", "corners", *_SHEET_KEYS))
    if not sections:
        return None
    if len(sections) > 1:
        raise WorldError("a world has at most one [track]. Put the others in files of their own.")
    section = sections[0]
    centre = section.points("centre", least=3)
    if len(centre) > MAX_TRACK_POINTS:
        raise WorldError(
            f"the track has {len(centre):,} points, and the limit is {MAX_TRACK_POINTS:,}. Use fewer."
        )
    widths, sheets = section.lengths("width") or (30.0,), _sheets(section)
    legs = len(centre) - (centre[0] == centre[-1])
    if len(widths) > 1 and not (sheets and len(widths) == legs):
        raise section.wrong(
            "width", f'one number, or with `corners = "square"` a list of {legs}, one for each leg'
        )
    track = Track(centre, widths, section.flag("walls"), sheets=sheets)
    if min(widths) <= (2 * RADIUS if track.walls else 0):
        raise section.wrong("width", f"more than the robot's own {2 * RADIUS:g} cm")
    return track


def _sheets(section: _Section) -> Sheets | None:
    if section.choice("corners", "round", "square") == "round":
        for key in set(_SHEET_KEYS) & set(section.table):
            raise WorldError(f'`{key}` in the track is for straight sheets. Add `corners = "square"` there.')
        return None
    sheets = Sheets(
        section.optional_length("sheet") or Sheets().length, section.lengths("gap"), section.lengths("height")
    )
    if 0 in sheets.heights:
        raise section.wrong("height", "above 0")
    return sheets


def _size(top: _Section, track: Track | None) -> tuple[float, float]:
    if track and "size" not in top.table:
        across, deep = (track.centre.max(axis=0) + track.width).tolist()
    else:
        across, deep = top.numbers("size", "[width, depth] in cm")
        if min(across, deep) < 2 * RADIUS:
            raise top.wrong("size", f"at least the robot's own {2 * RADIUS:g} cm each way")
    return across, deep


def _check_track_fits(track: Track, size: tuple[float, float]) -> None:
    arena = f"the arena, which runs from (0, 0) to ({size[0]:g}, {size[1]:g})"
    outside = ((track.centre < 0) | (track.centre > size)).any(axis=1)
    if outside.any():
        x, y = track.centre[outside][0]
        raise WorldError(
            f"the track's point [{x:g}, {y:g}] is outside {arena}. Move the track or enlarge `size`."
        )
    if track.width >= min(size) or track.width >= track.length / 3:
        raise WorldError(
            f"a `width` of {track.width:g} cm is too wide for a track {track.length:.0f} cm long in {arena}. "
            "Make it narrower, and check that the points are in cm."
        )
    if track.sheets and (lacking := track.widths.min() / 2 - track.centre.min()) > 0:
        raise WorldError(
            "the corners are those of the lane's middle, so its walls would stand outside the arena. "
            f"Add {math.ceil(lacking + 5)} to every x and y."
        )


def _start(top: _Section, size: tuple[float, float], track: Track | None) -> tuple[float, float, float]:
    if "start" not in top.table:
        return track.start if track else (size[0] / 2, size[1] / 2, 0.0)
    x, y, *heading = top.numbers("start", "[x, y, heading]", counts=(2, 3))
    return x, y, heading[0] if heading else 0.0


def _is_number(value: object) -> bool:
    # NaN fails every comparison, so the last test refuses it too.
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= MAX_CM


def _is_numbers(value: object, counts: tuple[int, ...]) -> bool:
    return isinstance(value, list) and len(value) in counts and all(map(_is_number, value))
