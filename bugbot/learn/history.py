"""What a net learnt from, and how it scored. This travels in its file, and never changes an answer."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from bugbot.data.sources import Source

_MOST_POINTS = 300


@dataclass(frozen=True)
class Epoch:
    number: int
    loss: float | None
    held_out: float | None  # a classifier's loss, or a steering net's error


@dataclass(frozen=True)
class Example:
    """A sample, and what a net that had never seen it answered."""

    row: int  # among all that were learnt from, counting from 0
    readings: list[float | None]
    label: str
    answer: str


@dataclass(frozen=True)
class History:
    sources: list[Source]
    since: str | None = None  # what has changed the net since it was trained, such as "practice"
    scores: dict[str, float] = field(default_factory=dict)
    trials: dict[str, float] = field(default_factory=dict)  # the share of clean runs, by kind of track
    notes: list[str] = field(default_factory=list)
    curve: list[Epoch] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    confusion: list[list[int]] = field(default_factory=list)  # [true label][the net's answer]
    examples: list[Example] = field(default_factory=list)  # a few from each cell of that
    suspects: list[Example] = field(default_factory=list)  # these may have the wrong label

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value or name == "sources"}


def changed_by(what: str, history: History | None) -> History:
    """For a net that has learnt more. It keeps its sources, but the scores were another net's."""
    return History(history.sources if history else [], since=what)


def learning_curve(losses: Sequence[float], held_out: Sequence[float]) -> list[Epoch]:
    """Thinned to what a chart can show. The best epoch and the last are always among them."""
    count = max(len(losses), len(held_out))
    best = min(range(len(held_out)), key=held_out.__getitem__, default=0)
    kept = {*range(0, count, math.ceil(count / _MOST_POINTS)), best, count - 1} if count else set()
    return [Epoch(epoch + 1, _short(losses, epoch), _short(held_out, epoch)) for epoch in sorted(kept)]


def _short(values: Sequence[float], place: int) -> float | None:
    return float(f"{values[place]:.4g}") if place < len(values) and math.isfinite(values[place]) else None


def read_history(stored: Any) -> History | None:
    """None if it is absent or makes no sense. The net is as good without it."""
    try:
        history: History = _as_type(History, stored)
    except (TypeError, OverflowError):
        return None
    sides = {len(history.labels), len(history.confusion), *map(len, history.confusion)}
    return history if len(sides) == 1 else None


def _as_type(kind: Any, value: Any) -> Any:
    """JSON as that type, or else a TypeError. An unknown key is a newer bugbot's, and is skipped."""
    parts = get_args(kind)
    if isinstance(kind, UnionType):
        return None if value is None and NoneType in parts else _as_type(parts[0], value)
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        known = [each for each in fields(kind) if each.name in value]
        return kind(**{each.name: _as_type(each.type, value[each.name]) for each in known})
    if get_origin(kind) is list and isinstance(value, list):
        return [_as_type(parts[0], each) for each in value]
    if get_origin(kind) is dict and isinstance(value, dict):
        return {name: _as_type(parts[1], each) for name, each in value.items()}
    if (type(value) in (int, float) and math.isfinite(value)) if kind is float else type(value) is kind:
        return value
    raise TypeError(kind)
