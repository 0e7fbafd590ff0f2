"""Tells a clock or a counter from a reading.

Labels are usually collected one after another, so a net that is given the time learns only that.
"""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

LEAST_STEPS = 9  # a reading may well rise a few times in a row
_CLOCK_WORDS = (
    r"\w*time\w*|stamp|date|clock|elapsed|epoch|millis\w*|micros|ticks?|[mun]?s|secs?|seconds|ts?"
    r"|take|trial|frame|row|sample|step|seq|sequence|count|counter|id|idx|no|nr|number"
)
_CLOCK_NAME = re.compile(rf"(?:(?:{_CLOCK_WORDS})(?:[\W_]++|$)){{1,3}}|.*time.*")
_COUNTER_NAME = re.compile(r"|#|i|n|unnamed: \d+|(\w+[ _])?(index|id)")
_PART_OF_DATE = re.compile(r"(?:year|month|day|hour|hr|minute|min|second|sec)s?|yyyy|dd|hh|mm|ss")
_DATE_OR_TIME = re.compile(
    r"\d:\d\d|\d[-/.]\d\d?[-/.]\d|\d{8}[T_-]\d{4}|[a-z]{3},? \d\d?,? \d{4}|\d [a-z]+ \d{4}"
)
_DURATION = re.compile(r"\s*(\d+(?:\.\d+)?) ?(?:[mu]?s|sec)\s*")


def are_times(cells: Sequence[str]) -> bool:
    """Whether these cells of text are dates, times of day, or rising times such as 120ms."""
    if all(_DATE_OR_TIME.search(cell[:60]) for cell in cells):
        return True
    durations = [float(found[1]) for found in map(_DURATION.fullmatch, cells) if found]
    return len(durations) == len(cells) and durations == sorted(durations)


def is_unix_time(values: Floats) -> bool:
    """Since 1970, in seconds or a finer unit, and between 2008 and 2065."""
    low = values[0] >= 1.2e9 and values.min()
    return bool(low) and any(1.2e9 * unit <= low and values.max() < 3e9 * unit for unit in (1, 1e3, 1e6, 1e9))


def keeps_time_as_named(name: str, steps: Floats) -> bool:
    """Whether a column is named as a clock is, and runs one way but for restarts."""
    if not _names_a_clock(name):
        return False
    fewer, more = _steps_each_way(steps)
    return 4 * fewer <= more and (more > 0 or not len(steps) or name == "take")


def _names_a_clock(name: str) -> bool:
    return len(name) <= 60 and _CLOCK_NAME.fullmatch(name) is not None


def _steps_each_way(steps: Floats) -> list[int]:
    """How many go up and how many down, the smaller count first."""
    return sorted([int(np.count_nonzero(steps > 0)), int(np.count_nonzero(steps < 0))])


def names_part_of_date(name: str) -> bool:
    return _PART_OF_DATE.fullmatch(name) is not None


def stands_or_runs_on(steps: Floats) -> bool:
    """As an hour or a minute does, which may start again once in a short file."""
    fewer, more = _steps_each_way(steps)
    return 4 * fewer <= more + 3


def carries_into(minute_steps: Floats, second_steps: Floats) -> bool:
    """Whether one column goes up as the next starts again, and at hardly any other time."""
    goes_up, starts_again = minute_steps != 0, second_steps < 0
    carries = np.count_nonzero((minute_steps == 1) & (second_steps < -30))
    return bool(
        0 < carries <= len(second_steps) / 4
        and np.count_nonzero(goes_up != starts_again) <= len(second_steps) / 20
        and np.mean(second_steps != 0) > 0.05
    )


def is_shuffled_clock(name: str, values: Floats) -> bool:
    """Whether a column is named as a clock is, and would tick steadily if the rows were put in order."""
    if not _names_a_clock(name) or len(values) <= 3 * LEAST_STEPS:
        return False
    steps = np.diff(np.sort(values))
    return bool(steps.min() > 0 and np.mean(np.abs(steps / np.median(steps) - 1) < 0.5) >= 0.9)


def numbers_the_rows(name: str | None, values: Floats) -> bool:
    """Whether each row has a whole number of its own, as an index still does when it has been shuffled."""
    if name is not None and not _COUNTER_NAME.fullmatch(name[:60]):
        return False
    if np.any(values % 1) or len(np.unique(values)) < len(values):
        return False
    spare = np.ptp(values) + 1 - len(values)
    if name is None:
        return bool(spare == 0 and values.min() in (0, 1) and len(values) > LEAST_STEPS)
    return not name or name.startswith("unnamed") or bool(spare <= len(values) // 3)


def rises_steadily(values: Floats, steps: Floats) -> bool:
    """Whether 19 steps in 20 go up by at least a fifth of the usual one. Readings that were sorted do not."""
    if len(steps) < LEAST_STEPS or 20 * np.count_nonzero(steps < 0) >= len(steps) or values.min() < 0:
        return False
    if 20 * np.count_nonzero(steps <= np.median(steps) / 5) < len(steps) and np.median(steps) > 0:
        return True
    # A clock in whole seconds stands still for some rows, and for about as many each time.
    waits = np.diff(np.flatnonzero(steps > 0))
    return len(waits) >= 4 and waits.min() > 1 and np.mean(np.abs(waits - np.median(waits)) <= 1) >= 0.9


def never_falls(steps: Floats) -> bool:
    return bool(np.count_nonzero(steps > 0) >= LEAST_STEPS and not np.any(steps < 0))
