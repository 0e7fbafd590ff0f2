"""Finds a world by name, and reads and writes world files. docs/worlds.md describes the format."""

import re
import secrets
import tomllib
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from os import PathLike
from pathlib import Path

from .cardboard import cardboard_track, practice_cardboard
from .challenges import LAYOUTS, challenge_world
from .errors import WorldError
from .tracks import generate_track, painted, practice_track
from .world import Box, World
from .world_table import VERSION, world_from_table

MAX_FILE_BYTES = 5_000_000
ROUGH = "rough:"
_ROUGH_NAME = re.compile(f"(?:{ROUGH})++(.+)", re.IGNORECASE)
# A name such as a.b.c.d..., which takes tomllib time and memory by the square of its length.
_LONG_DOTTED_NAME = r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){20}"""


def _lesson_arena() -> World:
    return World("lesson", (100.0, 100.0), (50.0, 15.5, 0.0), noise=False, boxes=(Box((14, 86), (70, 78)),))


def _practice_road() -> World:
    return painted(practice_track(), "road")


BUILT_IN = {
    "lesson": _lesson_arena,
    "track": practice_track,
    "road": _practice_road,
    "cardboard": practice_cardboard,
}


def load_world(name_or_path: str | PathLike[str], seed: int | None = None) -> World:
    """Load a built-in world such as `lesson`, a generated one such as `track-7`, or a TOML file.

    `seed` lays out a shipped challenge. `NAME@7` is any world as `bugbot mark` sets it up for seed 7,
    and `rough:NAME` is any world with a rough robot.
    """
    if isinstance(name_or_path, str):
        name = name_or_path.lower()
        if rough := _ROUGH_NAME.fullmatch(name_or_path):
            return _with_rough_robot(load_world(rough[1], seed))
        if marked := re.fullmatch(r"(.+?)@([0-9]{1,30})", name_or_path):
            return load_marked_worlds(marked[1], [int(marked[2])])[0]
        if name in LAYOUTS:
            return challenge_world(name, secrets.randbits(32) if seed is None else seed)
        if name in BUILT_IN:
            return BUILT_IN[name]()
        if numbered := re.fullmatch(r"(track|hard|road|cardboard)-([0-9]{1,30})", name):
            if numbered[1] == "cardboard":
                return cardboard_track(int(numbered[2]))
            world = generate_track(int(numbered[2]), hard=numbered[1] == "hard")
            return painted(world, f"road-{int(numbered[2])}") if numbered[1] == "road" else world
    path = Path(name_or_path)
    try:
        return world_from_table(tomllib.loads(_read(path)), path.stem)
    except FileNotFoundError:
        raise WorldError(_no_such_world(path)) from None
    except OSError as error:
        problem = "this is a folder" if path.is_dir() else error.strerror
        raise WorldError(f"{path}: {problem}. Name a world's .toml file that you can read.") from None
    except UnicodeDecodeError:
        raise WorldError(f"{path}: this is not UTF-8 text. Save the world as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise WorldError(
            f"{path}: this is not valid TOML: {error}. Write each setting like `size = [100, 80.5]`."
        ) from None
    except RecursionError:
        raise WorldError(f"{path}: brackets are nested too deeply. A list of points needs two.") from None
    except ValueError as error:
        raise WorldError(f"{path}: {error}") from None


def load_marked_worlds(name: str, seeds: Iterable[int]) -> list[World]:
    """That world for each of a program's marked runs."""
    if rough := _ROUGH_NAME.fullmatch(name):
        return list(map(_with_rough_robot, load_marked_worlds(rough[1], seeds)))
    if name.lower() in LAYOUTS:
        return [challenge_world(name.lower(), seed) for seed in seeds]
    return list(map(load_world(name).as_marked, seeds))


def _with_rough_robot(world: World) -> World:
    return replace(world, noise=True, rough=True)


def world_to_toml(world: World) -> str:
    """The text of a file that loads as this world."""
    lines = [
        f"version = {VERSION}",
        f"size = {_list(world.size)}",
        f"wall_height = {float(world.wall_height)}",
        f"start = {_list(world.start)}",
        'noise = "rough"' if world.rough else f"noise = {str(world.noise).lower()}",
    ]
    if world.desk:
        lines.append("desk = true")
    if goal := world.goal:
        lines += ["", "[goal]", f"x = {_list(goal.x)}", f"y = {_list(goal.y)}"]
        lines.append(f"seconds = {float(goal.seconds)}")
    for box in world.boxes:
        lines += ["", "[[box]]", f"x = {_list(box.x)}", f"y = {_list(box.y)}", *_height(box.height)]
    for wall in world.thin_walls:
        lines += ["", "[[wall]]", *_height(wall.height), f"points = {_points(wall.points)}"]
    if track := world.track:
        width = _list(track.widths) if track.sheets else track.width
        lines += ["", "[track]", f"width = {width}", f"walls = {str(track.walls).lower()}"]
        if sheets := track.sheets:
            lines += ['corners = "square"', f"sheet = {float(sheets.length)}"]
            lines += [
                f"{key} = {_list(cm)}" for key, cm in (("gap", sheets.gaps), ("height", sheets.heights)) if cm
            ]
        lines.append(f"centre = {_points(track.centre)}")
    return "\n".join(lines) + "\n"


def _read(path: Path) -> str:
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise WorldError("this is a pipe or a device, which may never end. Name a world's .toml file.")
    with path.open(encoding="utf-8-sig") as file:
        text = file.read(MAX_FILE_BYTES + 1)
    if len(text) > MAX_FILE_BYTES:
        raise WorldError(f"a world file may hold at most {MAX_FILE_BYTES // 10**6} MB. Use fewer points.")
    if dotted := re.search(_LONG_DOTTED_NAME, text):
        line = text.count("\n", 0, dotted.start()) + 1
        raise WorldError(f"line {line} has a name with 20 dots or more. Write settings like `width = 30`.")
    return text


def _no_such_world(path: Path) -> str:
    number = "".join(re.findall("[0-9]", path.name)) or "1"
    names = [*BUILT_IN, *LAYOUTS, *(f"{kind}-{number}" for kind in ("track", "hard", "road", "cardboard"))]
    files = [str(file) for file in path.parent.glob("*.toml")]
    close = get_close_matches(str(path), files + names, n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return (
        f"There is no world or file called {path}.{hint} "
        f"Name a .toml file, or one of: {', '.join(BUILT_IN)}, track-N, hard-N, road-N, "
        "cardboard-N (N is any number). `bugbot challenge` lists more."
    )


def _list(numbers: Iterable[float]) -> str:
    return str([float(number) for number in numbers])


def _points(points: Iterable[Iterable[float]]) -> str:
    return "[\n" + "".join(f"    {_list(point)},\n" for point in points) + "]"


def _height(height: float | None) -> list[str]:
    return [] if height is None else [f"height = {float(height)}"]
